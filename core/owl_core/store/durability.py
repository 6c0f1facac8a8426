"""Has Redis put a commit on its disk before anyone hears of it.

Redis syncs its file once a second. With `appendfsync always` it syncs before it answers any client, but every
chat then waits for the disk, and Redis exits when the disk is full. So that policy holds only while a durable
commit is under way. WAITAOF would not do: Redis 7.0 lacks it, and others see the commit before it ends.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from redis.asyncio import Redis
from redis.exceptions import RedisError, ResponseError

POLICY, ALWAYS = "appendfsync", "always"


class Durability:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._changing = asyncio.Lock()
        self._commits = 0
        self._usual = ""
        """The policy to go back to, while it is changed."""

    @contextlib.asynccontextmanager
    async def every_write_synced(self) -> AsyncIterator[None]:
        self._commits += 1
        try:
            async with self._changing:
                if not self._usual:
                    await self._begin()
            yield
        finally:
            self._commits -= 1
            async with self._changing:
                if self._usual and not self._commits:
                    usual, self._usual = self._usual, ""
                    with contextlib.suppress(RedisError):  # A Redis that has restarted has its own again.
                        await self._redis.config_set(POLICY, usual)

    async def _begin(self) -> None:
        with contextlib.suppress(ResponseError):  # A managed Redis may forbid these. The commit goes ahead.
            async with self._redis.pipeline(transaction=False) as pipe:
                pipe.config_get(POLICY)
                pipe.info("persistence")
                config, state = await pipe.execute()
            writing = state.get("aof_enabled") and state.get("aof_last_write_status") == "ok"
            if writing and config.get(POLICY, ALWAYS) != ALWAYS:
                await self._redis.config_set(POLICY, ALWAYS)
                self._usual = config[POLICY]
