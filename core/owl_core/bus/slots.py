"""Starts a consumer's entries in order, so many at a time."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from contextvars import Context
from typing import Any

from owl_core.bus.entries import Entry


class Slots:
    def __init__(self, size: int, serve: Callable[[Entry], Coroutine[Any, Any, None]]) -> None:
        self.held: set[str] = set()
        self.waiting: dict[str, Entry] = {}
        """Those of the held entries that have no slot yet."""
        self.tasks: set[asyncio.Task[None]] = set()
        self._size, self._serve = size, serve
        self._moved = asyncio.Event()

    def accept(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if entry.id not in self.held:
                self.held.add(entry.id)
                self.waiting[entry.id] = entry
        self._fill()

    async def take(self, entries: list[Entry], *, first: bool = False) -> None:
        """Returns once they have all started, so that the reader never gets far ahead of the handlers."""
        self.accept(entries)
        ids = [entry.id for entry in entries]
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
            self.start(self._run(self.waiting.pop(next(iter(self.waiting)))))
            self._moved.set()

    async def _run(self, entry: Entry) -> None:
        try:
            await self._serve(entry)
        finally:
            self.held.discard(entry.id)
            self._fill()
