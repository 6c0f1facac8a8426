"""What outlasts a closed case: a wordless line of the student's own, and a nameless count for reports."""

from typing import Annotated

from pydantic import BaseModel, Field

from owl_core import clock
from owl_core.clock import DAY, HOUR
from owl_core.contracts.events import FollowUpDue, Origin, new_id
from owl_core.contracts.levels import Kind, Urgency
from owl_core.contracts.records import Key, Record, personal_key
from owl_core.store import Store, Transaction
from owl_safety import audit
from owl_safety.cases.case import Case, CaseOutcome, Guardian
from owl_safety.cases.events import FollowedUp, NoSuchCase, Remind
from owl_safety.cases.migration import usual_urgency
from owl_safety.settings import SafetySettings

COUNTS = "owl:safety:case-counts"
COUNTED_SECONDS = 730 * DAY
MAX_COUNTS = 10_000
FOLLOW_UPS = "owl:safety:follow-ups"
MAX_PAST = 50
OVERDUE_SECONDS = 30 * DAY
"""How long a case is remembered past the date of a follow-up that nobody has made."""

_Urgency = Annotated[
    Urgency, Field(default_factory=lambda facts: usual_urgency(facts.get("kind", Kind.NONE)))
]
"""Older records have none, and take their kind's usual one."""


class PastCase(BaseModel):
    number: str
    opened: float
    closed: float
    kind: Kind
    urgency: _Urgency
    outcomes: list[CaseOutcome]
    guardian: Guardian | None = None
    remind_at: float = 0
    by: str = ""
    """Whom to remind."""
    followed_up_at: float = 0
    kept_until: float


class History(Record):
    account: str
    token: str = Field(default_factory=new_id)
    """Tells one student's counts from another's. Once this record is gone, it leads to nobody."""
    cases: list[PastCase] = Field(default_factory=list)

    def find(self, number: str) -> PastCase | None:
        return next((past for past in self.cases if past.number == number), None)


class Count(BaseModel):
    id: str = Field(default_factory=new_id)
    student: str
    opened: float
    """To the hour."""
    kind: Kind
    urgency: _Urgency
    closed: bool
    outcomes: list[CaseOutcome]
    acknowledge_seconds: int | None
    first_word_seconds: int | None
    reached_seconds: int | None = None
    rings: int = 0
    pages: int = 0

    @classmethod
    def of(cls, case: Case, student: str) -> "Count":
        taken, spoke, reached = (
            round(at - case.paged_at) if 0 < case.paged_at <= at else None
            for at in (case.taken_at, case.first_word_at, case.first_reached_at)
        )
        return cls(
            student=student,
            opened=case.opened // HOUR * HOUR,
            kind=case.kind,
            urgency=case.urgency,
            closed=case.state == "closed",
            outcomes=case.outcomes,
            acknowledge_seconds=taken,
            first_word_seconds=spoke,
            reached_seconds=reached,
            rings=case.rings,
            pages=case.pages,
        )


def key(person: str, ttl: float = DAY) -> Key[History]:
    return personal_key(person, "case-history", History, ttl)


async def read(store: Store, person: str, now: float) -> list[PastCase]:
    """Newest first."""
    history = await store.read(key(person))
    return [past for past in reversed(history.cases if history else []) if now < past.kept_until]


