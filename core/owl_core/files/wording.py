"""Fixed lines and notes, kept in data files, with {placeholders}."""

import random
import re
from pathlib import Path

from owl_core.files.yamlfile import read_yaml

PLACEHOLDER = re.compile(r"\{(\w+)\}")


def fill(template: str, **values: object) -> str:
    """One pass, so braces inside a value stay text. An unknown placeholder is left as it is."""
    return PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), template)


class Wording:
    """A YAML file of names, each with a line or a list of lines to choose from."""

    def __init__(self, path: Path) -> None:
        self._lines = read_yaml(path, dict[str, str | list[str]])

    def __contains__(self, name: str) -> bool:
        return name in self._lines

    def __call__(self, name: str, /, **values: object) -> str:
        line = self._lines[name]
        return fill(line if isinstance(line, str) else random.choice(line), **values).strip()

    def in_turn(self, name: str, turn: int) -> str:
        """Takes the lines in order, because a random choice could give the same one twice running."""
        lines = self.each(name)
        return lines[turn % len(lines)]

    def each(self, name: str) -> list[str]:
        line = self._lines[name]
        return [each.strip() for each in ([line] if isinstance(line, str) else line)]
