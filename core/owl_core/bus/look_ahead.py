"""Lets what cannot wait, such as a crisis, pass a backlog in its own stream."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Any

from owl_core.bus.entries import Entry, EventEntry
from owl_core.contracts.events import Event
from owl_core.store import Store

PAGE = 100

Pressing = Callable[[Sequence[Event]], Awaitable[set[str]]]
"""Given events that are still queued, returns the people who should not wait."""


class LookAhead:
    def __init__(
        self, store: Store, key: str, pressing: Pressing, parse: Callable[[Any], list[Entry]]
    ) -> None:
        self._redis, self._key, self._pressing, self._parse = store.redis, key, pressing, parse
        self._looked = "0-0"

    async def pressing_entries(self) -> AsyncIterator[list[str]]:
        """Reads each queued entry once. A person's earlier entries come too, so that their order holds."""
        if await self._redis.xlen(self._key) <= PAGE:
            return  # So short a queue is through in a second or two, and reading it twice would only slow it.
        (group,) = await self._redis.xinfo_groups(self._key)
        delivered = group["last-delivered-id"]
        async for page in self._pages(max(delivered, self._looked, key=_place), "+"):
            if people := await self._pressing([each.event for each in page if isinstance(each, EventEntry)]):
                yield [
                    entry.id
                    async for earlier in self._pages(delivered, page[-1].id)
                    for entry in earlier
                    if entry.person in people
                ]
            self._looked = page[-1].id

    async def _pages(self, after: str, until: str) -> AsyncIterator[list[Entry]]:
        while True:
            if page := self._parse(await self._redis.xrange(self._key, f"({after}", until, PAGE)):
                yield page
            if len(page) < PAGE:
                return
            after = page[-1].id


def _place(entry_id: str) -> list[int]:
    return [int(part) for part in entry_id.split("-")]
