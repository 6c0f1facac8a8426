"""A clock that a test moves, for services that run in its own process. Redis's expiry moves with it."""

import contextlib
import time
from datetime import timedelta

import time_machine
from redis.asyncio import Redis

from owl_core.clock import DAY, beijing_time
from owl_core.store.timers import TIMERS
from tests.support.waiting import eventually

_AGE = """
for _, key in ipairs(redis.call('KEYS', '*')) do
  local left = redis.call('PTTL', key)
  if left > 0 then redis.call('PEXPIRE', key, left - ARGV[1]) end
end
"""
_WORK = """
local work = redis.call('ZCOUNT', KEYS[1], '-inf', ARGV[1])
for _, key in ipairs(redis.call('KEYS', 'owl:stream:*')) do
  if not string.find(key, 'usage') and not string.find(key, 'erasures') and not string.find(key, 'dead') then
    work = work + redis.call('XLEN', key)
  end
end
return work
"""


def next_time(hour, minute=0):
    """The next moment at which a clock in Beijing shows this."""
    now = beijing_time(time.time())
    then = now.replace(hour=hour, minute=minute, second=0, microsecond=0)
    return (then if then > now else then + timedelta(seconds=DAY)).timestamp()


class Clock:
    """It goes on ticking between moves. time.monotonic() is not moved, so no connection times out."""

    def __init__(self, redis, traveller):
        self._redis, self._traveller = redis, traveller

    async def jump(self, seconds):
        """As for a host that was off: whatever fell due meanwhile is simply late."""
        if seconds > 0:
            await self._redis.eval(_AGE, 0, round(seconds * 1000))
            self._traveller.shift(seconds)

    async def jump_to(self, hour, minute=0):
        await self.jump(next_time(hour, minute) - time.time())

    async def run(self, owl, seconds):
        """Lets the time pass for a running OWL, stopping at each timer until its work is done."""
        end = time.time() + seconds
        await self.settle(owl)
        while timers := await self._redis.zrangebyscore(TIMERS, "-inf", end, 0, 1, withscores=True):
            await self.jump(timers[0][1] - time.time())
            await self.settle(owl)
        await self.jump(end - time.time())

    async def run_to(self, owl, hour, minute=0):
        await self.run(owl, next_time(hour, minute) - time.time())

    async def settle(self, owl):
        """Until no timer is due and no stream holds work."""

        async def done():
            owl.store.timers.expect(0)
            return not await self._redis.eval(_WORK, 1, TIMERS, time.time())

        await eventually(done)


@contextlib.asynccontextmanager
async def moving_clock(redis_url):
    async with Redis.from_url(redis_url) as redis:
        with time_machine.travel(time.time()) as traveller:
            yield Clock(redis, traveller)
