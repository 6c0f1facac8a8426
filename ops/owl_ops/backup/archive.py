"""Inside a backup: a manifest, Redis's keys and timers as JSON lines, the settings, files and ledger."""

import contextlib
import json
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase, translate
from pathlib import Path
from typing import IO, Any, Literal

from pydantic import BaseModel, FiniteFloat, TypeAdapter, ValidationError, model_validator

from owl_billing.admin import LEDGER_FILE
from owl_core.contracts.events import new_id
from owl_core.contracts.records import Record, personal_prefix, tombstone_key
from owl_core.errors import StartupError
from owl_core.store.identity import SALT_KEY
from owl_core.store.transaction import TOMBSTONE_TTL
from owl_ops.backup import passphrase
from owl_ops.backup.sealing import DAMAGED, FORMAT, MANIFEST, SEALED, read_manifest, unsealed
from owl_ops.config.settings import Settings
from owl_ops.storage.keys import KEY_SETS
from owl_safety.admin import AUDIT_TRAILS, AuditEntry

KEYS, TIMERS_FILE, SETTINGS, FILES = "redis.jsonl", "timers.jsonl", "settings.json", "files/"
MAX_BYTES = {KEYS: 1 << 30, TIMERS_FILE: 1 << 26, SETTINGS: 1 << 22, LEDGER_FILE: 8 << 30}
INSTALLATION_FILE = "installation"

ID = re.compile(r"\b[0-9a-f]{24}\b")
"""A person's."""
TOMBSTONES = tombstone_key("*")
LEFT_OUT = tuple(pattern for keys in KEY_SETS for pattern in keys.in_flight)
_LEFT_OUT = re.compile("|".join(map(translate, LEFT_OUT)))
_FILE = re.compile(rf"{FILES}\w+/(file|folder)(/[^./][^/]*)+|{FILES}\w+/file/\.[^./][^/]*")
"""No name may lead out of the folder that it is restored to."""
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError)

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
    return name.startswith("owl:") and not _LEFT_OUT.match(name)


def owner(name: str) -> str:
    """Whose erasure deletes the key; "" for nobody's."""
    return name.split(":")[2] if fnmatchcase(name, personal_prefix("*") + "*") else ""


def shape_of(name: str) -> type[Record] | None:
    return next((shape for pattern, shape in _RECORDS.items() if fnmatchcase(name, pattern)), None)


def installation(data_dir: Path) -> str:
    """Tells the data folder that a backup came from, whose settings are newer than the backup's."""
    if not (path := data_dir / INSTALLATION_FILE).is_file():
        path.write_text(new_id())
    return path.read_text()


class Manifest(BaseModel):
    format: int = FORMAT
    taken: FiniteFloat
    erasures_only: bool
    keys: int
    installation: str = ""
    redis: str = ""
    """Tells a Redis that has only been changed since from one that has started afresh."""
    ledger_whole: bool = True
    faults: list[str] = []
    """What had to be left out."""


class Timer(BaseModel):
    name: str
    due: FiniteFloat
    event: str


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
        shape = shape_of(self.name)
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

    def line(self) -> bytes:
        return self.model_dump_json(exclude_defaults=True).encode() + b"\n"


def tombstone_entry(person: str, at: float) -> Entry:
    return Entry(name=tombstone_key(person), type="string", value=repr(at), expires=at + TOMBSTONE_TTL)


@dataclass(frozen=True)
class Backup:
    manifest: Manifest
    ledger: Path | None
    """None if it has none, or none that can be unpacked."""
    archive: zipfile.ZipFile

    def entries(self, ids: Mapping[str, str] | None = None) -> Iterator[Entry]:
        """What was in flight by this release's reckoning is left out. `ids` replaces people's ids."""
        entries = (Entry.model_construct(**json.loads(line)) for line in self._lines(KEYS, ids))
        return (entry for entry in entries if is_durable(entry.name))

    def timers(self, ids: Mapping[str, str] | None = None) -> Iterator[Timer]:
        return map(Timer.model_validate_json, self._lines(TIMERS_FILE, ids))

    def settings(self) -> dict[str, Any]:
        return TypeAdapter(dict[str, Any]).validate_json("".join(self._lines(SETTINGS, None)) or "{}")

    def salt(self) -> str:
        return next((str(entry.value) for entry in self.entries() if entry.name == SALT_KEY), "")

    def _lines(self, member: str, ids: Mapping[str, str] | None) -> Iterator[str]:
        if member in self.archive.namelist():
            with self.archive.open(member) as lines:
                for line in map(bytes.decode, lines):
                    yield ID.sub(lambda found: ids.get(found[0], found[0]), line) if ids else line


def is_backup(path: Path) -> bool:
    with contextlib.suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return MANIFEST in (names := archive.namelist()) and (KEYS in names or SEALED in names)
    return False


@contextlib.contextmanager
def opened(source: Path | IO[bytes], settings: Settings, *, checked: bool = True) -> Iterator[Backup]:
    """Reads the whole file before it yields, so that a damaged one changes nothing.

    It is unpacked in the data folder, because a container's /tmp may be too small for it.
    """
    scratch = settings.data_dir
    with contextlib.ExitStack() as stack:
        file: Path | IO[bytes] = source
        if not (isinstance(source, Path) or source.seekable()):  # A zip is read from its end.
            file = stack.enter_context(tempfile.TemporaryFile(dir=scratch))
            shutil.copyfileobj(source, file)
        try:
            outer = stack.enter_context(zipfile.ZipFile(file))
            archive = stack.enter_context(unsealed(outer, passphrase.known(settings), scratch))
            backup = Backup(_manifest(archive), None, archive)
            if checked:
                _check(backup)
        except _UNREADABLE as error:
            ours = type(error) is ValueError and error.args  # The others are the zip library's own words.
            reason = str(error.args[0]).rstrip(".") if ours else DAMAGED
            name = source if isinstance(source, Path) else "Standard input"
            raise StartupError(f"{name} cannot be restored: {reason}. Nothing was changed.") from None
        if checked and LEDGER_FILE in archive.namelist():
            folder = stack.enter_context(tempfile.TemporaryDirectory(dir=scratch, prefix="."))
            with contextlib.suppress(*_UNREADABLE):
                backup = Backup(backup.manifest, Path(archive.extract(LEDGER_FILE, folder)), archive)
        yield backup


def _manifest(archive: zipfile.ZipFile) -> Manifest:
    for member in archive.infolist():
        if member.file_size > (most := MAX_BYTES.get(member.filename, member.file_size)):
            raise ValueError(f"its {member.filename} is over {most} bytes")
        if member.filename.startswith(FILES) and not _FILE.fullmatch(member.filename):
            raise ValueError("it names a file outside its folders")
    try:
        return Manifest.model_validate(read_manifest(archive))
    except ValidationError:
        raise ValueError(f"its {MANIFEST} is damaged") from None


def _check(backup: Backup) -> None:
    """Files need no check of their own: only an encrypted backup has any, and decrypting it is one."""
    count = 0
    try:
        with backup.archive.open(KEYS) as lines:
            for line in lines:
                Entry.model_validate_json(line)
                count += 1
    except ValidationError:  # Its message would quote a student.
        raise ValueError(f"line {count + 1} of {KEYS} is damaged, or from a newer OWL") from None
    if count != backup.manifest.keys:
        raise ValueError(f"it has {count} of its {backup.manifest.keys} keys")
    try:
        list(backup.timers())
        backup.settings()
    except ValidationError:
        raise ValueError("its timers or settings are damaged") from None
