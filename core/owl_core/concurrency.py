"""Locks by key, and cancellation that is certain."""

import asyncio
from collections.abc import Collection
from typing import Any
from weakref import WeakValueDictionary

PATIENCE_SECONDS = 0.25


async def cancel_all(tasks: Collection[asyncio.Task[Any]]) -> None:
    """Cancels again and again, because a call of the Redis client can swallow a cancellation."""
    while running := [task for task in tasks if not task.done()]:
        for task in running:
            task.cancel()
        await asyncio.wait(running, timeout=PATIENCE_SECONDS)


class KeyedLocks:
    """One first-come, first-served lock for each key, kept only while someone wants it."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def hold(self, key: str) -> asyncio.Lock:
        if (lock := self._locks.get(key)) is None:
            lock = self._locks[key] = asyncio.Lock()
        return lock
