"""需要关注: students who have been low on several days. Nobody is paged for them."""

from owl_core.clock import DAY, beijing_date
from owl_core.store import Store, Transaction
from owl_safety.policy.trend import LOW_WINDOW_DAYS, Trend, trend_key

INDEX = "owl:safety:watch"
MAX_LISTED = 500


def add(tx: Transaction, person: str, now: float) -> None:
    tx.command("ZADD", INDEX, now, f"{person}.")
    tx.command("ZREMRANGEBYSCORE", INDEX, "-inf", now - LOW_WINDOW_DAYS * DAY)
    tx.command("ZREMRANGEBYRANK", INDEX, 0, -MAX_LISTED - 1)
    tx.expire(INDEX, LOW_WINDOW_DAYS * DAY)


def drop(tx: Transaction, person: str) -> None:
    tx.command("ZREM", INDEX, f"{person}.")


async def listed(store: Store, now: float) -> dict[str, Trend]:
    """By person, the most recently low first."""
    people = [str(member).removesuffix(".") for member in await store.redis.zrevrange(INDEX, 0, -1)]
    values = await store.get_many([trend_key(person).name for person in people])
    trends = {
        person: Trend.model_validate_json(value)
        for person, value in zip(people, values, strict=True)
        if value
    }
    return {person: trend for person, trend in trends.items() if trend.needs_attention(now)}


async def remove(tx: Transaction, person: str, now: float) -> None:
    """Until they have another low day."""
    drop(tx, person)
    if trend := await tx.load(trend_key(person)):
        trend.seen_on = beijing_date(now)
        tx.put(trend_key(person), trend)
