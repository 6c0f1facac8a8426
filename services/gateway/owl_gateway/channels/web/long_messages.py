"""Long messages take turns, so that a crowd of them fills neither memory nor the way of a short one."""

import asyncio
import contextlib
import functools
from collections.abc import AsyncIterator

from aiohttp import web

from owl_gateway.channels.web.asking import Refused, read_body

SHORT_BYTES = 8 * 1024
MAX_WAITING = 600
"""At 64 KiB each, this is also about what Redis could hold unscreened."""
AT_ONCE = 8
"""Storing a message makes several copies of it."""
TURN_SECONDS = 0.25
"""A turn ends after this even if Redis has not answered, so that those behind soon hear of an outage."""


class LongMessages:
    def __init__(self) -> None:
        self._waiting = 0
        self._turns = asyncio.Semaphore(AT_ONCE)

    @contextlib.asynccontextmanager
    async def body_in_turn(self, request: web.Request) -> AsyncIterator[bytes]:
        """Raises Refused. The body is read before the turn, so that a slow sender holds up nobody."""
        if _is_short(request):
            yield await read_body(request)
            return
        if self._waiting >= MAX_WAITING:
            raise Refused("busy")
        self._waiting += 1
        try:
            body = await read_body(request)
            async with self._turn():
                yield body
        finally:
            self._waiting -= 1

    @contextlib.asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        await self._turns.acquire()
        release_once = functools.cache(self._turns.release)
        timer = asyncio.get_running_loop().call_later(TURN_SECONDS, release_once)
        try:
            yield
        finally:
            timer.cancel()
            release_once()


def _is_short(request: web.Request) -> bool:
    """A body of no stated length may turn out long."""
    length = request.content_length
    return length is not None and length <= SHORT_BYTES