def count(tx: Transaction, case: Case, student: str) -> str:
    """Returns the count, by which `withdraw` finds it. With no `student` it is nobody's."""
    counted = Count.of(case, student or new_id()).model_dump_json()
    tx.command("ZADD", COUNTS, case.opened // HOUR * HOUR, counted)
    tx.command("ZREMRANGEBYSCORE", COUNTS, "-inf", case.updated - COUNTED_SECONDS)
    tx.command("ZREMRANGEBYRANK", COUNTS, 0, -MAX_COUNTS - 1)
    tx.expire(COUNTS, COUNTED_SECONDS)
    return counted


async def keep(tx: Transaction, settings: SafetySettings, case: Case) -> str:
    """Adds a closed case to its student's history, or brings it up to date. Returns the student's token."""
    history = await tx.load(key(case.person)) or History(account=case.account)
    if (past := history.find(case.number)) is None:
        facts = case.model_dump(include={"number", "opened", "kind", "urgency"})
        history.cases.append(past := PastCase(**facts, closed=0, outcomes=[], kept_until=0))
    just_closed = past.closed != case.updated
    past.closed, past.outcomes, past.guardian = case.updated, case.outcomes, case.guardian
    past.kept_until = max(past.kept_until, case.updated + settings.case_history_days * DAY)
    past.followed_up_at = max((each.at for each in case.log if each.what == "followed_up"), default=0)
    if just_closed or past.remind_at != case.remind_at:
        asker = next((each.by for each in reversed(case.log) if each.remind_at), "")
        _remind(tx, case.person, past, case.remind_at, asker)
    _put(tx, case.person, history)
    return history.token


async def follow_up(tx: Transaction, person: str, number: str, event: Remind | FollowedUp) -> None:
    """For a case of which only this line is left. Raises NoSuchCase."""
    history = await tx.load(key(person))
    if not (history and (past := history.find(number))):
        raise NoSuchCase(number)
    if isinstance(event, Remind):
        _remind(tx, person, past, event.at, event.by)
        audit.record(tx, event.by, "case.remind", number)
    else:
        past.followed_up_at = clock.now()
        _remind(tx, person, past, 0, past.by)
        audit.record(tx, event.by, "case.follow_up", number)
    _put(tx, person, history)


async def withdraw(tx: Transaction, case: Case, counted: str) -> None:
    """For a case that is opened again. Its log keeps the follow-up's date, for when it is next closed."""
    tx.command("ZREM", COUNTS, counted)
    if (history := await tx.load(key(case.person))) and (past := history.find(case.number)):
        _remind(tx, case.person, past, 0, "")
        history.cases.remove(past)
        _put(tx, case.person, history)


def _remind(tx: Transaction, person: str, past: PastCase, at: float, by: str) -> None:
    """At 0, no more."""
    past.remind_at, past.by = at, by
    member, timer = f"{person}.{past.number}", f"follow-up:{past.number}"
    if at:
        past.kept_until = max(past.kept_until, at + OVERDUE_SECONDS)
        tx.command("ZADD", FOLLOW_UPS, at, member)
        tx.expire(FOLLOW_UPS, COUNTED_SECONDS)
        tx.schedule(timer, at, FollowUpDue(cause=Origin(person=person), case=past.number))
    else:
        tx.command("ZREM", FOLLOW_UPS, member)
        tx.cancel(timer)


def _put(tx: Transaction, person: str, history: History) -> None:
    now = clock.now()
    history.cases = [past for past in history.cases if now < past.kept_until][-MAX_PAST:]
    if history.cases:
        tx.put(key(person, max(past.kept_until for past in history.cases) - now), history)
    else:
        tx.delete(key(person))


async def find(store: Store, person: str, number: str) -> tuple[str, PastCase] | None:
    """With the student's account."""
    history = await store.read(key(person))
    return (history.account, past) if history and (past := history.find(number)) else None


async def follow_ups(store: Store, now: float) -> list[tuple[str, PastCase]]:
    """Those that are due, each with its student's account."""
    members = [str(member).split(".") for member in await store.redis.zrangebyscore(FOLLOW_UPS, 0, now)]
    found = [await find(store, person, number) for person, number in members]
    # A restore can list a follow-up again that has been made since.
    return [each for each in found if each and each[1].remind_at]


async def counts(store: Store, start: float, end: float) -> list[Count]:
    return [
        Count.model_validate_json(str(each))
        for each in await store.redis.zrangebyscore(COUNTS, start, f"({end}")
    ]
