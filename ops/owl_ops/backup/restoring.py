"""Restoring a backup. It only adds what is missing, so it can be run again after an interruption."""

import asyncio
from collections import Counter
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import BinaryIO

from owl_billing.admin import restore_ledger
from owl_core import clock
from owl_core.contracts.events import Erased, Origin
from owl_core.contracts.records import Key, Record, index_key, personal_prefix, tombstone_key
from owl_core.errors import StartupError
from owl_core.store import Store, Transaction, erased_at
from owl_core.store.identity import SALT_KEY
from owl_core.store.overrides import OVERRIDES, person_scope
from owl_core.store.scrubbing import scrub
from owl_memory.admin import Facts, facts_key
from owl_ops.backup.archive import TOMBSTONES, Backup, Entry, opened, owner
from owl_ops.backup.removals import Removals
from owl_ops.config.settings import Settings
from owl_ops.privacy import keyspace
from owl_ops.storage.keys import LISTINGS, USERS
from owl_ops.storage.private_redis import make_data_dir
from owl_safety.admin import (
    AUDIT_TRAILS,
    MAX_AUDIT_ENTRIES,
    ROSTER,
    CaseRestore,
    audit,
    audit_entries,
    merge_audit,
    onboarding_key,
)

RESTORE_ACTION = "backup.restore"

RESTORED, LIVE, EXPIRED = "keys restored", "keys already here, and left as they are", "keys expired since"
ERASED, REMOVED = "keys of people erased since, left out", "keys closed or removed since, left out"
FORGOTTEN, CALLS = "people erased here, as the file records", "calls added to the ledger"

OTHER_SALT = (
    "This installation already knows people under ids of its own, which cannot be matched to the backup's. "
    "Nothing was changed. Restore into an empty data folder, or an empty Redis, before OWL starts there. "
    "That leaves behind what happened here, erasures and open cases included: see docs/backup.md."
)


async def restore_backup(settings: Settings, store: Store, source: Path | BinaryIO, by: str) -> Counter[str]:
    """Returns how many things met each outcome."""
    make_data_dir(settings.data_dir)
    with opened(source, settings.data_dir) as backup:
        restore = _Restore(settings, store, backup)
        await restore.run(by)
        return +restore.outcomes


