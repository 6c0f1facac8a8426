"""Decides who gets the next send on a channel that has few of them."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from owl_core import clock
from owl_core.contracts.events import MessageKind, Priority

RECHECK_SECONDS = 0.05


@dataclass(frozen=True, slots=True)
class Ticket:
    """A claim to one send."""

    priority: Priority
    kind: MessageKind
    since: float = field(default_factory=clock.now)
    tries: int = 0
    tried_at: float = 0

    @property
    def alert(self) -> bool:
        return self.kind in (MessageKind.HOTLINE, MessageKind.PAGE)


class Pacer:
    """Grants sends `gap_seconds` apart, most urgent first, among those that the channel `permits` now."""

    def __init__(self, gap_seconds: float, permits: Callable[[Ticket], bool]) -> None:
        self._gap, self._permits = gap_seconds, permits
        self._queue: dict[asyncio.Future[None], Ticket] = {}
        self._wanted = asyncio.Event()
        self._free_at = 0.0
        self._last_alert = MessageKind.HOTLINE

    def waiting(self, least: Priority = Priority.SPARE) -> int:
        return sum(ticket.priority <= least for ticket in self._queue.values())

    async def turn(self, ticket: Ticket) -> None:
        if not self._queue and self._is_free() and self._permits(ticket):
            self._spend(ticket)
            return
        granted = asyncio.get_running_loop().create_future()
        self._queue[granted] = ticket
        self._wanted.set()
        try:
            await granted
        finally:
            self._queue.pop(granted, None)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(max(0.0, self._free_at - time.monotonic()))
            self._wanted.clear()
            self._grant()
            if self._is_free():
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(RECHECK_SECONDS if self._queue else None):
                        await self._wanted.wait()
            elif not self._queue:
                await self._wanted.wait()

    def _grant(self) -> None:
        permitted = [each for each in self._queue.items() if not each[0].done() and self._permits(each[1])]
        for granted, ticket in sorted(permitted, key=lambda each: self._place(each[1])):
            if not self._is_free():
                return
            self._spend(ticket)
            del self._queue[granted]
            granted.set_result(None)

    def _place(self, ticket: Ticket) -> tuple[Priority, bool, bool, float]:
        """Among equals, hotlines and pages go first and take turns."""
        return ticket.priority, not ticket.alert, ticket.kind is self._last_alert, ticket.since

    def _is_free(self) -> bool:
        return time.monotonic() >= self._free_at

    def _spend(self, ticket: Ticket) -> None:
        self._free_at = time.monotonic() + self._gap
        if ticket.alert:
            self._last_alert = ticket.kind
