"""What an operator must mend."""

from collections.abc import Sequence
from pathlib import Path


class SetupError(Exception):
    """Something that the operator must mend. The message says what, and is safe to show and to log."""


class FileFault(SetupError):
    """A file that cannot be used. The message names the file and, where known, the line."""

    def __init__(self, path: Path, problem: str, line: int | None = None) -> None:
        super().__init__(f"{path}:{line}: {problem}" if line else f"{path}: {problem}")
        self.path, self.problem, self.line = path, problem, line
        self.place: Sequence[str | int] = ()
        """In a YAML file, the keys and indexes that lead to the fault."""


class StartupError(SetupError):
    """Something that the operator must mend before OWL can run. The message says what and how."""
