"""Cases in a backup and in a person's export."""

import contextlib
import hashlib
import re
from collections.abc import Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import count
from typing import Any, Literal

from owl_core import clock
from owl_core.contracts.events import HotlineDue, Stream
from owl_core.contracts.records import stream_key
from owl_core.store import Store, Transaction
from owl_core.store.keys import KeySet, join_fields
from owl_safety import audit
from owl_safety.cases import history, store, team
from owl_safety.cases.case import Case, gravity
from owl_safety.cases.decide import decide
from owl_safety.cases.desk import Desk
from owl_safety.cases.events import Refusal, Restored
from owl_safety.cases.file import CaseFile, Words
from owl_safety.effects import Plan, Situation
from owl_safety.lines import staff_say
from owl_safety.settings import SafetySettings

Outcome = Literal["restored", "live", "removed", "joined"]

_CASES = store.case_key("*").name
_LISTINGS = (store.CLOSED, history.FOLLOW_UPS)
KEYS = KeySet(
    in_flight=(store.OPEN, "owl:safety:hotline*"),  # A restore lists the open cases again.
    records={
        _CASES: Case,
        store.file_key("*").name: CaseFile,
        store.closed_key("*", "*").name: store.ClosedCase,
        history.key("*").name: history.History,
    },
    survivors={"open_case": (_CASES, store.OPEN), "unsent": ("owl:safety:hotline:*",), "ids": _LISTINGS},
    listings=_LISTINGS,
    joins={history.key("*").name: join_fields("cases", by=lambda past: past.number)},
)
_ABOUT_CASES = (*KEYS.records, *_LISTINGS, history.COUNTS)


def is_lasting_timer(stored: str) -> bool:
    """Safety's own timers lead to records that a backup holds. All others lead to work in flight."""
    stream, kind, _ = stored.split(" ", 2)
    return stream == stream_key(Stream.TO_SAFETY) and kind != HotlineDue.wire


