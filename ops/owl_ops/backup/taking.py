"""Taking a backup."""

import asyncio
import contextlib
import os
import tempfile
import zipfile
from collections.abc import AsyncIterator, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import BinaryIO

from owl_billing.admin import LEDGER_FILE, backup_ledger
from owl_core import clock
from owl_core.contracts.events import Origin
from owl_core.contracts.records import index_key
from owl_core.errors import StartupError
from owl_core.files.textfile import replacing
from owl_core.store import Store, Transaction
from owl_core.store.identity import SALT_KEY
from owl_memory.admin import CONVERSATIONS, Conversation
from owl_ops.backup.archive import KEYS, MANIFEST, TOMBSTONES, Entry, Manifest, is_durable, owner
from owl_ops.privacy import keyspace
from owl_ops.storage.private_redis import make_data_dir
from owl_safety.admin import AUDIT_TRAILS, audit


async def take_backup(
    data_dir: Path, store: Store, target: Path | BinaryIO, by: str, *, erasures_only: bool = False
) -> Manifest:
    """An erasures-only file holds no words: the salt, the tombstones and the audit trail."""
    manifest = Manifest(taken=clock.now(), erasures_only=erasures_only, keys=0)
    with _writing(target) if isinstance(target, Path) else contextlib.nullcontext(target) as file:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            with archive.open(KEYS, "w") as lines:
                async for entry in _entries(store, erasures_only=erasures_only):
                    lines.write(entry.model_dump_json(exclude_defaults=True).encode() + b"\n")
                    manifest.keys += 1
            if not erasures_only:
                scratch = target.parent if isinstance(target, Path) else data_dir
                await asyncio.to_thread(_add_ledger, archive, data_dir, scratch)
            archive.writestr(MANIFEST, manifest.model_dump_json())
        file.flush()
    if not erasures_only:  # Those are taken so often that they would push everything else off the trail.
        tx = Transaction(store, Origin())
        audit(tx, by, "backup.take", target.name if isinstance(target, Path) else "-")
        await tx.commit()
    return manifest


@contextlib.contextmanager
def _writing(target: Path) -> Iterator[BinaryIO]:
    if not target.parent.is_dir():
        raise StartupError(f"There is no folder {target.parent}.")
    if target.exists() and not _is_backup(target):
        raise StartupError(f"{target} exists and is not an OWL backup. Choose another name.")
    if not os.access(target.parent, os.W_OK):
        raise StartupError(
            f"{target.parent.absolute()} cannot be written. Name a file elsewhere, "
            "or give - for standard output, as docs/backup.md shows for compose."
        )
    with replacing(target) as draft, draft.open("wb") as file:
        yield file
        os.fsync(file.fileno())


def _is_backup(path: Path) -> bool:
    if not path.is_file() or not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return KEYS in archive.namelist()


def _add_ledger(archive: zipfile.ZipFile, data_dir: Path, scratch: Path) -> None:
    make_data_dir(scratch)
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        backup_ledger(data_dir, copy := Path(folder, LEDGER_FILE))
        archive.write(copy, LEDGER_FILE)


async def _pages(store: Store, *, erasures_only: bool) -> AsyncIterator[list[str]]:
    """Tombstones come first. Read later, one could vouch for words that were copied just before it."""
    first = [SALT_KEY, *await keyspace.names(store.redis, TOMBSTONES), *AUDIT_TRAILS]
    yield first
    seen, cursor = set(map(hash, first)), None  # SCAN may repeat a name, and all the names would fill memory.
    while not erasures_only and cursor != 0:
        cursor, page = await store.redis.scan(cursor or 0, "owl:*", count=keyspace.PAGE_KEYS)
        names = {str(name) for name in page if hash(name) not in seen}
        wanted = [name for name in names if is_durable(name) and not fnmatchcase(name, TOMBSTONES)]
        seen.update(map(hash, wanted))
        yield wanted


async def _entries(store: Store, *, erasures_only: bool) -> AsyncIterator[Entry]:
    async for names in _pages(store, erasures_only=erasures_only):
        page = [each async for each in keyspace.read(store.redis, names)]
        dates = await _dates(store, names)
        for name, kind, value, expires in page:
            if kind == "stream":
                continue
            if fnmatchcase(name, CONVERSATIONS):
                value = Conversation.model_validate_json(value).at_rest().encode()
            date = dates.get(name) or 0
            yield Entry.model_construct(name=name, type=kind, value=value, expires=expires, date=date)


async def _dates(store: Store, names: list[str]) -> dict[str, float | None]:
    owners = {name: person for name in names if (person := owner(name))}
    async with store.redis.pipeline(transaction=False) as pipe:
        for name, person in owners.items():
            pipe.zscore(index_key(person), name)
        return dict(zip(owners, await pipe.execute(), strict=True))
