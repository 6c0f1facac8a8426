"""需要关注: students who have been low on several days. Nobody is paged for them."""

from dataclasses import dataclass

from owl_core.clock import DAY, beijing_date
from owl_core.store import Store, Transaction
from owl_safety.effects import Plan
from owl_safety.student.trend import LOW_WINDOW_DAYS, Trend, trend_key

INDEX = "owl:safety:watch"
MAX_LISTED = 500


@dataclass(frozen=True)
class Watch:
    async def apply(self, plan: Plan) -> None:
        tx, now = plan.tx, plan.at.now
        tx.command("ZADD", INDEX, now, f"{plan.at.cause.person}.")
        tx.command("ZREMRANGEBYSCORE", INDEX, "-inf", now - LOW_WINDOW_DAYS * DAY)
        tx.command("ZREMRANGEBYRANK", INDEX, 0, -MAX_LISTED - 1)
        tx.expire(INDEX, LOW_WINDOW_DAYS * DAY)


@dataclass(frozen=True)
class Unwatch:
    async def apply(self, plan: Plan) -> None:
        plan.tx.command("ZREM", INDEX, f"{plan.at.cause.person}.")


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


async def remove(tx: Transaction, person: str, now: float) -> Trend | None:
    """Takes a student off the list until they have another low day, and returns what was known of them."""
    tx.command("ZREM", INDEX, f"{person}.")
    if trend := await tx.load(trend_key(person)):
        trend.seen_on = beijing_date(now)
        tx.put(trend_key(person), trend)
    return trend
