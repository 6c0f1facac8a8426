"""How full Redis is, and what gives way at each stage so that a crisis always has room."""

import contextlib
import time
from dataclasses import dataclass

from redis.asyncio import Redis
from redis.exceptions import ResponseError

HISTORY_GIVES_WAY = 0.8
CHAT_STOPS = 0.95
RESERVE_SHARE = 0.1
LEAST_RESERVE_BYTES = 8 * 2**20
REFRESH_SECONDS = 1.0


@dataclass(frozen=True)
class MemoryUse:
    used: int = 0
    limit: int = 0
    """0 when Redis has none, or will not say."""

    @property
    def ratio(self) -> float:
        return self.used / self.limit if self.limit else 0

    @property
    def reserve_left(self) -> bool:
        """Past its limit Redis still takes our scripts. Messages may use that, to be screened."""
        return self.used < self.limit + max(RESERVE_SHARE * self.limit, LEAST_RESERVE_BYTES)


async def memory_use(redis: Redis) -> MemoryUse:
    with contextlib.suppress(ResponseError):  # A managed Redis may withhold INFO.
        info = await redis.info("memory")
        used = info.get("used_memory", 0) - info.get("mem_not_counted_for_evict", 0)
        return MemoryUse(used, info.get("maxmemory", 0))
    return MemoryUse()


class MemoryGauge:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._use = MemoryUse()
        self._read_at = -REFRESH_SECONDS

    async def current(self) -> MemoryUse:
        """At most a second old."""
        if time.monotonic() - self._read_at >= REFRESH_SECONDS:
            self._read_at = time.monotonic()
            self._use = await memory_use(self._redis)
        return self._use
