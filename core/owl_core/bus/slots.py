"""Starts a consumer's entries in order, so many at a time."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from contextvars import Context
from typing import Any

from owl_core.store.shortcut import Entry


class Slots:
    def __init__(self, size: int, serve: Callable[[str, dict[str, str]], Coroutine[Any, Any, None]]) -> None:
        self.held: set[str] = set()
        self.waiting: dict[str, dict[str, str]] = {}
        """Those of the held entries that have no slot yet."""
        self.tasks: set[asyncio.Task[None]] = set()
        self._size, self._serve = size, serve
        self._moved = asyncio.Event()

    def room(self) -> int:
        return self._size - len(self.held)

    def accept(self, entries: Iterable[Entry]) -> None:
        for entry_id, fields in entries:
            if entry_id not in self.held:
                self.held.add(entry_id)
                self.waiting[entry_id] = fields
        self._fill()

    async def take(self, entries: list[Entry], *, first: bool = False) -> None:
        """Returns once they have all started, which is what bounds prefetch."""
        self.accept(entries)
        ids = [entry_id for entry_id, _ in entries]
        if first:
            self.waiting = {each: self.waiting[each] for each in ids if each in self.waiting} | self.waiting
        try:
            while not self.waiting.keys().isdisjoint(ids):
                self._moved.clear()
                await self._moved.wait()
        finally:
            self.give_up(ids)

    def give_up(self, ids: Iterable[str]) -> None:
        """Those that have not started stay pending in Redis."""
        for entry_id in self.waiting.keys() & ids:
            del self.waiting[entry_id]
            self.held.discard(entry_id)
            self._moved.set()

    def start(self, work: Coroutine[Any, Any, None]) -> None:
        # The caller may be another message's handler, whose id must not reach this one's logs.
        task = asyncio.create_task(work, context=Context())
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)

    def _fill(self) -> None:
        while self.waiting and len(self.held) - len(self.waiting) < self._size:
            entry_id = next(iter(self.waiting))
            self.start(self._run(entry_id, self.waiting.pop(entry_id)))
            self._moved.set()

    async def _run(self, entry_id: str, fields: dict[str, str]) -> None:
        try:
            await self._serve(entry_id, fields)
        finally:
            self.held.discard(entry_id)
            self._fill()
