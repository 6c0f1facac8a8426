"""Takes erased people out of the backups that OWL keeps."""

import contextlib
import fcntl
import json
import os
import shutil
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from owl_core.contracts.records import tombstone_key
from owl_core.errors import StartupError
from owl_core.files.textfile import replacing
from owl_core.store import Store
from owl_core.store.erasure_log import ErasureLog
from owl_ops.backup import passphrase, people
from owl_ops.backup.archive import KEYS, TOMBSTONES, Backup, Entry, opened, owner, tombstone_entry
from owl_ops.backup.sealing import MANIFEST, sealing
from owl_ops.backup.shelf import kept_backups
from owl_ops.config.settings import Settings


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Whoever holds it may delete the drafts that a killed process left."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (folder / ".lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for draft in folder.glob(".owl-nightly-*"):
            draft.unlink()
        yield


async def forget_erased(settings: Settings, store: Store) -> list[str]:
    """Returns why any backup could not be rewritten."""
    faults: list[str] = []
    if not kept_backups(settings.backups_dir):
        return faults
    with locked(settings.backups_dir):
        erased = ErasureLog(settings.data_dir).read()
        for path in kept_backups(settings.backups_dir) if erased else ():
            try:
                with opened(path, settings, checked=False) as backup:
                    ids = (await people.match(store, backup)).ids
                    known_as = {old: erased[new] for old, new in ids.items() if new in erased}
                    if since := _erased_since(backup, erased | known_as):
                        _rewrite(path, backup, since, settings)
            except (StartupError, OSError) as error:
                faults.append(f"{path.name} may still hold someone who was erased: {error}")
    return faults


def _erased_since(backup: Backup, erased: dict[str, float]) -> dict[str, float]:
    """Those of whom the backup holds anything from before their erasure."""
    held, known = set[str](), dict[str, float]()
    with backup.archive.open(KEYS) as lines:
        for entry in map(json.loads, lines):
            if fnmatchcase(name := entry["name"], TOMBSTONES):
                known[name] = float(entry["value"])
            elif (person := owner(name)) in erased:
                held.add(person)
    return {person: erased[person] for person in held if erased[person] > known.get(tombstone_key(person), 0)}


def _rewrite(path: Path, backup: Backup, erased: dict[str, float], settings: Settings) -> None:
    tombstones: list[Entry] = [tombstone_entry(*each) for each in erased.items()]
    replaced, count = {each.name for each in tombstones}, len(tombstones)
    with replacing(path) as draft:
        with draft.open("wb") as file:
            with sealing(file, passphrase.current(settings)) as archive:
                with backup.archive.open(KEYS) as lines, archive.open(KEYS, "w", force_zip64=True) as kept:
                    for line in lines:
                        if (name := json.loads(line)["name"]) not in replaced and owner(name) not in erased:
                            kept.write(line)
                            count += 1
                    kept.writelines(each.line() for each in tombstones)
                for name in set(backup.archive.namelist()) - {KEYS, MANIFEST}:
                    with backup.archive.open(name) as old, archive.open(name, "w", force_zip64=True) as new:
                        shutil.copyfileobj(old, new)
                archive.writestr(
                    MANIFEST, backup.manifest.model_copy(update={"keys": count}).model_dump_json()
                )
            file.flush()
            os.fsync(file.fileno())
        with opened(draft, settings):
            pass
