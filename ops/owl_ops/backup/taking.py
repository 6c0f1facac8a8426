"""Taking a backup."""

import asyncio
import contextlib
import json
import os
import shutil
import tempfile
import zipfile
from collections.abc import AsyncIterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import IO, BinaryIO, NamedTuple

from pydantic import ValidationError

from owl_billing.admin import LEDGER_FILE, backup_ledger, is_whole_ledger
from owl_core import clock
from owl_core.contracts.events import Origin
from owl_core.contracts.records import index_key, tombstone_key
from owl_core.errors import StartupError
from owl_core.store import Store, Transaction
from owl_core.store.erasure_log import ErasureLog
from owl_core.store.identity import SALT_KEY, kept_id_key
from owl_core.store.timers import TIMER_EVENTS, TIMERS
from owl_memory.admin import CONVERSATIONS, Conversation
from owl_ops.backup import files, passphrase
from owl_ops.backup.archive import (
    KEYS,
    SETTINGS,
    TIMERS_FILE,
    TOMBSTONES,
    Entry,
    Manifest,
    Timer,
    installation,
    is_backup,
    is_durable,
    opened,
    owner,
    tombstone_entry,
)
from owl_ops.backup.sealing import MANIFEST, sealing
from owl_ops.backup.settings import to_save
from owl_ops.backup.shelf import INCOMPLETE
from owl_ops.config.settings import Settings
from owl_ops.privacy import keyspace
from owl_ops.storage.private_redis import make_data_dir
from owl_safety.admin import AUDIT_TRAILS, audit, is_lasting_timer, redis_id


class Taken(NamedTuple):
    manifest: Manifest
    path: Path | None


async def take_backup(
    settings: Settings,
    store: Store,
    target: Path | BinaryIO,
    by: str,
    *,
    erasures_only: bool = False,
    mark_incomplete: bool = False,
) -> Taken:
    """The file is read back before it is put anywhere. An incomplete one never replaces the target.

    An erasures-only file holds no words: the salt, the tombstones and the audit trail.
    """
    make_data_dir(settings.data_dir)
    path = _checked(target) if isinstance(target, Path) else None
    with contextlib.ExitStack() as stack:
        if path:
            handle, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
            stack.callback(Path(name).unlink, missing_ok=True)
            draft: IO[bytes] = stack.enter_context(os.fdopen(handle, "w+b"))
        else:
            draft = stack.enter_context(tempfile.TemporaryFile(dir=settings.data_dir))
        with sealing(draft, passphrase.current(settings)) as archive:
            manifest = await _fill(archive, settings, store, erasures_only=erasures_only)
        draft.flush()
        os.fsync(draft.fileno())
        with opened(draft, settings) as written:
            if written.ledger and not is_whole_ledger(written.ledger):
                raise StartupError("The ledger did not read back whole. Nothing was saved.")
        if isinstance(target, Path):
            beside = manifest.faults and (mark_incomplete or is_backup(target))
            path = _checked(target.with_stem(target.stem + INCOMPLETE)) if beside else target
            await asyncio.to_thread(Path(name).replace, path)
        else:
            draft.seek(0)
            shutil.copyfileobj(draft, target)
            await asyncio.to_thread(target.flush)
    if not erasures_only:  # Those are taken so often that they would push everything else off the trail.
        tx = Transaction(store, Origin())
        audit(tx, by, "backup.take", path.name if path else "-")
        await tx.commit()
    return Taken(manifest, path)


def _checked(target: Path) -> Path:
    if not target.parent.is_dir():
        raise StartupError(f"There is no folder {target.parent}.")
    if target.exists() and not is_backup(target):
        raise StartupError(f"{target} exists and is not an OWL backup. Choose another name.")
    if not os.access(target.parent, os.W_OK):
        raise StartupError(
            f"{target.parent.absolute()} cannot be written. Name a file elsewhere, "
            "or give - for standard output, as docs/backup.md shows for compose."
        )
    return target


