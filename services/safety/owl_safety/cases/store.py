"""Cases in Redis: their keys and indexes."""

import secrets
from collections.abc import AsyncIterator

from owl_core import clock
from owl_core.clock import DAY
from owl_core.contracts.events import Erased, Origin
from owl_core.contracts.levels import Kind
from owl_core.contracts.records import Key, Record, index_key, personal_key
from owl_core.store import Store, Transaction, erased_at
from owl_safety.cases import history
from owl_safety.cases.case import Case
from owl_safety.cases.file import CaseFile
from owl_safety.settings import SafetySettings

OPEN = "owl:safety:cases"
"""Case number to person."""
CLOSED = "owl:safety:cases:closed"
OPEN_SECONDS = 400 * DAY
CLOSED_SECONDS = 30 * DAY
MAX_CLOSED_LISTED = 5000
PAGE_CASES = 100


class ClosedSummary(Record):
    """A closed case, read without its file."""

    case: Case
    counted: str = ""
    """Its entry among the report's counts. The oldest stored cases have none."""


class ClosedCase(ClosedSummary):
    file: CaseFile

    def whole(self) -> Case:
        return self.case.model_copy(update={"file": self.file})


def case_key(person: str) -> Key[Case]:
    return Key(f"owl:safety:case:{person}", Case, OPEN_SECONDS)


def file_key(person: str) -> Key[CaseFile]:
    return personal_key(person, "case-file", CaseFile, 90 * DAY)


def closed_key(person: str, number: str, ttl: float = CLOSED_SECONDS) -> Key[ClosedCase]:
    return personal_key(person, f"case:{number}", ClosedCase, ttl)


async def unused_number(store: Store) -> str:
    """Six digits, to type on a phone. Random, because a counter is a write that a full Redis refuses."""
    while True:
        number = str(100_000 + secrets.randbelow(900_000))
        if not await person_of(store, number):
            return number


async def person_of(store: Store, number: str) -> str:
    """Whose case has this number, be it open, lately closed or waiting for a follow-up. Empty if nobody's."""
    if person := await store.redis.hget(OPEN, number):
        return str(person)
    for index in (CLOSED, history.FOLLOW_UPS) if number.isdecimal() else ():
        async for member, _ in store.redis.zscan_iter(index, f"*.{number}", count=MAX_CLOSED_LISTED):
            return str(member).partition(".")[0]
    return ""


def fetched(tx: Transaction, person: str) -> Case | None:
    """The open case with its file, once both keys have been fetched."""
    if case := tx.get(case_key(person)):
        case.file = tx.get(file_key(person)) or CaseFile()
    return case


async def save(
    tx: Transaction, settings: SafetySettings, before: Case | None, case: Case, *, erased: bool = False
) -> None:
    """`erased` says that this commit has just erased the student, and so the stored file."""
    if case == before and not erased:
        return
    tx.durable = True
    stored = (
        await tx.load(closed_key(case.person, case.number)) if before and before.state == "closed" else None
    )
    if case.state == "closed":
        await _save_closed(tx, settings, case, stored)
        return
    if stored:
        tx.delete(closed_key(case.person, case.number))
        tx.command("ZREM", CLOSED, f"{case.person}.{case.number}")
        await history.withdraw(tx, case, stored.counted)
    tx.put(case_key(case.person), case)
    tx.command("HSET", OPEN, case.number, case.person)
    if case.file != (before.file if before and not (erased or stored) else CaseFile()):
        tx.put(file_key(case.person), case.file)


