"""Sliding windows, checked and counted in one atomic step."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from owl_core.store import Store

# A message that is already in a window keeps its place, so a redelivery is not counted twice.
_TAKE = """
local id, now = ARGV[1], tonumber(ARGV[2])
for i, key in ipairs(KEYS) do
  redis.call('ZREMRANGEBYSCORE', key, '-inf', now - tonumber(ARGV[2 * i + 2]))
  if not redis.call('ZSCORE', key, id) and redis.call('ZCARD', key) >= tonumber(ARGV[2 * i + 1]) then
    return i
  end
end
for i, key in ipairs(KEYS) do
  redis.call('ZADD', key, 'NX', ARGV[2], id)
  redis.call('EXPIRE', key, ARGV[2 * i + 2])
end
return 0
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
        windows = [window for window in windows if window.limit]
        if not windows:
            return None
        keys = [f"owl:safety:rate:{window.name}:{window.scope}" for window in windows]
        sizes = [size for window in windows for size in (window.limit, int(window.seconds))]
        full: int = await self._take(keys=keys, args=[message_id, time.time(), *sizes])
        return windows[full - 1] if full else None
