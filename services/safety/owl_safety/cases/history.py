"""What outlasts a closed case: a wordless line of the student's own, and a nameless count for reports."""

from pydantic import BaseModel, Field

from owl_core.clock import DAY, HOUR
from owl_core.contracts.events import FollowUpDue, Origin, new_id
from owl_core.contracts.levels import Kind
from owl_core.contracts.records import Key, Record, personal_key
from owl_core.store import Store, Transaction
from owl_safety.policy.case import Case, CaseOutcome
from owl_safety.settings import SafetySettings

COUNTS = "owl:safety:case-counts"
COUNTED_SECONDS = 730 * DAY
MAX_COUNTS = 10_000
FOLLOW_UPS = "owl:safety:follow-ups"
MAX_PAST = 50


class PastCase(BaseModel):
    number: str
    opened: float
    closed: float
    kind: Kind
    outcomes: list[CaseOutcome]
    remind_at: float = 0
    by: str = ""
    """Whom to remind."""
    kept_until: float


class History(Record):
    account: str
    token: str = Field(default_factory=new_id)
    """Tells one student's counts from another's. Once this record is gone, it leads to nobody."""
    cases: list[PastCase] = Field(default_factory=list)


class Count(BaseModel):
    id: str = Field(default_factory=new_id)
    student: str
    opened: float
    """To the hour."""
    kind: Kind
    closed: bool
    outcomes: list[CaseOutcome]
    acknowledge_seconds: int | None
    first_word_seconds: int | None

    @classmethod
    def of(cls, case: Case, student: str) -> "Count":
        taken, spoke = (
            round(at - case.paged_at) if 0 < case.paged_at <= at else None
            for at in (case.taken_at, case.first_word_at)
        )
        return cls(
            student=student,
            opened=case.opened // HOUR * HOUR,
            kind=case.kind,
            closed=case.state == "closed",
            outcomes=case.outcomes,
            acknowledge_seconds=taken,
            first_word_seconds=spoke,
        )


def key(person: str, ttl: float = DAY) -> Key[History]:
    return personal_key(person, "case-history", History, ttl)


async def read(store: Store, person: str, now: float) -> list[PastCase]:
    """Newest first."""
    history = await store.read(key(person))
    return [past for past in reversed(history.cases if history else []) if now < past.kept_until]


async def add(tx: Transaction, settings: SafetySettings, case: Case, *, forgotten: bool) -> str:
    """Returns the count, by which `withdraw` finds it."""
    history, now = await tx.load(key(case.person)) or History(account=case.account), case.updated
    counted = Count.of(case, history.token).model_dump_json()
    tx.command("ZADD", COUNTS, case.opened // HOUR * HOUR, counted)
    tx.command("ZREMRANGEBYSCORE", COUNTS, "-inf", now - COUNTED_SECONDS)
    tx.command("ZREMRANGEBYRANK", COUNTS, 0, -MAX_COUNTS - 1)
    tx.expire(COUNTS, COUNTED_SECONDS)
    if forgotten:
        return counted
    until = max(now + settings.case_history_days * DAY, case.remind_at and case.remind_at + 30 * DAY)
    facts = case.model_dump(include={"number", "opened", "kind", "outcomes", "remind_at"})
    history.cases.append(PastCase(**facts, closed=now, by=case.handler, kept_until=until))
    _put(tx, case.person, history, now)
    if case.remind_at:
        tx.command("ZADD", FOLLOW_UPS, case.remind_at, f"{case.person}.{case.number}")
        tx.expire(FOLLOW_UPS, COUNTED_SECONDS)
        due = FollowUpDue(cause=Origin(person=case.person), case=case.number)
        tx.schedule(f"follow-up:{case.number}", case.remind_at, due)
    return counted


async def withdraw(tx: Transaction, case: Case, counted: str, now: float) -> None:
    """For a case that is opened again."""
    tx.command("ZREM", COUNTS, counted)
    end_follow_up(tx, case.person, case.number)
    if history := await tx.load(key(case.person)):
        history.cases = [past for past in history.cases if past.number != case.number]
        _put(tx, case.person, history, now)


def _put(tx: Transaction, person: str, history: History, now: float) -> None:
    history.cases = [past for past in history.cases if now < past.kept_until][-MAX_PAST:]
    if history.cases:
        tx.put(key(person, max(past.kept_until for past in history.cases) - now), history)
    else:
        tx.delete(key(person))


def end_follow_up(tx: Transaction, person: str, number: str) -> None:
    tx.command("ZREM", FOLLOW_UPS, f"{person}.{number}")
    tx.cancel(f"follow-up:{number}")


async def find(store: Store, person: str, number: str) -> tuple[str, PastCase] | None:
    """With the student's account."""
    history = await store.read(key(person))
    return (
        next(((history.account, past) for past in history.cases if past.number == number), None)
        if history
        else None
    )


async def follow_ups(store: Store, now: float) -> list[tuple[str, str, PastCase]]:
    """Those that are due, each with its person and account."""
    members = [str(member).split(".") for member in await store.redis.zrangebyscore(FOLLOW_UPS, 0, now)]
    return [(person, *found) for person, number in members if (found := await find(store, person, number))]


async def counts(store: Store, start: float, end: float) -> list[Count]:
    return [
        Count.model_validate_json(str(each))
        for each in await store.redis.zrangebyscore(COUNTS, start, f"({end}")
    ]
