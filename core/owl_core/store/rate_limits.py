"""Sliding windows, checked and counted in one atomic step."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from owl_core.store.transaction import Store

# A message that is already in a window keeps its place, so a redelivery is not counted twice.
# With a `latest` time, the last window is a queue: a message takes the first place that keeps its limit.
# Those who wait are spread evenly, so that they do not all reach the model and the channel at once.
# Its first write only removes, so it runs in a full Redis too.
_TAKE = """
local id, now, latest = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local place = now
local function nth_newest(key, n) return tonumber(redis.call('ZRANGE', key, -n, -n, 'WITHSCORES')[2]) end
for i, key in ipairs(KEYS) do
  local limit, seconds = tonumber(ARGV[2 * i + 2]), tonumber(ARGV[2 * i + 3])
  local queue = latest > 0 and i == #KEYS
  if redis.call('TYPE', key).ok == 'string' then -- Format 1 kept some windows as plain counters.
    local count, began = redis.call('GET', key), now + redis.call('TTL', key) - seconds
    redis.call('DEL', key)
    for n = 1, tonumber(count) do redis.call('ZADD', key, began, n) end
    redis.call('EXPIRE', key, seconds)
  end
  redis.call('ZREMRANGEBYSCORE', key, '-inf', now - seconds)
  local own, full = tonumber(redis.call('ZSCORE', key, id)), redis.call('ZCARD', key) >= limit
  if own then
    if queue then place = own end
  elseif queue then
    local newest = nth_newest(key, 1) or 0
    if newest > now then place = newest + seconds / limit end
    if full then place = math.max(place, nth_newest(key, limit) + seconds) end
    if place > math.max(now, latest) then return {i, tostring(place)} end
  elseif full then
    return {i, tostring(nth_newest(key, limit) + seconds)}
  end
end
for i, key in ipairs(KEYS) do
  local at = (latest > 0 and i == #KEYS) and place or now
  redis.call('ZADD', key, 'NX', at, id)
  redis.call('EXPIRE', key, math.ceil(nth_newest(key, 1) - now + ARGV[2 * i + 3]))
end
return {0, tostring(place > now and place or 0)}
"""


class Window(NamedTuple):
    name: str
    scope: str
    limit: int
    """0 is unlimited."""
    seconds: float


class Grant(NamedTuple):
    full: Window | None = None
    """The window that refused."""
    at: float = 0
    """When there will be room, or the place in the queue. 0 is now."""


class RateLimiter:
    def __init__(self, store: Store, prefix: str) -> None:
        self._redis, self._prefix = store.redis, prefix
        self._take = store.redis.register_script(_TAKE)

    async def take(self, use: str, windows: Sequence[Window], wait_until: float = 0) -> Grant:
        """Counts the use in every window or in none. With `wait_until`, the last window is a queue."""
        latest = wait_until if windows[-1].limit else 0
        if not (windows := [window for window in windows if window.limit]):
            return Grant()
        sizes = [size for window in windows for size in (window.limit, int(window.seconds))]
        keys = [self._key(window) for window in windows]
        full, at = await self._take(keys=keys, args=[use, time.time(), latest, *sizes])
        return Grant(windows[full - 1] if full else None, float(at))

    async def give_back(self, use: str, windows: Sequence[Window]) -> None:
        for window in windows:
            await self._redis.zrem(self._key(window), use)

    def _key(self, window: Window) -> str:
        return self._prefix + ":".join(filter(None, (window.name, window.scope)))
