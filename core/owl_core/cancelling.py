"""Ending tasks for certain."""

import asyncio
from collections.abc import Collection
from typing import Any

PATIENCE_SECONDS = 0.25


async def cancel_all(tasks: Collection[asyncio.Task[Any]]) -> None:
    """Cancels again and again, because a call of the Redis client can swallow a cancellation."""
    while running := [task for task in tasks if not task.done()]:
        for task in running:
            task.cancel()
        await asyncio.wait(running, timeout=PATIENCE_SECONDS)