async def _fill(
    archive: zipfile.ZipFile, settings: Settings, store: Store, *, erasures_only: bool
) -> Manifest:
    manifest = Manifest(
        taken=clock.now(),
        erasures_only=erasures_only,
        keys=0,
        installation=installation(settings.data_dir),
        redis=await redis_id(store),
    )
    unreadable = 0
    with archive.open(KEYS, "w", force_zip64=True) as lines:
        async for entry in _entries(settings, store, erasures_only=erasures_only):
            if entry:
                lines.write(entry.line())
                manifest.keys += 1
            else:
                unreadable += 1
    if unreadable:
        manifest.faults.append(f"{unreadable} of Redis's records are damaged, and were left out")
    if not erasures_only:
        with archive.open(TIMERS_FILE, "w") as lines:
            await _add_timers(lines, store)
        archive.writestr(SETTINGS, json.dumps(to_save(settings), ensure_ascii=False))
        manifest.faults += (await asyncio.to_thread(files.add, archive, settings))[:20]
        if fault := await asyncio.to_thread(_add_ledger, archive, settings.data_dir):
            manifest.ledger_whole = False
            manifest.faults.append(fault)
    if manifest.redis != await redis_id(store):  # It would pass for the last backup from before the loss.
        raise StartupError("Redis lost its data while it was being read. Nothing was saved.")
    archive.writestr(MANIFEST, manifest.model_dump_json())
    return manifest


def _add_ledger(archive: zipfile.ZipFile, data_dir: Path) -> str:
    """Returns what is wrong with it, if anything."""
    with tempfile.TemporaryDirectory(dir=data_dir, prefix=".") as folder:
        try:
            whole = backup_ledger(data_dir, copy := Path(folder, LEDGER_FILE))
        except StartupError as error:
            return f"the ledger was left out ({str(error).rstrip('.')})"
        archive.write(copy, LEDGER_FILE)
    return "" if whole else "the ledger is damaged, and only the calls that can still be read were saved"


async def _add_timers(lines: IO[bytes], store: Store) -> None:
    async for name, event in store.redis.hscan_iter(TIMER_EVENTS, count=keyspace.PAGE_KEYS):
        if is_lasting_timer(str(event)) and (due := await store.redis.zscore(TIMERS, name)) is not None:
            lines.write(Timer(name=str(name), due=due, event=str(event)).model_dump_json().encode() + b"\n")


async def _pages(store: Store, *, erasures_only: bool) -> AsyncIterator[list[str]]:
    """Tombstones come first. Read later, one could vouch for words that were copied just before it."""
    first = [SALT_KEY, *await keyspace.names(store.redis, TOMBSTONES), *AUDIT_TRAILS]
    first += await keyspace.names(store.redis, kept_id_key("*").name)
    yield first
    seen, cursor = set(map(hash, first)), None  # SCAN may repeat a name, and all the names would fill memory.
    while not erasures_only and cursor != 0:
        cursor, page = await store.redis.scan(cursor or 0, "owl:*", count=keyspace.PAGE_KEYS)
        names = {str(name) for name in page if hash(name) not in seen}
        wanted = [name for name in names if is_durable(name) and not fnmatchcase(name, TOMBSTONES)]
        seen.update(map(hash, wanted))
        yield wanted


async def _entries(settings: Settings, store: Store, *, erasures_only: bool) -> AsyncIterator[Entry | None]:
    """None stands for a record that could not be restored."""
    logged = ErasureLog(settings.data_dir).read()
    async for names in _pages(store, erasures_only=erasures_only):
        dates = await _dates(store, names)
        async for name, kind, value, expires in keyspace.read(store.redis, names):
            logged.pop(name.removeprefix(tombstone_key("")), None)
            try:
                if fnmatchcase(name, CONVERSATIONS):
                    value = Conversation.model_validate_json(value).at_rest().encode()
                if kind != "stream":
                    yield Entry(name=name, type=kind, value=value, expires=expires, date=dates.get(name) or 0)
            except ValidationError:
                yield None
    for person, at in logged.items():  # Redis has lost these.
        yield tombstone_entry(person, at)


async def _dates(store: Store, names: list[str]) -> dict[str, float | None]:
    owners = {name: person for name in names if (person := owner(name))}
    async with store.redis.pipeline(transaction=False) as pipe:
        for name, person in owners.items():
            pipe.zscore(index_key(person), name)
        return dict(zip(owners, await pipe.execute(), strict=True))
