"""How many students were turned away today, by reason."""

from dataclasses import dataclass

from owl_core.clock import DAY, beijing_date
from owl_core.store import Store
from owl_safety.effects import Plan
from owl_safety.metrics import REASONS

PREFIX = "owl:safety:turned-away:"
PERSON_CHARS = 8


@dataclass(frozen=True)
class TurnedAway:
    reason: str

    async def apply(self, plan: Plan) -> None:
        if plan.at.cause.capabilities.has_students:
            key = f"{PREFIX}{beijing_date(plan.at.now)}:{self.reason}"
            plan.tx.command("SADD", key, plan.at.cause.person[:PERSON_CHARS])
            plan.tx.expire(key, DAY)


async def today(store: Store, now: float) -> dict[str, int]:
    async with store.redis.pipeline(transaction=False) as pipe:
        for reason in REASONS:
            pipe.scard(f"{PREFIX}{beijing_date(now)}:{reason}")
        return {reason: size for reason, size in zip(REASONS, await pipe.execute(), strict=True) if size}
