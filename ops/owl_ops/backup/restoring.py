"""Restoring a backup. It only adds what is missing, so it can be run again after an interruption."""

import asyncio
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import BinaryIO

from owl_billing.admin import is_whole_ledger, restore_ledger, salvage_ledger
from owl_core import clock
from owl_core.contracts.events import Erased, Origin
from owl_core.contracts.records import Key, Record, index_key, tombstone_key
from owl_core.errors import StartupError
from owl_core.store import Store, Transaction, erased_at
from owl_core.store.erasure_log import ErasureLog
from owl_core.store.identity import SALT_KEY, kept_id_key
from owl_core.store.overrides import OVERRIDES
from owl_core.store.scrubbing import scrub
from owl_core.store.timers import TIMER_EVENTS, TIMERS
from owl_memory.admin import Facts, facts_key
from owl_ops.backup import people
from owl_ops.backup import settings as saved_settings
from owl_ops.backup.archive import (
    ID,
    TOMBSTONES,
    Backup,
    Entry,
    installation,
    opened,
    owner,
    shape_of,
    tombstone_entry,
)
from owl_ops.backup.files import FileRestore
from owl_ops.backup.parts import Part
from owl_ops.backup.removals import Removals
from owl_ops.config import restored
from owl_ops.config.settings import Settings
from owl_ops.storage.keys import KEY_SETS, LISTINGS, USERS
from owl_ops.storage.private_redis import make_data_dir
from owl_safety.admin import (
    AUDIT_TRAILS,
    MAX_AUDIT_ENTRIES,
    ROSTER,
    CaseRestore,
    Witness,
    audit,
    audit_entries,
    end_loss,
    merge_audit,
    onboarding_key,
    redis_id,
    redis_lost_at,
)

RESTORE_ACTION = "backup.restore"

RESTORED, LIVE, EXPIRED = "keys restored", "keys already here, and left as they are", "keys expired since"
ERASED, REMOVED = "keys of people erased since, left out", "keys closed or removed since, left out"
JOINED, DOUBTFUL = "keys joined with what has arrived since", "keys that may be an erased person's, left out"
FORGOTTEN, CALLS = "people erased here, as the file records", "calls added to the ledger"
TIMERS_SET = "reminders and other timers set again"
_OF_A_CASE = {"restored": RESTORED, "live": LIVE, "removed": REMOVED, "joined": JOINED}
_JOINS = {pattern: join for keys in KEY_SETS for pattern, join in keys.joins.items()}


@dataclass
class Restored:
    outcomes: Counter[str] = field(default_factory=Counter)
    """How many things met each outcome."""
    notes: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


async def restore_backup(
    settings: Settings, store: Store, source: Path | BinaryIO, by: str, only: Collection[Part] = ()
) -> Restored:
    """Erasures and the audit trail are restored with any part."""
    make_data_dir(settings.data_dir)
    with opened(source, settings) as backup:
        manifest, parts = backup.manifest, set(only or Part)
        same_folder = manifest.installation == installation(settings.data_dir)
        result = await _KeyRestore(settings, store, backup, parts, same_folder).run(by)
        if not manifest.erasures_only:
            if Part.CASES in parts and manifest.redis != await redis_id(store):
                await end_loss(store, [source.name] if isinstance(source, Path) else [])
            elif Part.CASES in parts and await redis_lost_at(store):
                result.faults.append(
                    "this backup was taken after Redis lost its data, which is still missing"
                )
            # What was removed from a folder that is still in use was removed on purpose.
            only_lost = same_folder and settings.safety.someone_on_call and not only
            if Part.LEDGER in parts:
                await asyncio.to_thread(_restore_ledger, settings, backup, result)
            await asyncio.to_thread(_restore_setup, settings, backup, parts, only_lost, result)
        result.notes += [f"When this backup was taken, {fault}." for fault in manifest.faults]
    result.outcomes = +result.outcomes
    return result