class _Restore:
    def __init__(self, settings: Settings, store: Store, backup: Backup) -> None:
        self._settings, self._store, self._backup = settings, store, backup
        self._taken = backup.manifest.taken
        self._tombstones: dict[str, Entry] = {}
        self._cases = CaseRestore(settings.safety)
        self.outcomes: Counter[str] = Counter()

    async def run(self, by: str) -> None:
        salt, trails = self._survey()
        await self._adopt(salt)
        for name, entries in trails.items():
            await merge_audit(self._store, name, entries)
        await self._honour_erasures()
        tx = Transaction(self._store, Origin())
        audit(tx, by, RESTORE_ACTION, "erasures" if not self._backup.ledger else "all", str(self._taken))
        await tx.commit()
        for entry in self._backup.entries():
            if entry.name not in (SALT_KEY, *AUDIT_TRAILS) and not fnmatchcase(entry.name, TOMBSTONES):
                cause = Origin(person=owner(entry.name))
                self.outcomes[await self._store.transact(cause, partial(self._put_back, entry))] += 1
        if ledger := self._backup.ledger:
            self.outcomes[CALLS] = await asyncio.to_thread(restore_ledger, self._settings.data_dir, ledger)

    def _survey(self) -> tuple[str, dict[str, list[str]]]:
        salt, trails = "", {}
        for entry in self._backup.entries():
            if entry.name == SALT_KEY:
                salt = entry.value
            elif entry.name in AUDIT_TRAILS:
                trails[entry.name] = entry.value
            elif fnmatchcase(entry.name, TOMBSTONES):
                self._tombstones[entry.name.removeprefix(tombstone_key(""))] = entry
            else:
                self._cases.survey(entry.name, entry.value)
        return salt, trails

    async def _adopt(self, salt: str) -> None:
        """Ids are one-way hashes. Under two salts a person would be two, and erasure would reach only one."""
        redis = self._store.redis
        if not salt or await redis.set(SALT_KEY, salt, nx=True) or await redis.get(SALT_KEY) == salt:
            return
        by_id = (personal_prefix("*") + "*", TOMBSTONES, CaseRestore.KEYS)
        limited = any(str(name).startswith(person_scope("")) for name in await redis.hkeys(OVERRIDES))
        if limited or any([await keyspace.names(redis, shape) for shape in by_id]):
            raise StartupError(OTHER_SALT)
        await redis.set(SALT_KEY, salt)

    async def _honour_erasures(self) -> None:
        """Also for someone whom an older backup or snapshot has already brought back."""
        restores = await audit_entries(self._store, RESTORE_ACTION, MAX_AUDIT_ENTRIES)
        oldest = min((float(each.detail) for each in restores if each.target == "all"), default=clock.now())
        for person, tombstone in self._tombstones.items():
            work = partial(self._bury, tombstone, oldest)
            self.outcomes[FORGOTTEN] += await self._store.transact(Origin(person=person), work)
        if self.outcomes[FORGOTTEN]:
            await scrub(self._store.redis, self._settings.data_dir)

    async def _bury(self, tombstone: Entry, oldest_restored: float, tx: Transaction) -> bool:
        person, at = tx.cause.person, float(tombstone.value)
        await tx.fetch(_guard(tombstone.name))
        if _expired(tombstone) or await erased_at(self._store, person) >= at:
            return False
        left = _milliseconds_left(tombstone)
        # Standing is written when someone first talks to her, and hardly ever again.
        onboarding = onboarding_key(person)
        first_met = clock.now() + await self._store.redis.pttl(onboarding.name) / 1000 - onboarding.ttl
        if not await self._store.redis.exists(index_key(person)) or min(first_met, oldest_restored) > at:
            tx.command("SET", tombstone.name, tombstone.value, "PX", left)
            return False
        tx.command("ERASE", index_key(person), tombstone.name, tombstone.value, left)
        tx.publish(Erased(cause=Origin()))
        return True

    async def _put_back(self, entry: Entry, tx: Transaction) -> str:
        if _expired(entry):
            return EXPIRED
        if tx.cause.person:
            return await self._personal(entry, tx)
        if fnmatchcase(entry.name, CaseRestore.KEYS):
            outcome = await self._cases.put_back(tx, entry.name, _milliseconds_left(entry) / 1000)
            return {"restored": RESTORED, "live": LIVE, "removed": REMOVED}[outcome]
        if entry.name.startswith(USERS):
            removals = await Removals.since(self._store, self._taken)
            # In doubt a login stays out: it can be made again, and it might let a former teacher back in.
            if not removals.complete or removals.has("console.user.remove", entry.name.removeprefix(USERS)):
                return REMOVED
        elif entry.name == ROSTER:
            removals = await Removals.since(self._store, self._taken)
            if removals.has("roster.clear", "") or removals.has("roster.replace", ""):
                return REMOVED
        elif entry.name == OVERRIDES:
            entry.value = (await Removals.since(self._store, self._taken)).standing_overrides(entry.value)
        elif entry.name in LISTINGS:
            listed = entry.value.items()
            entry.value = {
                id_: at for id_, at in listed if not await self._erased_since(id_.partition(".")[0])
            }
        return await _add_missing(entry, tx)

    async def _erased_since(self, person: str) -> bool:
        """By comparing tombstones rather than clocks, which two machines need not share."""
        known = self._tombstones.get(person)
        return await erased_at(self._store, person) > (float(known.value) if known else 0)

    async def _personal(self, entry: Entry, tx: Transaction) -> str:
        person = tx.cause.person
        await tx.fetch(_guard(entry.name), _guard(tombstone_key(person)))
        if await self._erased_since(person):
            return ERASED
        if entry.name == facts_key(person).name and (facts := tx.get(facts_key(person))):
            if not facts.fill_from(Facts.model_validate_json(entry.value), clock.now()):
                return LIVE
            tx.put(facts_key(person), facts)
            return RESTORED
        if await self._store.redis.exists(entry.name):
            return LIVE
        if await self._cases.is_outdated(tx, person, entry.name):
            return REMOVED
        tx.command(
            "KEEP", index_key(person), entry.name, entry.value, _milliseconds_left(entry), entry.date, 0
        )
        return RESTORED


async def _add_missing(entry: Entry, tx: Transaction) -> str:
    name, value = entry.name, entry.value
    live = await tx.store.redis.type(name)
    if entry.type == "string":
        tx.command("SET", name, value, "NX", *(("PX", _milliseconds_left(entry)) if entry.expires else ()))
    elif not value:
        return REMOVED
    elif live == "none" or (live == entry.type != "list"):
        for item in value:
            match entry.type:
                case "hash":
                    tx.command("HSETNX", name, item, value[item])
                case "zset":
                    tx.command("ZADD", name, "NX", value[item], item)
                case _:
                    tx.command("SADD" if entry.type == "set" else "RPUSH", name, item)
        if live == "none" and entry.expires:
            tx.expire(name, entry.expires - clock.now())
    return RESTORED if live == "none" else LIVE


def _guard(name: str) -> Key[Record]:
    """Fetched only so that the commit is run again if the key changes."""
    return Key(name, Record, 0)


def _expired(entry: Entry) -> bool:
    return entry.expires is not None and entry.expires <= clock.now()


def _milliseconds_left(entry: Entry) -> int:
    return max(1, int(((entry.expires or 0) - clock.now()) * 1000))
