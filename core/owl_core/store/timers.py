"""Delayed events. They wait in Redis, so they survive a restart and any live process fires them."""

import asyncio
import contextlib

from redis.asyncio import Redis

from owl_core import clock
from owl_core.store.connection import is_outage

TIMERS = "owl:timers"
TIMER_EVENTS = "owl:timers:events"
POLL_SECONDS = 0.5
RETRY_SECONDS = 5.0

# Each timer is postponed before it is published, and removed after. One whose stream refuses it is
# therefore tried again later, and holds up no other. The DEL lets the script run in a full Redis.
_FIRE = """
for _, name in ipairs(redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', ARGV[1], 'LIMIT', 0, 100)) do
  redis.call('DEL', 'owl:nothing')
  redis.call('ZADD', KEYS[1], ARGV[2], name)
  local stream, kind, event = string.match(redis.call('HGET', KEYS[2], name) or '', '^(%S+) (%S+) (.*)$')
  if not stream or type(redis.pcall('XADD', stream, '*', 'type', kind, 'event', event)) == 'string' then
    redis.call('ZREM', KEYS[1], name)
    redis.call('HDEL', KEYS[2], name)
  end
end
return redis.call('ZRANGE', KEYS[1], 0, 0, 'WITHSCORES')[2]
"""


class TimerPump:
    def __init__(self, redis: Redis) -> None:
        self._fire = redis.register_script(_FIRE)
        self._next = 0.0
        self._changed = asyncio.Event()

    def expect(self, due: float) -> None:
        """Makes a timer that this process has set fire on time. Another's is noticed at the next poll."""
        if due < self._next:
            self._next = due
            self._changed.set()

    async def run(self) -> None:
        while True:
            now = clock.now()
            self._next = now + POLL_SECONDS
            try:
                earliest = await self._fire(keys=[TIMERS, TIMER_EVENTS], args=[now, now + RETRY_SECONDS])
                self._next = min(self._next, float(earliest or "inf"))
            except Exception as error:
                if not is_outage(error):
                    raise
            await self._wait_for_next()

    async def _wait_for_next(self) -> None:
        with contextlib.suppress(TimeoutError):
            while True:
                self._changed.clear()
                async with asyncio.timeout(max(0.002, self._next - clock.now())):
                    await self._changed.wait()
