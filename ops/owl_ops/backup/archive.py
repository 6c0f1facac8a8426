"""The backup file: a zip of a manifest, Redis's keys as JSON lines, and the ledger."""

import contextlib
import json
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import IO, Any, BinaryIO, Literal

from pydantic import BaseModel, FiniteFloat, TypeAdapter, ValidationError, model_validator

from owl_billing.admin import LEDGER_FILE, open_backup
from owl_core.contracts.records import Record, personal_prefix, tombstone_key
from owl_core.errors import StartupError
from owl_core.store.identity import SALT_KEY
from owl_ops.storage.keys import KEY_SETS
from owl_safety.admin import AUDIT_TRAILS, AuditEntry

FORMAT = 1
MANIFEST, KEYS = "manifest.json", "redis.jsonl"
MAX_BYTES = {MANIFEST: 1 << 16, KEYS: 1 << 30, LEDGER_FILE: 8 << 30}

TOMBSTONES = tombstone_key("*")
LEFT_OUT = tuple(pattern for keys in KEY_SETS for pattern in keys.in_flight)

_VALUES: dict[str, TypeAdapter[Any]] = {
    "string": TypeAdapter(str),
    "hash": TypeAdapter(dict[str, str]),
    "list": TypeAdapter(list[str]),
    "set": TypeAdapter(list[str]),
    "zset": TypeAdapter(dict[str, FiniteFloat]),
}
_RECORDS = {name: shape for keys in KEY_SETS for name, shape in keys.records.items()}
_RECORDS[personal_prefix("*") + "*"] = Record


def is_durable(name: str) -> bool:
    return name.startswith("owl:") and not any(fnmatchcase(name, shape) for shape in LEFT_OUT)


def owner(name: str) -> str:
    """Whose erasure deletes the key; "" for nobody's."""
    return name.split(":")[2] if fnmatchcase(name, personal_prefix("*") + "*") else ""


class Manifest(BaseModel):
    format: Literal[1] = 1
    taken: FiniteFloat
    erasures_only: bool
    keys: int


class Entry(BaseModel):
    name: str
    type: Literal["string", "hash", "list", "set", "zset"]
    value: Any
    expires: FiniteFloat | None = None
    date: FiniteFloat = 0
    """A personal key's score in its owner's index."""

    @model_validator(mode="after")
    def _readable(self) -> "Entry":
        self.value = _VALUES[self.type].validate_python(self.value)
        shape = next((shape for name, shape in _RECORDS.items() if fnmatchcase(self.name, name)), None)
        tombstone = fnmatchcase(self.name, TOMBSTONES)
        if (shape or tombstone) and (self.type != "string" or not self.expires):
            raise ValueError("it must be a string that expires")
        if shape:
            shape.model_validate_json(self.value)
        elif tombstone:
            TypeAdapter(FiniteFloat).validate_python(self.value)
        elif self.name == SALT_KEY:
            _VALUES["string"].validate_python(self.value)
        elif self.name in AUDIT_TRAILS:
            for text in self.value:
                AuditEntry.model_validate_json(text)
        return self


@dataclass(frozen=True)
class Backup:
    manifest: Manifest
    ledger: Path | None
    archive: zipfile.ZipFile

    def entries(self) -> Iterator[Entry]:
        """What was in flight by this release's reckoning is left out, whatever the file holds."""
        return (entry for entry in _entries(self.archive) if is_durable(entry.name))


@contextlib.contextmanager
def opened(source: Path | BinaryIO, scratch: Path) -> Iterator[Backup]:
    """Reads the whole file before it yields, so that a damaged one changes nothing.

    The ledger is unpacked under `scratch`, because a container's /tmp may be too small for it.
    """
    with contextlib.ExitStack() as stack:
        file: Path | IO[bytes] = source
        if not isinstance(source, Path):
            # A zip is read from its end, which a pipe does not allow. This copy has no name, so that
            # not even a kill leaves students' words behind.
            file = stack.enter_context(tempfile.TemporaryFile(dir=scratch))
            shutil.copyfileobj(source, file)
        try:
            archive = stack.enter_context(zipfile.ZipFile(file))
            manifest = _manifest(archive)
            if (count := sum(1 for _ in _entries(archive))) != manifest.keys:
                raise ValueError(f"it has {count} of its {manifest.keys} keys")
            ledger = None
            if not manifest.erasures_only:
                ledger = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=scratch)), LEDGER_FILE)
                with archive.open(LEDGER_FILE) as packed, ledger.open("wb") as target:
                    shutil.copyfileobj(packed, target)
                stack.enter_context(open_backup(ledger))
        except (
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            KeyError,
            ValueError,
            RuntimeError,
            StartupError,
        ) as error:
            reason = str(error.args[0] if error.args else "it is cut short").rstrip(".")
            name = source if isinstance(source, Path) else "Standard input"
            raise StartupError(f"{name} cannot be restored: {reason}. Nothing was changed.") from None
        yield Backup(manifest, ledger, archive)


def _manifest(archive: zipfile.ZipFile) -> Manifest:
    for member in archive.infolist():
        if member.file_size > (most := MAX_BYTES.get(member.filename, member.file_size)):
            raise ValueError(f"its {member.filename} is over {most} bytes")
    try:
        return Manifest.model_validate_json(text := archive.read(MANIFEST))
    except ValidationError as error:
        if any(problem["loc"] == ("format",) for problem in error.errors()):
            found = json.loads(text)["format"]
            raise ValueError(
                f"it is in format {found}, and this OWL reads format {FORMAT}; upgrade OWL"
            ) from None
        raise ValueError(f"its {MANIFEST} is damaged") from None


def _entries(archive: zipfile.ZipFile) -> Iterator[Entry]:
    with archive.open(KEYS) as lines:
        for number, line in enumerate(lines, 1):
            try:
                yield Entry.model_validate_json(line)
            except ValidationError:  # Its message would quote a student.
                raise ValueError(f"line {number} of {KEYS} is damaged, or from a newer OWL") from None