def _restore_ledger(settings: Settings, backup: Backup, result: Restored) -> None:
    try:
        if backup.ledger and is_whole_ledger(backup.ledger):
            result.outcomes[CALLS] = restore_ledger(settings.data_dir, backup.ledger)
            return
        result.outcomes[CALLS] = salvage_ledger(settings.data_dir, backup.ledger) if backup.ledger else 0
        result.faults.append("the backup's ledger is damaged or missing. `--only ledger` can add another's")
    except StartupError as error:
        result.faults.append(str(error).rstrip("."))


def _restore_setup(
    settings: Settings, backup: Backup, parts: set[Part], only_lost: bool, result: Restored
) -> None:
    files = FileRestore(settings, backup)
    if Part.FILES in parts:
        files.run(only_lost=only_lost)
    result.outcomes += files.outcomes
    result.faults += files.faults
    saved = backup.settings() if Part.SETTINGS in parts and not only_lost else {}
    added, refused = saved_settings.put_back(settings, saved, files.settings)
    if added:
        path = settings.data_dir / restored.FILE
        result.notes.append(f"These settings were put back, in {path}: {', '.join(added)}.")
    if refused:
        result.notes.append(
            f"These were not put back. If you need them, set them in .env: {', '.join(refused)}."
        )


def part_of(name: str) -> Part:
    if CaseRestore.is_about_cases(name):
        return Part.CASES
    if name == ROSTER:
        return Part.ROSTER
    return Part.STUDENTS if ID.search(name) or name in LISTINGS else Part.STAFF


