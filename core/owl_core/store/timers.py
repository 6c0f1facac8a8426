"""Delayed events. They wait in Redis, so they survive a restart and any live process fires them."""

import asyncio
import contextlib
import time

from redis.asyncio import Redis

from owl_core.store.connection import is_outage

TIMERS = "owl:timers"
TIMER_EVENTS = "owl:timers:events"
POLL_SECONDS = 0.5

_FIRE = """
for _, name in ipairs(redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', ARGV[1], 'LIMIT', 0, 100)) do
  redis.call('ZREM', KEYS[1], name)
  local stream, kind, event = string.match(redis.call('HGET', KEYS[2], name) or '', '^(%S+) (%S+) (.*)$')
  redis.call('HDEL', KEYS[2], name)
  if stream then redis.call('XADD', stream, '*', 'type', kind, 'event', event) end
end
return redis.call('ZRANGE', KEYS[1], 0, 0, 'WITHSCORES')[2]
"""


class TimerPump:
    def __init__(self, redis: Redis) -> None:
        self._fire = redis.register_script(_FIRE)
        self._next = 0.0
        self._changed = asyncio.Event()

    def expect(self, due: float) -> None:
        """A timer set by this process fires on time; another's is noticed at the next poll."""
        if due < self._next:
            self._changed.set()

    async def run(self) -> None:
        while True:
            self._changed.clear()
            self._next = time.time() + POLL_SECONDS
            try:
                earliest = await self._fire(keys=[TIMERS, TIMER_EVENTS], args=[time.time()])
                self._next = min(self._next, float(earliest or "inf"))
            except Exception as error:
                if not is_outage(error):
                    raise
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(max(0.002, self._next - time.time())):
                    await self._changed.wait()
