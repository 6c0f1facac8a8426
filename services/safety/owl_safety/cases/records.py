"""Cases in Redis."""

import secrets
from collections.abc import AsyncIterator

from owl_core.clock import DAY
from owl_core.contracts.events import Erased, Origin
from owl_core.contracts.levels import Kind
from owl_core.contracts.records import Key, Record, index_key, personal_key
from owl_core.store import Store, Transaction, erased_at
from owl_safety.cases import history
from owl_safety.policy.case import Case, CaseFile
from owl_safety.settings import SafetySettings

OPEN = "owl:safety:cases"
"""Case number to person."""
CLOSED = "owl:safety:cases:closed"
CLOSED_SECONDS = 30 * DAY
MAX_CLOSED_LISTED = 5000
PAGE_CASES = 100


class ClosedCase(Record):
    case: Case
    file: CaseFile
    counted: str = ""
    """Its entry among the report's counts. Format 1 began without them."""


class ClosedSummary(Record):
    """A ClosedCase, read without its file."""

    case: Case
    counted: str = ""


class NoSuchCase(LookupError):
    pass


def case_key(person: str) -> Key[Case]:
    return Key(f"owl:safety:case:{person}", Case, 400 * DAY)


def file_key(person: str) -> Key[CaseFile]:
    return personal_key(person, "case-file", CaseFile, 90 * DAY)


def closed_key(person: str, number: str) -> Key[ClosedCase]:
    return personal_key(person, f"case:{number}", ClosedCase, CLOSED_SECONDS, dated=True)


async def unused_number(store: Store) -> str:
    """Six digits, to type on a phone. Random, because a counter is a write that a full Redis refuses."""
    while True:
        number = str(100_000 + secrets.randbelow(900_000))
        if not await store.redis.hexists(OPEN, number) and not await _closed_people(store, number):
            return number


async def _closed_people(store: Store, number: str) -> list[str]:
    members = (
        store.redis.zscan_iter(CLOSED, f"*.{number}", count=MAX_CLOSED_LISTED) if number.isdecimal() else None
    )
    return [str(member).partition(".")[0] async for member, _ in members] if members else []


async def person_of(store: Store, number: str) -> str:
    return str(await store.redis.hget(OPEN, number) or "")


async def load_open(tx: Transaction, number: str) -> tuple[Case, CaseFile]:
    person = await person_of(tx.store, number)
    await tx.fetch(case_key(person), file_key(person))
    case = tx.get(case_key(person))
    if case is None or case.number != number:
        raise NoSuchCase(number)
    return case, tx.get(file_key(person)) or CaseFile()


def save(tx: Transaction, case: Case, file: CaseFile | None = None) -> None:
    tx.put(case_key(case.person), case)
    tx.command("HSET", OPEN, case.number, case.person)
    if file is not None:
        tx.put(file_key(case.person), file)


async def load_closed(tx: Transaction, number: str) -> ClosedCase:
    for person in await _closed_people(tx.store, number):
        if closed := await tx.load(closed_key(person, number)):
            return closed
    raise NoSuchCase(number)


async def close(tx: Transaction, settings: SafetySettings, case: Case, file: CaseFile) -> None:
    tx.delete(case_key(case.person))
    tx.delete(file_key(case.person))
    tx.command("HDEL", OPEN, case.number)
    forgotten = await erased_at(tx.store, case.person) >= case.opened and not (file.triggers or file.lines)
    case.remind_at = 0 if forgotten else case.remind_at
    counted = await history.add(tx, settings, case, forgotten=forgotten)
    if forgotten:
        # The student asked to be forgotten, has added nothing since, and only an open case was excepted.
        tx.publish(Erased(cause=Origin()))
        return
    tx.put(closed_key(case.person, case.number), ClosedCase(case=case, file=file, counted=counted))
    tx.command("ZADD", CLOSED, case.updated, f"{case.person}.{case.number}")
    tx.command("ZREMRANGEBYSCORE", CLOSED, "-inf", case.updated - CLOSED_SECONDS)
    tx.command("ZREMRANGEBYRANK", CLOSED, 0, -MAX_CLOSED_LISTED - 1)
    tx.expire(CLOSED, CLOSED_SECONDS)


async def unclose(tx: Transaction, closed: ClosedCase, now: float) -> None:
    case = closed.case
    tx.delete(closed_key(case.person, case.number))
    tx.command("ZREM", CLOSED, f"{case.person}.{case.number}")
    await history.withdraw(tx, case, closed.counted, now)


async def files_of(store: Store, person: str) -> list[tuple[Case, CaseFile]]:
    """Oldest first, the open one last."""
    prefix = closed_key(person, "").name
    names = [str(name) for name in await store.redis.zrange(index_key(person), 0, -1)]
    numbers = [name.removeprefix(prefix) for name in names if name.startswith(prefix)]
    closed = [found for number in numbers if (found := await store.read(closed_key(person, number)))]
    case, file = await store.read(case_key(person)), await store.read(file_key(person))
    return [(each.case, each.file) for each in closed] + ([(case, file or CaseFile())] if case else [])


async def open_cases(store: Store) -> list[Case]:
    """The gravest first, and among those alike, whoever has been waiting for us longest."""
    values = await store.get_many(
        [case_key(str(person)).name for person in set(await store.redis.hvals(OPEN))]
    )
    cases = [Case.model_validate_json(value) for value in values if value]
    return sorted(cases, key=_pressure, reverse=True)


_DANGER = {kind: max(kind.gravity, Kind.DESPAIR.gravity) for kind in Kind}


def _pressure(case: Case) -> tuple[object, ...]:
    """Someone who only asked for a person has not said how bad it is, and ranks as high."""
    danger = _DANGER[case.kind]
    return danger, case.needs_us, case.asked, -(case.waiting_since or case.awaiting_since or case.opened)


async def sweep(store: Store) -> list[Case]:
    """The open cases, after unlisting those that expired with nobody closing them."""
    listed = {str(number) for number in await store.redis.hkeys(OPEN)}
    cases = await open_cases(store)
    if expired := listed - {case.number for case in cases}:
        await store.redis.hdel(OPEN, *expired)
    return cases


async def closed_cases(store: Store) -> list[ClosedCase]:
    """Newest first."""
    members = [str(member).split(".") for member in await store.redis.zrevrange(CLOSED, 0, -1)]
    return [closed for person, number in members if (closed := await store.read(closed_key(person, number)))]


async def closed_pages(store: Store) -> AsyncIterator[list[ClosedSummary]]:
    """Newest first, a few at a time, since each is stored with its whole file."""
    members = [str(member).split(".") for member in await store.redis.zrevrange(CLOSED, 0, -1)]
    for start in range(0, len(members), PAGE_CASES):
        values = await store.get_many(
            [closed_key(*each).name for each in members[start : start + PAGE_CASES]]
        )
        yield [ClosedSummary.model_validate_json(value) for value in values if value]


async def uncounted(store: Store) -> list[history.Count]:
    """The cases that the report's counts lack: open ones, and those closed before counts were kept."""
    cases = await open_cases(store)
    async for page in closed_pages(store):
        cases += [each.case for each in page if not each.counted]
    known = await store.get_many([history.key(case.person).name for case in cases])
    return [
        history.Count.of(case, history.History.model_validate_json(value).token if value else case.person)
        for case, value in zip(cases, known, strict=True)
    ]
