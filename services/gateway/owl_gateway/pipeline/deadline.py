"""Asking Redis with a deadline that holds, whatever state Redis is in."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from owl_core.store.connection import is_outage
from owl_core.store.transaction import OUTAGE_PAUSE_SECONDS

SLICE_SECONDS = 0.25

T = TypeVar("T")


async def within(seconds: float, request: Callable[[], Awaitable[T]]) -> T:
    """Retries through an outage, and raises TimeoutError on time. An abandoned write may still land.

    The request has a task of its own because the Redis client can swallow a cancellation. The wait is
    counted in slices, so that a stall of this process is not taken for a stall of Redis.
    """
    if seconds <= 0:
        raise TimeoutError
    task = asyncio.create_task(_retry_until(time.monotonic() + seconds, request))
    slices = math.ceil(seconds / SLICE_SECONDS)
    try:
        for _ in range(slices):
            await asyncio.wait([task], timeout=seconds / slices)
            if task.done():
                return task.result()
        raise TimeoutError
    finally:
        if task.cancel():
            task.add_done_callback(_ignore_result)


async def _retry_until(deadline: float, request: Callable[[], Awaitable[T]]) -> T:
    while True:
        try:
            return await request()
        except Exception as error:
            if not is_outage(error) or time.monotonic() >= deadline:
                raise
        await asyncio.sleep(OUTAGE_PAUSE_SECONDS)


def _ignore_result(task: asyncio.Task[Any]) -> None:
    if not task.cancelled():
        task.exception()
