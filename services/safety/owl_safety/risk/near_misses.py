"""Messages kept a week for a person to review: close calls, and what the local detector missed."""

from owl_core.clock import DAY
from owl_core.contracts.levels import Kind
from owl_core.contracts.records import Key, Record, personal_key
from owl_core.store import Transaction
from owl_safety import audit
from owl_safety.policy.effects import Why

INDEX = "owl:safety:near-misses"
KEPT_SECONDS = 7 * DAY
MAX_LISTED = 1000
MAX_KEPT_CHARS = 1000


class NearMiss(Record):
    id: str
    """The person's id and the message's, joined by a dot."""
    at: float
    why: Why
    kind: Kind
    text: str


def _key(near_miss_id: str) -> Key[NearMiss]:
    person, _, message = near_miss_id.partition(".")
    return personal_key(person, f"near-miss:{message}", NearMiss, KEPT_SECONDS, dated=True)


def keep(tx: Transaction, why: Why, kind: Kind, text: str) -> None:
    cause = tx.cause
    miss = NearMiss(
        id=f"{cause.person}.{cause.id}", at=cause.at, why=why, kind=kind, text=text[:MAX_KEPT_CHARS]
    )
    tx.put(_key(miss.id), miss)
    tx.command("ZADD", INDEX, miss.at, miss.id)
    tx.command("ZREMRANGEBYSCORE", INDEX, "-inf", miss.at - KEPT_SECONDS)
    tx.command("ZREMRANGEBYRANK", INDEX, 0, -MAX_LISTED - 1)
    tx.expire(INDEX, KEPT_SECONDS)


async def review(tx: Transaction, by: str) -> list[NearMiss]:
    """Newest first. These are students' words, so the view is audited."""
    keys = tuple(_key(str(member)) for member in await tx.store.redis.zrevrange(INDEX, 0, -1))
    await tx.fetch(peek=keys)
    audit.record(tx, by, "case.near_misses")
    return [miss for key in keys if (miss := tx.get(key))]


def dismiss(tx: Transaction, near_miss_id: str) -> None:
    tx.delete(_key(near_miss_id))
    tx.command("ZREM", INDEX, near_miss_id)
