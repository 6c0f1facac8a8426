"""The pages that are open, and waiting for a visitor's next message."""

import asyncio
import contextlib
from collections.abc import Iterator

from cachetools import TTLCache

MAX_WAITING = 1024
MAX_WAITING_PER_CLIENT = 8
MAX_REMEMBERED = 10_000
GONE_SECONDS = 10.0
"""A page that was not seen for so long is taken to be closed."""


class Readers:
    def __init__(self) -> None:
        self._waiting: dict[str, set[asyncio.Event]] = {}
        self._seen: TTLCache[str, bool] = TTLCache(MAX_REMEMBERED, GONE_SECONDS)

    def saw(self, person: str) -> None:
        self._seen[person] = True

    def is_open(self, person: str) -> bool:
        return person in self._seen

    def has_room(self, person: str) -> bool:
        in_all = sum(map(len, self._waiting.values()))
        return in_all < MAX_WAITING and len(self._waiting.get(person, ())) < MAX_WAITING_PER_CLIENT

    @contextlib.contextmanager
    def changes(self, person: str) -> Iterator[asyncio.Event]:
        self._waiting.setdefault(person, set()).add(changed := asyncio.Event())
        try:
            yield changed
        finally:
            self._waiting[person].remove(changed)
            if not self._waiting[person]:
                del self._waiting[person]

    def wake(self, person: str) -> None:
        for changed in self._waiting.get(person, ()):
            changed.set()


async def until_set(event: asyncio.Event, seconds: float) -> None:
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)
