"""Spaces sends out, against QQ's flood control."""

import asyncio
import heapq
import itertools
import time

from owl_gateway.channel import Priority
from owl_gateway.onebot.presence import Presence


class Pacer:
    """Hands out turns while QQ is online: the most urgent first, then first come, first served."""

    def __init__(self, presence: Presence, gap_seconds: float) -> None:
        self._presence, self._gap = presence, gap_seconds
        self._queue: list[tuple[Priority, int, asyncio.Future[None]]] = []
        self._tickets = itertools.count()
        self._wanted = asyncio.Event()
        self._free_at = 0.0

    async def turn(self, priority: Priority) -> None:
        if not self._queue and self._take_turn():
            return
        granted = asyncio.get_running_loop().create_future()
        heapq.heappush(self._queue, (priority, next(self._tickets), granted))
        self._wanted.set()
        await granted

    async def run(self) -> None:
        while True:
            await self._wanted.wait()
            await self._presence.wait_until_online()
            await asyncio.sleep(max(0.0, self._free_at - time.monotonic()))
            while self._queue and (self._queue[0][2].cancelled() or self._take_turn()):
                if not (granted := heapq.heappop(self._queue)[2]).cancelled():
                    granted.set_result(None)
            if not self._queue:
                self._wanted.clear()

    def _take_turn(self) -> bool:
        now = time.monotonic()
        if now < self._free_at or not self._presence.online:
            return False
        self._free_at = now + self._gap
        return True