async def _save_closed(
    tx: Transaction, settings: SafetySettings, case: Case, stored: ClosedCase | None
) -> None:
    if stored:
        counted = stored.counted
        await history.keep(tx, settings, case)
    else:
        tx.delete(case_key(case.person))
        tx.delete(file_key(case.person))
        tx.command("HDEL", OPEN, case.number)
        if await _is_forgotten(tx.store, case):
            history.count(tx, case, "")
            tx.publish(Erased(cause=Origin()))
            return
        counted = history.count(tx, case, await history.keep(tx, settings, case))
        tx.command("ZADD", CLOSED, case.updated, f"{case.person}.{case.number}")
        tx.command("ZREMRANGEBYSCORE", CLOSED, "-inf", case.updated - CLOSED_SECONDS)
        tx.command("ZREMRANGEBYRANK", CLOSED, 0, -MAX_CLOSED_LISTED - 1)
        tx.expire(CLOSED, CLOSED_SECONDS)
    # A later note does not keep the student's words for any longer.
    key = closed_key(case.person, case.number, case.updated + CLOSED_SECONDS - clock.now())
    tx.put(key, ClosedCase(case=case, file=case.file, counted=counted))


async def _is_forgotten(store: Store, case: Case) -> bool:
    """The student asked to be forgotten, only an open case was excepted, and nothing has happened since."""
    talked = case.file.of("teacher") and case.file.of("student")
    return await erased_at(store, case.person) >= case.opened and not (case.file.of("trigger") or talked)


async def cases_of(store: Store, person: str) -> list[Case]:
    """With their files, oldest first."""
    prefix = closed_key(person, "").name
    names = [str(name) for name in await store.redis.zrange(index_key(person), 0, -1)]
    keys = [closed_key(person, name.removeprefix(prefix)) for name in names if name.startswith(prefix)]
    tx = Transaction(store, Origin())
    await tx.fetch(*keys, case_key(person), file_key(person))
    cases = [closed.whole() for key in keys if (closed := tx.get(key))]
    return sorted(filter(None, [*cases, fetched(tx, person)]), key=lambda case: case.opened)


async def open_cases(store: Store) -> list[Case]:
    """The most urgent first, then the gravest, and then whoever has been waiting for us longest."""
    values = await store.get_many(
        [case_key(str(person)).name for person in set(await store.redis.hvals(OPEN))]
    )
    cases = [Case.model_validate_json(value) for value in values if value]
    return sorted(cases, key=_pressure, reverse=True)


def _pressure(case: Case) -> tuple[object, ...]:
    """Someone who only asked for a person has not said how bad it is, and ranks as high."""
    danger = max(case.kind.gravity, Kind.DESPAIR.gravity)
    since = case.waiting_since or case.awaiting_since or case.opened
    return case.ringing, case.urgency.rank, danger, case.needs_us, case.asked, -since


async def sweep(store: Store) -> list[Case]:
    """The open cases, after unlisting those that expired with nobody closing them."""
    listed = {str(number) for number in await store.redis.hkeys(OPEN)}
    cases = await open_cases(store) if listed else []
    if expired := listed - {case.number for case in cases}:
        await store.redis.hdel(OPEN, *expired)
    return cases


async def closed_pages(store: Store) -> AsyncIterator[list[ClosedSummary]]:
    """Newest first, a few at a time, since each is stored with its whole file."""
    members = [str(member).partition(".") for member in await store.redis.zrevrange(CLOSED, 0, -1)]
    names = [closed_key(person, number).name for person, _, number in members]
    for start in range(0, len(names), PAGE_CASES):
        values = await store.get_many(names[start : start + PAGE_CASES])
        yield [ClosedSummary.model_validate_json(value) for value in values if value]


async def counts(store: Store, start: float, end: float) -> list[history.Count]:
    """For the report: the counts that closing left, with the open cases and any that left none."""
    cases = await open_cases(store)
    async for page in closed_pages(store):
        cases += [each.case for each in page if not each.counted]
    known = await store.get_many([history.key(case.person).name for case in cases])
    uncounted = [
        history.Count.of(case, history.History.model_validate_json(value).token if value else case.person)
        for case, value in zip(cases, known, strict=True)
    ]
    return await history.counts(store, start, end) + [
        each for each in uncounted if start <= each.opened < end
    ]
