"""Cases in Redis."""

import secrets

from owl_core.clock import DAY
from owl_core.contracts.events import Origin
from owl_core.contracts.records import Key, Record, personal_key
from owl_core.store import Store, Transaction
from owl_safety.policy.case import Case, CaseFile

OPEN = "owl:safety:cases"
"""Case number to person."""
CLOSED = "owl:safety:cases:closed"
CLOSED_SECONDS = 30 * DAY
MAX_CLOSED_LISTED = 200
MAX_TRIGGERS = 10
MAX_NOTES = 100


class ClosedCase(Record):
    case: Case
    file: CaseFile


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
    while await store.redis.hexists(OPEN, number := str(100_000 + secrets.randbelow(900_000))):
        pass
    return number


async def load_open(tx: Transaction, number: str) -> tuple[Case, CaseFile]:
    person = str(await tx.store.redis.hget(OPEN, number) or "")
    await tx.fetch(case_key(person), file_key(person))
    case = tx.get(case_key(person))
    if case is None or case.number != number:
        raise NoSuchCase(number)
    return case, tx.get(file_key(person)) or CaseFile()


def save(tx: Transaction, case: Case, file: CaseFile | None = None) -> None:
    tx.put(case_key(case.person), case)
    tx.command("HSET", OPEN, case.number, case.person)
    if file is not None:
        # The first trigger says why the case exists, so it stays when later ones push others out.
        file.triggers = file.triggers[:1] + file.triggers[1:][-(MAX_TRIGGERS - 1) :]
        file.notes = file.notes[-MAX_NOTES:]
        tx.put(file_key(case.person), file)


async def open_cases(store: Store) -> list[Case]:
    """Those that need a person most come first."""
    keys = [case_key(str(person)) for person in set(await store.redis.hvals(OPEN))]
    tx = Transaction(store, Origin())
    await tx.fetch(*keys)
    cases = [case for key in keys if (case := tx.get(key))]
    return sorted(cases, key=lambda c: (c.state == "open", c.kind.urgency, c.asked, -c.opened), reverse=True)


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
