"""Sliding windows, checked and counted in one atomic step."""

from collections.abc import Sequence
from typing import NamedTuple

from owl_core import clock
from owl_core.store.transaction import Store

# A message that is already in a window keeps its place, so a redelivery is not counted twice.
# A queue is a window in which a message takes the first place that keeps the limit, up to a `latest` time.
# Those who wait are spread evenly, so that they do not all reach the model and the channel at once.
# Each queue holds the message at its own place, or one person's wait would hold up everyone behind them.
# Its first write only removes, so it runs in a full Redis too.
_TAKE = """
local id, now, latest = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local places, last = {}, now
local function nth_newest(key, n) return tonumber(redis.call('ZRANGE', key, -n, -n, 'WITHSCORES')[2]) end
for i, key in ipairs(KEYS) do
  local limit, seconds, queue = tonumber(ARGV[3 * i + 1]), tonumber(ARGV[3 * i + 2]), ARGV[3 * i + 3] == '1'
  local place = now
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
  places[i], last = place, math.max(last, place)
end
local longest = 0
for i, key in ipairs(KEYS) do
  redis.call('ZADD', key, 'NX', places[i], id)
  redis.call('EXPIRE', key, math.ceil(nth_newest(key, 1) - now + ARGV[3 * i + 2]))
  if last > now and places[i] == last then longest = i end
end
return {-longest, tostring(last > now and last or 0)}
"""
_GIVE_BACK = "for _, key in ipairs(KEYS) do redis.call('ZREM', key, ARGV[1]) end"


class Window(NamedTuple):
    name: str
    scope: str
    limit: int
    """0 is unlimited."""
    seconds: float
    queue: bool = False
    """When it is full, a use waits for a place."""


class Grant(NamedTuple):
    full: Window | None = None
    """The window that refused."""
    at: float = 0
    """When there will be room, or the place in the queue. 0 is now."""
    waits_in: Window | None = None
    """The queue with the longest wait."""


class RateLimiter:
    def __init__(self, store: Store, prefix: str) -> None:
        self._store, self._prefix = store, prefix

    async def take(self, use: str, windows: Sequence[Window], wait_until: float = 0) -> Grant:
        """Counts the use in every window or in none. A queue refuses a place later than `wait_until`."""
        if not (windows := [window for window in windows if window.limit]):
            return Grant()
        sizes = [size for each in windows for size in (each.limit, int(each.seconds), int(each.queue))]
        keys = [self._key(window) for window in windows]
        which, at = await self._store.run_script(
            _TAKE, len(keys), *keys, use, clock.now(), wait_until, *sizes
        )
        window = windows[abs(which) - 1] if which else None
        return Grant(window, float(at)) if which > 0 else Grant(None, float(at), window)

    async def give_back(self, use: str, windows: Sequence[Window]) -> None:
        await self._store.run_script(_GIVE_BACK, len(windows), *map(self._key, windows), use)

    def _key(self, window: Window) -> str:
        return self._prefix + ":".join(filter(None, (window.name, window.scope)))
