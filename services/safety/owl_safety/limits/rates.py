"""Sliding windows, checked and counted in one atomic step."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from owl_core.store import Store

# A message that is already in a window keeps its place, so a redelivery is not counted twice.
# With a `latest` time, the last window is a queue: a message takes the first place that keeps its limit.
# Those who wait are spread evenly, so that they do not all reach the model and the channel at once.
_TAKE = """
local id, now, latest = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local place = now
local function nth_newest(key, n) return tonumber(redis.call('ZRANGE', key, -n, -n, 'WITHSCORES')[2]) end
for i, key in ipairs(KEYS) do
  local limit, seconds = tonumber(ARGV[2 * i + 2]), tonumber(ARGV[2 * i + 3])
  local queue = latest > 0 and i == #KEYS
  redis.call('ZREMRANGEBYSCORE', key, '-inf', now - seconds)
  local own, full = tonumber(redis.call('ZSCORE', key, id)), redis.call('ZCARD', key) >= limit
  if own then
    if queue then place = own end
  elseif queue then
    local newest = nth_newest(key, 1) or 0
    if newest > now then place = newest + seconds / limit end
    if full then place = math.max(place, nth_newest(key, limit) + seconds) end
    if place > math.max(now, latest) then return {i, '0'} end
  elseif full then
    return {i, '0'}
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


class Rates:
    def __init__(self, store: Store) -> None:
        self._take = store.redis.register_script(_TAKE)

    async def take(self, message_id: str, windows: Sequence[Window]) -> Window | None:
        """Counts the message in every window, or in none and returns the first that is full."""
        return (await self._count(message_id, windows, 0))[0]

    async def queue(
        self, message_id: str, windows: Sequence[Window], queue: Window, latest: float
    ) -> tuple[Window | None, float]:
        """As `take`, but the message may wait in `queue` until `latest`. Adds its time, 0 for now."""
        return await self._count(message_id, [*windows, queue], latest if queue.limit else 0)

    async def _count(
        self, message_id: str, windows: Sequence[Window], latest: float
    ) -> tuple[Window | None, float]:
        windows = [window for window in windows if window.limit]
        if not windows:
            return None, 0
        keys = [f"owl:safety:rate:{window.name}:{window.scope}" for window in windows]
        sizes = [size for window in windows for size in (window.limit, int(window.seconds))]
        full, place = await self._take(keys=keys, args=[message_id, time.time(), latest, *sizes])
        return windows[full - 1] if full else None, float(place)
