"""How many students were turned away today, by reason."""

from owl_core.clock import DAY, beijing_date
from owl_core.store import Store, Transaction
from owl_safety.metrics import REASONS

PREFIX = "owl:safety:turned-away:"
PERSON_CHARS = 8


def count(tx: Transaction, reason: str, now: float) -> None:
    key = f"{PREFIX}{beijing_date(now)}:{reason}"
    tx.command("SADD", key, tx.cause.person[:PERSON_CHARS])
    tx.expire(key, DAY)


async def today(store: Store, now: float) -> dict[str, int]:
    async with store.redis.pipeline(transaction=False) as pipe:
        for reason in REASONS:
            pipe.scard(f"{PREFIX}{beijing_date(now)}:{reason}")
        return {reason: size for reason, size in zip(REASONS, await pipe.execute(), strict=True) if size}