class CaseRestore:
    """Brings cases back from a backup, unless there is a record that someone has closed them since."""

    KEYS = _CASES
    """The pattern of the keys that hold the open ones."""

    def __init__(self, redis: Store, settings: SafetySettings) -> None:
        self._store, self._settings = redis, settings
        self._open: dict[str, tuple[str, float]] = {}
        """By person: the number of the backup's open case, and when it was opened."""
        self._owners: dict[str, str] = {}
        self._renumbered: dict[str, dict[str, str]] = {}
        self._latest: dict[str, audit.AuditEntry] = {}
        """By number: the last closing, reopening or joining."""
        self._notes: dict[str, None] = {}

    @staticmethod
    def is_about_cases(name: str) -> bool:
        return any(fnmatchcase(name, shape) for shape in _ABOUT_CASES)

    def survey(self, name: str, value: Any) -> None:
        """Call it with every key of the backup, and then `prepare`, before any is put back."""
        if fnmatchcase(name, _CASES):
            case = Case.model_validate_json(value)
            self._open[case.person], self._owners[case.number] = (case.number, case.opened), case.person
        elif name in _LISTINGS:
            self._owners |= _owners(value)

    async def prepare(self) -> None:
        redis = self._store.redis
        for entry in reversed(await audit.removals(self._store, 0)):
            if entry.action.startswith("case."):
                self._latest[entry.target] = entry
        live = _owners([each for index in _LISTINGS for each in await redis.zrange(index, 0, -1)])
        live |= {str(number): str(person) for number, person in (await redis.hgetall(store.OPEN)).items()}
        for number, person in self._owners.items():
            if live.get(number, person) != person:
                # Derived, so that a second restore arrives at the same number.
                digests = (hashlib.sha256(f"{person}{number}{turn}".encode()).hexdigest() for turn in count())
                numbers = (str(100_000 + int(digest, 16) % 900_000) for digest in digests)
                new = next(
                    each for each in numbers if live.get(each, person) == person and each not in self._owners
                )
                live[new], self._renumbered.setdefault(person, {})[number] = person, new
                self._notes[
                    f"The backup's case {number} is now {new}, since another has taken its number."
                ] = None
                if self._open.get(person, ("", 0))[0] == number:
                    self._open[person] = new, self._open[person][1]

    def renumbered(self, name: str, value: Any) -> tuple[str, Any]:
        """A key or a timer of the backup's, with the new number of any case whose own has been taken."""
        for person, numbers in self._renumbered.items():
            for old, new in numbers.items():
                if name in _LISTINGS and f"{person}.{old}" in value:
                    value[f"{person}.{new}"] = value.pop(f"{person}.{old}")
                elif isinstance(value, str) and (person in name or person in value):
                    name = re.sub(rf"(?<=:){old}\b", new, name)
                    value = re.sub(rf'("(?:number|case)":"){old}"', rf'\g<1>{new}"', value)
        return name, value

    async def put_back(self, tx: Transaction, stored: str, seconds: float) -> Outcome:
        """An open case outlives an erasure, so it comes back for an erased person too, without its file."""
        case = Case.model_validate_json(stored)
        key = store.case_key(case.person)
        live = await tx.load(key)
        if live:
            tx.command("HSET", store.OPEN, live.number, live.person)
        if live and live.opened == case.opened:
            return "live"
        if await self._has_ended(case.person):
            return "removed"
        if live:
            audit.record(tx, "restore", "case.join", case.number, live.number)
            self._notes[f"The backup's case {case.number} has joined the same student's {live.number}."] = (
                None
            )
            case = _joined(case, live)
        else:
            key = replace(key, ttl=seconds)
        if not live or case.urgency != live.urgency:
            at = Situation(
                case.cause, case.account, clock.now(), await team.current(tx.store, self._settings)
            )
            case, effects = decide(case, Restored(), at)
            for effect in effects:
                await effect.apply(Plan(tx, at))
        tx.put(key, case)
        tx.command("HSET", store.OPEN, case.number, case.person)
        return "joined" if live else "restored"

    async def overrule(self, tx: Transaction, person: str, name: str, stored: str) -> Outcome | None:
        """Deals with a personal key that must not simply be put back if it is missing."""
        if not self.is_about_cases(name):
            return None
        live = await tx.load(store.case_key(person))
        if name != store.file_key(person).name:
            return "removed" if live and name == store.closed_key(person, live.number).name else None
        if person not in self._open:
            return "removed"
        number, opened = self._open[person]
        if live and live.opened == opened:
            return None
        entry = self._latest.get(number)
        if await self._has_ended(person) and not (live and entry and entry.detail == live.number):
            return "removed"
        if not live:
            return None
        file = await tx.load(store.file_key(person)) or CaseFile()
        if file.find(mark := f"joined:{number}"):
            return "live"
        older = [
            each.model_copy(update={"place": 0}) for each in CaseFile.model_validate_json(stored).entries
        ]
        file.entries = sorted([*older, *file.entries], key=lambda each: each.at)
        file.add(
            Words(at=clock.now(), role="note", text=staff_say("note_cases_joined", number=number), id=mark)
        )
        tx.put(store.file_key(person), file)
        return "joined"

    async def finish(self) -> list[str]:
        """Opens again the cases that were reopened after the backup. Returns notes for the operator."""
        closed: Any = await self._store.redis.zrange(store.CLOSED, 0, -1, withscores=True)
        for member, closed_at in closed:
            entry = self._latest.get(member.partition(".")[2])
            if entry and entry.action == "case.reopen" and entry.at > closed_at:
                with contextlib.suppress(Refusal):
                    await Desk(self._store, await team.current(self._store, self._settings), entry.by).reopen(
                        entry.target
                    )
                    self._notes[f"Case {entry.target} was reopened after the backup, and is open again."] = (
                        None
                    )
        return list(self._notes)

    async def _has_ended(self, person: str) -> bool:
        number, opened = self._open[person]
        if (entry := self._latest.get(number)) and entry.at >= opened:
            return entry.action != "case.reopen"
        return await history.find(self._store, person, number) is not None


def _owners(members: Any) -> dict[str, str]:
    """From an index's members, by number."""
    return {number: person for person, _, number in (str(each).partition(".") for each in members)}


def _joined(old: Case, live: Case) -> Case:
    """The more urgent of a student's two cases goes on, under the number that staff were last told."""
    base = max(live, old, key=lambda case: case.urgency.rank)
    return base.model_copy(
        update={
            **{name: getattr(live, name) for name in ("number", "opened", "heard", "announced", "readers")},
            "kind": max(live.kind, old.kind, key=gravity),
            "abuse": live.abuse or old.abuse,
            "contact": live.contact or old.contact,
            "log": sorted([*old.log, *live.log], key=lambda entry: entry.at),
        }
    )


def exported_cases(records: Mapping[str, Any]) -> tuple[list[Case], list[history.PastCase], list[str]]:
    """From a person's export: their cases, their history's other lines, and the names of those records."""
    closed = [name for name in sorted(records) if name.startswith("case:")]
    cases = [store.ClosedCase.model_validate(records[name]).whole() for name in closed]
    if stored := records.get("safety:case"):
        file = CaseFile.model_validate(records.get("case-file", {}))
        cases.append(Case.model_validate(stored).model_copy(update={"file": file}))
    past = history.History.model_validate(records.get("case-history", {"account": ""})).cases
    numbers = {case.number for case in cases}
    used = [*closed, "safety:case", "case-file", "case-history"]
    return cases, [each for each in past if each.number not in numbers], used
