"""The school's list of who is who. It is the school's record, so no erasure touches it."""

from collections.abc import AsyncIterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from pydantic_core import from_json, to_json

from owl_core.clock import HOUR
from owl_core.contracts.channels import Address
from owl_core.contracts.events import Origin, new_id
from owl_core.store import Store, Transaction
from owl_core.store.redis_memory import CHAT_STOPS, memory_use
from owl_safety import audit

ROSTER = "owl:safety:roster"
"""By account."""
DRAFTS = f"{ROSTER}:draft:"
MAX_STUDENTS = 50_000
BATCH = 1000
MAX_NAME_CHARS = 100
ENTRY_OVERHEAD_BYTES = 100


class Student(NamedTuple):
    name: str
    class_name: str = ""
    teacher: str = ""
    guardian: str = ""


class BadName(ValueError):
    pass


class NoRoom(Exception):
    def __init__(self, limit: str) -> None:
        super().__init__(limit)
        self.limit = limit


async def find(store: Store, accounts: Sequence[str]) -> list[Student | None]:
    values = await store.redis.hmget(ROSTER, list(accounts)) if accounts else []
    return [Student(*from_json(value)) if value else None for value in values]


async def size(store: Store) -> int:
    return int(await store.redis.hlen(ROSTER))


async def save(store: Store, by: str, students: Mapping[str, Student], *, replace: bool) -> None:
    """All or none. It is written in batches beside the old one, so that no hotline waits behind it."""
    redis, draft = store.redis, DRAFTS + new_id()
    try:
        async for batch in _batches(store, students, replace=replace):
            use = await memory_use(redis)
            needed = sum(len(value.encode()) + ENTRY_OVERHEAD_BYTES for value in batch.values())
            if use.limit and use.used + needed > CHAT_STOPS * use.limit:
                raise NoRoom("memory")
            async with redis.pipeline() as pipe:
                pipe.hset(draft, mapping=dict(batch.items()))
                pipe.expire(draft, int(HOUR))
                pipe.hlen(draft)
                if (await pipe.execute())[-1] > MAX_STUDENTS:
                    raise NoRoom("students")
    except NoRoom:
        await redis.unlink(draft)
        raise
    tx = Transaction(store, Origin())
    tx.command("UNLINK", ROSTER)
    tx.command("RENAME", draft, ROSTER)
    tx.command("PERSIST", ROSTER)
    audit.record(tx, by, "roster.replace" if replace else "roster.import", detail=str(len(students)))
    await tx.commit()


async def _batches(
    store: Store, students: Mapping[str, Student], *, replace: bool
) -> AsyncIterator[dict[str, str]]:
    """What stays of the stored roster, and then the new students."""
    # A sheet of QQ numbers cannot list the openids that counsellors have named, so it does not replace them.
    replaced = {Address.parse(account).channel for account in students} if replace else set()
    cursor = None
    while cursor != 0:
        cursor, stored = await store.redis.hscan(ROSTER, cursor or 0, count=BATCH)
        assert isinstance(stored, dict)
        if kept := {
            str(account): str(value)
            for account, value in stored.items()
            if account not in students and not (replaced and Address.parse(str(account)).channel in replaced)
        }:
            yield kept
    left = iter(students.items())
    while batch := {account: to_json(student).decode() for account, student in islice(left, BATCH)}:
        yield batch


def name(tx: Transaction, by: str, account: str, student: Student) -> None:
    """For one account, such as an openid, that a counsellor has recognised. Raises BadName."""
    student = Student(*(" ".join(each.split()) for each in student))
    if not student.name or not all(each.isprintable() and len(each) <= MAX_NAME_CHARS for each in student):
        raise BadName(f"A name is needed, and no field may be over {MAX_NAME_CHARS} characters.")
    tx.command("HSET", ROSTER, account, to_json(student).decode())
    audit.record(tx, by, "roster.name", audit.masked(account))


async def clear(store: Store, by: str) -> None:
    tx = Transaction(store, Origin())
    tx.command("UNLINK", ROSTER)
    audit.record(tx, by, "roster.clear")
    await tx.commit()
