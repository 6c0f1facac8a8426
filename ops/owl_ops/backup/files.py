"""The files in a backup: the data folder's, and those that any setting names."""

import hashlib
import os
import shutil
import zipfile
from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any

from owl_billing.admin import LEDGER_FILE
from owl_core.files.textfile import replacing
from owl_core.personas import USUAL_DIR
from owl_core.store.erasure_log import FOLDER as ERASURES
from owl_llm.admin import Uploads, Wiki
from owl_ops.backup import passphrase
from owl_ops.backup.archive import FILES, INSTALLATION_FILE, Backup, is_backup
from owl_ops.config import restored
from owl_ops.config.settings import Settings, path_variables, variables_of
from owl_safety.admin import WITNESS_FILE

DATA, PERSONAS, UPLOADS = "data", "OWL_PERSONA__DIR", "OWL_KNOWLEDGE__UPLOADS_DIR"
LEFT_OUT = {
    "redis": "Redis's keys are saved instead",
    f"{LEDGER_FILE}*": "a checked copy of the ledger is saved instead",
    "cache": "it is made again",
    "held": "messages on their way",
    "official-session.json": "a connection that will have ended",
    f"{passphrase.KEY_FILE}*": "the key itself",
    f"{restored.FOLDER}*": "the settings and files that are in use are saved instead",
    ERASURES: "Redis's tombstones are saved instead",
    WITNESS_FILE: "a copy of Redis's keys",
    INSTALLATION_FILE: "it tells this data folder from another",
}
"""Of the data folder, with the reason. Everything else there is saved, so a new file is by default."""
_ANYWHERE = (".*", "*.rdb", "*.aof", "*.log")
"""Drafts and locks, and files that an erasure could not be taken out of."""

RESTORED, LIVE = "files restored", "files that differ here, and are left as they are"


def places(settings: Settings) -> dict[str, Path]:
    """The data folder, and the file or folder of each setting that names one."""
    given = variables_of(settings)
    named = {name: Path(given[name]).expanduser() for name in path_variables() if given.get(name)}
    usual = {PERSONAS: USUAL_DIR} if USUAL_DIR.is_dir() else {}
    uploads = {UPLOADS: settings.knowledge.uploads} if settings.knowledge.uploads else {}
    found = {DATA: settings.data_dir} | usual | uploads | named
    return {name: path.resolve() for name, path in found.items() if name not in restored.OF_THE_HOST}


def add(archive: zipfile.ZipFile, settings: Settings) -> list[str]:
    """Returns what could not be read."""
    faults: list[str] = []
    roots = places(settings)
    apart = {*roots.values(), settings.backups_dir.resolve()}
    for name, root in roots.items():
        for path in _walk(root, apart, LEFT_OUT if root == roots[DATA] else {}, faults):
            inside = f"file/{path.name}" if path == root else f"folder/{path.relative_to(root).as_posix()}"
            try:
                file = path.open("rb")
            except FileNotFoundError:
                continue
            except OSError as error:
                faults.append(f"{path} cannot be read ({error.strerror})")
                continue
            with file, archive.open(f"{FILES}{name}/{inside}", "w", force_zip64=True) as member:
                shutil.copyfileobj(file, member)
    return faults


def _walk(root: Path, apart: set[Path], left_out: dict[str, str], faults: list[str]) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            faults.append(f"{error.filename} cannot be read ({error.strerror})")

    if root.is_file():
        yield root
        return
    for parent, folders, names in os.walk(root, onerror=unreadable):
        shapes = (*_ANYWHERE, *(left_out if Path(parent) == root else ()))
        taken = {
            name
            for name in folders + names
            if Path(parent, name) not in apart and not any(fnmatchcase(name, shape) for shape in shapes)
        }
        folders[:] = sorted(taken.intersection(folders))
        paths = (Path(parent, name) for name in sorted(taken.intersection(names)))
        yield from (path for path in paths if path.is_file() and not is_backup(path))


class FileRestore:
    """Files go where the settings here say. With no such setting, they go into the data folder."""

    def __init__(self, settings: Settings, backup: Backup) -> None:
        self._settings, self._archive = settings, backup.archive
        self.outcomes: Counter[str] = Counter()
        self.settings: dict[str, str] = {}
        """Those that must name the new places."""
        self.faults: list[str] = []

    def run(self, *, only_lost: bool) -> None:
        """With `only_lost`, what was removed from a folder that is still here is taken to be unwanted."""
        here, members = places(self._settings), dict[tuple[str, str], list[tuple[str, PurePosixPath]]]()
        for member in self._archive.namelist():
            if member.startswith(FILES):
                name, shape, inside = member.removeprefix(FILES).split("/", 2)
                members.setdefault((name, shape), []).append((member, PurePosixPath(inside)))
        for (name, shape), own in members.items():
            root = here.get(name)
            if name not in (DATA, *path_variables()) or name in restored.OF_THE_HOST:
                continue
            if only_lost and name != DATA and (root is None or _is_there(root)):
                continue
            if place := self._place(name, root, own[0][1].name if shape == "file" else ""):
                # The list of documents goes last, so that it never names one that is not there yet.
                for member, path in sorted(own, key=lambda each: -len(each[1].parts)):
                    self._put_back(member, place if shape == "file" else place / path, name)

    def _place(self, name: str, root: Path | None, file: str) -> Path | None:
        data_dir = self._settings.data_dir.resolve()
        if root and not _is_writable(root):
            if _is_there(root):
                return None
            self.faults.append(
                f"{name} names {root}, which cannot be written from here. Its files were put in the data "
                "folder instead: remove that setting to use them"
            )
            root = None
        place = root or data_dir / restored.FOLDER / name / file
        # Where uploads lie can follow from another setting, which may be about to change.
        if root is None or name == UPLOADS:
            self.settings[name] = str(
                place.relative_to(data_dir) if place.is_relative_to(data_dir) else place
            )
        return place

    def _put_back(self, member: str, target: Path, name: str) -> None:
        if name == UPLOADS and target == (uploads := Uploads(target.parent)).file and target.exists():
            self.outcomes[RESTORED] += uploads.join(Wiki.model_validate_json(self._archive.read(member)))
            return
        if target.exists():
            with self._archive.open(member) as packed, target.open("rb") as file:
                self.outcomes[LIVE] += _digest(packed) != _digest(file)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as draft, self._archive.open(member) as packed, draft.open("wb") as copy:
            shutil.copyfileobj(packed, copy)
        self.outcomes[RESTORED] += 1


def _digest(file: Any) -> bytes:
    return hashlib.file_digest(file, "sha256").digest()


def _is_there(path: Path) -> bool:
    return path.is_file() or any(path.glob("[!.]*"))


def _is_writable(path: Path) -> bool:
    return os.access(next(each for each in (path, *path.parents) if each.is_dir()), os.W_OK)
