"""Lets what cannot wait, such as a crisis, pass a backlog in its own stream."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Any

from pydantic import ValidationError

from owl_core.contracts.events import EVENT_TYPES, Event
from owl_core.store import Store

PAGE = 100

Pressing = Callable[[Sequence[Event]], Awaitable[set[str]]]
"""Given events that are still queued, returns the people who should not wait."""


class LookAhead:
    def __init__(self, store: Store, key: str, pressing: Pressing) -> None:
        self._redis, self._key, self._pressing = store.redis, key, pressing
        self._looked = "0-0"

    async def pressing_entries(self) -> AsyncIterator[list[str]]:
        """Reads each queued entry once. A person's earlier entries come too, so that their order holds."""
        if await self._redis.xlen(self._key) <= PAGE:
            return  # So short a queue is through in a second or two, and reading it twice would only slow it.
        (group,) = await self._redis.xinfo_groups(self._key)
        delivered = group["last-delivered-id"]
        async for page in self._pages(max(delivered, self._looked, key=_place), "+"):
            if people := await self._pressing([event for _, event in page if event]):
                yield [
                    entry_id
                    async for earlier in self._pages(delivered, page[-1][0])
                    for entry_id, event in earlier
                    if event and event.cause.person in people
                ]
            self._looked = page[-1][0]

    async def _pages(self, after: str, until: str) -> AsyncIterator[list[tuple[str, Event | None]]]:
        while True:
            entries: Any = await self._redis.xrange(self._key, f"({after}", until, PAGE)
            if entries:
                yield [(entry_id, _event(fields)) for entry_id, fields in entries]
            if len(entries) < PAGE:
                return
            after = entries[-1][0]


def person_in(fields: dict[str, str]) -> str | None:
    return event.cause.person if (event := _event(fields)) else None


def _event(fields: dict[str, str]) -> Event | None:
    """None for a poison entry, which is set aside when its turn comes."""
    try:
        return EVENT_TYPES[fields["type"]].model_validate_json(fields["event"])
    except (KeyError, ValidationError):
        return None


def _place(entry_id: str) -> list[int]:
    return [int(part) for part in entry_id.split("-")]
