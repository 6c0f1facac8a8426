"""Messages kept a week for a person to review: close calls, cleared doubts and the detector's misses."""

import json
import math
from dataclasses import dataclass
from typing import Literal

from owl_core.clock import DAY
from owl_core.contracts.events import Origin
from owl_core.contracts.levels import Kind
from owl_core.contracts.records import Key, Record, personal_key
from owl_core.store import Store, Transaction
from owl_core.store.transaction import written_between
from owl_safety import audit
from owl_safety.effects import Plan

INDEX = "owl:safety:near-misses"
MARKS = "owl:safety:marks"
KEPT_SECONDS = 7 * DAY
MARKED_SECONDS = 365 * DAY
MAX_LISTED = 1000
MAX_MARKS = 5000
MAX_KEPT_CHARS = 1000

Why = Literal["close", "cleared", "second_opinion", "picture"]


class NearMiss(Record):
    id: str
    """The person's id and the message's, joined by a dot."""
    at: float
    why: Why
    kind: Kind
    text: str
    account: str = ""
    """Format 1 began without it."""
    channel: str = ""
    group: str = ""

    @property
    def cause(self) -> Origin:
        return Origin(channel=self.channel, person=self.id.partition(".")[0], group=self.group)


class ReviewMark(Record):
    """A counsellor's verdict on a near miss. It is still the student's, and their erasure takes it."""

    text: str
    alert: bool


class NoSuchMiss(LookupError):
    pass


@dataclass(frozen=True)
class KeepForReview:
    why: Why
    kind: Kind
    text: str

    async def apply(self, plan: Plan) -> None:
        if plan.at.cause.capabilities.has_students:
            keep(plan.tx, plan.at.account, self.why, self.kind, self.text)


def _key(near_miss_id: str) -> Key[NearMiss]:
    person, _, message = near_miss_id.partition(".")
    return personal_key(person, f"near-miss:{message}", NearMiss, KEPT_SECONDS, dated=True)


def _mark_key(near_miss_id: str) -> Key[ReviewMark]:
    person, _, message = near_miss_id.partition(".")
    return personal_key(person, f"mark:{message}", ReviewMark, MARKED_SECONDS)


def keep(tx: Transaction, account: str, why: Why, kind: Kind, text: str) -> None:
    cause = tx.cause
    miss = NearMiss(
        id=f"{cause.person}.{cause.id}",
        at=cause.at,
        why=why,
        kind=kind,
        text=text[:MAX_KEPT_CHARS],
        account=account,
        channel=cause.channel,
        group=cause.group,
    )
    tx.put(_key(miss.id), miss)
    _list(tx, INDEX, miss, KEPT_SECONDS, MAX_LISTED)


async def drop_later(tx: Transaction) -> None:
    """For an erasure that runs late. What was kept of a later message may hold the lines before it."""
    cause = tx.cause
    for message in await written_between(
        tx.store, _key(f"{cause.person}.{cause.id}"), cause, cause.at, math.inf
    ):
        tx.delete(_key(f"{cause.person}.{message}"))


def _list(tx: Transaction, index: str, miss: NearMiss, seconds: float, most: int) -> None:
    tx.command("ZADD", index, miss.at, miss.id)
    tx.command("ZREMRANGEBYSCORE", index, "-inf", miss.at - seconds)
    tx.command("ZREMRANGEBYRANK", index, 0, -most - 1)
    tx.expire(index, seconds)


async def review(tx: Transaction, by: str) -> list[NearMiss]:
    """Newest first. These are students' words, so the view is audited."""
    keys = tuple(_key(str(member)) for member in await tx.store.redis.zrevrange(INDEX, 0, -1))
    await tx.fetch(peek=keys)
    audit.record(tx, by, "case.near_misses")
    return [miss for key in keys if (miss := tx.get(key))]


async def load(tx: Transaction, near_miss_id: str) -> NearMiss:
    if (miss := await tx.load(_key(near_miss_id))) is None:
        raise NoSuchMiss(near_miss_id)
    return miss


def dismiss(tx: Transaction, near_miss_id: str) -> None:
    tx.delete(_key(near_miss_id))
    tx.command("ZREM", INDEX, near_miss_id)


def mark(tx: Transaction, by: str, miss: NearMiss, *, alert: bool) -> None:
    dismiss(tx, miss.id)
    tx.put(_mark_key(miss.id), ReviewMark(text=miss.text, alert=alert))
    _list(tx, MARKS, miss, MARKED_SECONDS, MAX_MARKS)
    audit.record(tx, by, "case.mark", detail="miss" if alert else "harmless")


async def count_marks(store: Store) -> int:
    return await store.redis.zcard(MARKS)


async def export_marks(tx: Transaction, by: str) -> str:
    """As JSON lines for `owl safety eval`, without who wrote them."""
    keys = tuple(_mark_key(str(member)) for member in await tx.store.redis.zrange(MARKS, 0, -1))
    await tx.fetch(peek=keys)
    audit.record(tx, by, "case.marks")
    rows = ({"text": mark.text, "alert": mark.alert} for key in keys if (mark := tx.get(key)))
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
