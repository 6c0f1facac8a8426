"""Work that nobody waits for, bounded in number."""

import asyncio
from collections.abc import Coroutine
from typing import Any

import structlog

CLOSING_SECONDS = 0.5

log = structlog.get_logger()


class Tasks:
    def __init__(self, most: int) -> None:
        self._most = most
        self._running: set[asyncio.Task[Any]] = set()

    def start(self, work: Coroutine[Any, Any, Any]) -> bool:
        """False when too many are running. Tasks take their first step in the order given."""
        if len(self._running) >= self._most:
            work.close()
            return False
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._finished)
        return True

    async def close(self) -> None:
        while self._running:  # Repeated because a Redis client call can swallow a cancellation.
            _, late = await asyncio.wait(self._running, timeout=CLOSING_SECONDS)
            for task in late:
                task.cancel()

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("gateway_task_failed", exc_info=error)
