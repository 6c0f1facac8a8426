"""The folder of uploaded documents: originals, their converted notes, and one file that lists them."""

import contextlib
import fcntl
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from owl_core.errors import FileFault
from owl_core.files.textfile import replacing
from owl_llm.knowledge.wiki import Source, Wiki


@dataclass(frozen=True)
class Uploads:
    folder: Path

    @property
    def file(self) -> Path:
        return self.folder / "wiki.json"

    def read(self) -> Wiki:
        try:
            return Wiki.model_validate_json(self.file.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return Wiki()
        except OSError as error:
            raise FileFault(self.file, f"cannot be read ({error.strerror})") from None
        except ValidationError:
            raise FileFault(
                self.file, "is damaged; put back a copy, or delete it and add the files again"
            ) from None

    def missing(self, source: Source) -> list[Path]:
        return [path for name in (source.original, source.note) if not (path := self.folder / name).is_file()]

    def write(self, name: str, content: bytes) -> None:
        (path := self.folder / name).parent.mkdir(exist_ok=True)
        with replacing(path) as draft:
            draft.write_bytes(content)

    @contextlib.contextmanager
    def locked(self, name: str, *, wait: bool = True) -> Iterator[None]:
        """Raises BlockingIOError if it may not wait."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / f".{name}.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            yield

    def join(self, older: Wiki) -> bool:
        """Adds a backup's documents, and what was approved of them. Returns whether it had any new ones."""
        with self.editing() as wiki:
            added = older.sources.keys() - wiki.sources.keys()
            wiki.sources = older.sources | wiki.sources
            wiki.approvals = [
                each for each in older.approvals if added.intersection(each.sources)
            ] + wiki.approvals
        return bool(added)

    @contextlib.contextmanager
    def editing(self) -> Iterator[Wiki]:
        """Readers see all of an edit or none of it, because only this one file says what is in force."""
        with self.locked("edit"):
            yield (wiki := self.read())
            self.write(self.file.name, wiki.model_dump_json().encode())