class _KeyRestore:
    def __init__(
        self, settings: Settings, store: Store, backup: Backup, parts: set[Part], same_folder: bool
    ) -> None:
        self._settings, self._store, self._backup, self._parts = settings, store, backup, parts
        self._same_folder, self._afresh = same_folder, False
        self._matches, self._removals = people.Matches(), Removals([], complete=False)
        self._tombstones: dict[str, Entry] = {}
        self._cases = CaseRestore(store, settings.safety)
        self._result = Restored()

    async def run(self, by: str) -> Restored:
        store, backup, manifest = self._store, self._backup, self._backup.manifest
        await Witness(store, self._settings.data_dir).check()
        other_salt = await people.join_salts(store, backup.salt())
        self._afresh = manifest.redis != await redis_id(store) if manifest.redis else other_salt
        self._matches = await people.match(store, backup)
        await self._survey()
        await self._honour_erasures()
        self._removals = await Removals.since(store, manifest.taken)
        await self._cases.prepare()
        tx = Transaction(store, Origin())
        audit(tx, by, RESTORE_ACTION, "erasures" if manifest.erasures_only else "all", str(manifest.taken))
        await tx.commit()
        returned = await self._put_back_keys()
        if Part.CASES in self._parts:
            await self._set_timers(returned)
            self._result.notes += await self._cases.finish()
        return self._result

    async def _survey(self) -> None:
        for entry in self._backup.entries(self._matches.ids):
            if entry.name in AUDIT_TRAILS:
                await merge_audit(self._store, entry.name, entry.value)
            elif fnmatchcase(entry.name, TOMBSTONES):
                self._tombstones[entry.name.removeprefix(tombstone_key(""))] = entry
            elif fnmatchcase(entry.name, kept_id_key("*").name) and not _expired(entry):
                await self._store.transact(Origin(), partial(_add_missing, entry))
            else:
                self._cases.survey(entry.name, entry.value)

    async def _put_back_keys(self) -> set[str]:
        """Returns the people of whom anything came back."""
        returned = set[str]()
        for entry in self._backup.entries(self._matches.ids):
            surveyed = (SALT_KEY, *AUDIT_TRAILS, TOMBSTONES, kept_id_key("*").name)
            if part_of(entry.name) in self._parts and not any(
                fnmatchcase(entry.name, each) for each in surveyed
            ):
                entry.name, entry.value = self._cases.renumbered(entry.name, entry.value)
                cause = Origin(person=owner(entry.name))
                outcome = await self._store.transact(cause, partial(self._put_back, entry))
                self._result.outcomes[outcome] += 1
                if outcome in (RESTORED, JOINED) and (self._afresh or part_of(entry.name) is Part.CASES):
                    returned.update(ID.findall(entry.name)[:1])
        return returned

    async def _set_timers(self, returned: set[str]) -> None:
        """Anyone else's have fired or been cancelled since. One that a restored case has set again stays."""
        for timer in self._backup.timers(self._matches.ids):
            name, event = self._cases.renumbered(timer.name, timer.event)
            if returned.intersection(ID.findall(event)) and not await self._store.redis.hexists(
                TIMER_EVENTS, name
            ):
                tx = Transaction(self._store, Origin())
                tx.command("ZADD", TIMERS, "NX", timer.due, name)
                tx.command("HSETNX", TIMER_EVENTS, name, event)
                await tx.commit()
                self._result.outcomes[TIMERS_SET] += 1

    async def _honour_erasures(self) -> None:
        """Also for someone whom an older backup or snapshot has already brought back."""
        restores = await audit_entries(self._store, RESTORE_ACTION, MAX_AUDIT_ENTRIES)
        oldest = min((float(each.detail) for each in restores if each.target == "all"), default=clock.now())
        log, outcomes = ErasureLog(self._settings.data_dir), self._result.outcomes
        logged = {self._matches.ids.get(person, person): at for person, at in log.read().items()}
        tombstones = [
            *self._tombstones.items(),
            *((who, tombstone_entry(who, at)) for who, at in logged.items()),
        ]
        for person, tombstone in tombstones:
            work = partial(self._bury, tombstone, oldest)
            outcomes[FORGOTTEN] += await self._store.transact(Origin(person=person), work)
            if float(tombstone.value) > logged.get(person, 0):
                await log.copy_from(self._store, person)
        if outcomes[FORGOTTEN]:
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
            return _OF_A_CASE[await self._cases.put_back(tx, entry.value, _milliseconds_left(entry) / 1000)]
        # This data folder has already put back staff who are newer than any backup's.
        if not self._same_folder and (outcome := await self._join(entry, tx)):
            return outcome
        removals = self._removals
        if entry.name.startswith(USERS):
            # In doubt a login stays out: it can be made again, and it might let a former teacher back in.
            if not removals.complete or removals.has("console.user.remove", entry.name.removeprefix(USERS)):
                return REMOVED
        elif entry.name == ROSTER:
            if removals.has("roster.clear", "") or removals.has("roster.replace", ""):
                return REMOVED
        elif entry.name == OVERRIDES:
            entry.value = removals.standing_overrides(entry.value)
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
        if person in self._matches.doubtful:
            return DOUBTFUL
        if outcome := await self._cases.overrule(tx, person, entry.name, entry.value):
            return _OF_A_CASE[outcome]
        if entry.name == facts_key(person).name and (facts := tx.get(facts_key(person))):
            if not facts.fill_from(Facts.model_validate_json(entry.value), clock.now()):
                return LIVE
            tx.put(facts_key(person), facts)
            return RESTORED
        if await self._store.redis.exists(entry.name):
            return await self._join(entry, tx) or LIVE
        tx.command(
            "KEEP", index_key(person), entry.name, entry.value, _milliseconds_left(entry), entry.date, 0
        )
        return RESTORED

    async def _join(self, entry: Entry, tx: Transaction) -> str:
        """Only in a Redis that started afresh. Elsewhere the live record grew out of the backup's."""
        join = next((join for pattern, join in _JOINS.items() if fnmatchcase(entry.name, pattern)), None)
        if not (self._afresh and join and (shape := shape_of(entry.name))):
            return ""
        left = max(await self._store.redis.pttl(entry.name), _milliseconds_left(entry)) / 1000
        key = Key(entry.name, shape, left, tx.cause.person)
        if (live := await tx.load(key)) is None:
            return ""
        join(live, shape.model_validate_json(entry.value))
        if live == tx.get(key):
            return LIVE
        tx.put(key, live)
        return JOINED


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
