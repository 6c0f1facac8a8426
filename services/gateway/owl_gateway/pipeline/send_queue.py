"""What waits to be sent to one recipient: its order, what goes together, and what is no longer worth it."""

import asyncio
import contextlib
import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Literal

from owl_core import clock
from owl_core.contracts.events import MessageKind, Outbound, Outcome, Priority, Way, new_id
from owl_core.contracts.payloads import STALE_SECONDS, OutgoingMessage
from owl_gateway.channel import Channel
from owl_gateway.pipeline.pacing import Pacer, Ticket

MAX_PARTS = 30
OVERTAKE_SECONDS = 2.0
"""How long a crisis waits for QQ's answer to the send before it."""
PAGE_REST_SECONDS = 3.5
"""In a crowd, pages for one person gather for this long, and leave the sends in between to hotlines."""
OFFLINE_RECHECK_SECONDS = 5.0

Result = Outcome | Literal["erased", "dropped"]


@dataclass(eq=False)
class Part:
    event: Outbound
    priority: Priority
    held_until: float
    expires: float
    letter: OutgoingMessage | None = None
    """An urgent one is read before its wait, so that it can go without Redis."""
    since: float = field(default_factory=clock.now)
    attempt: str = field(default_factory=new_id)
    tries: int = 0
    tried_at: float = 0
    way: Way = ""
    sending: bool = False
    result: asyncio.Future[Result] = field(default_factory=asyncio.Future)

    @property
    def ticket(self) -> Ticket:
        return Ticket(self.priority, self.event.kind, self.since, self.tries, self.tried_at)

    @property
    def stale_at(self) -> float:
        """When an ordinary reply becomes an apology, which must not take the sends of fresh replies."""
        ordinary = self.event.kind is MessageKind.REPLY and self.priority is Priority.ORDINARY
        return self.event.cause.at + STALE_SECONDS if ordinary else math.inf

    def settle(self, result: Result) -> None:
        if not self.result.done():
            self.result.set_result(result)


class SendQueue:
    """`send` gets the part that won a turn, and every part that may share it. It settles those it sent."""

    def __init__(
        self, channel: Channel, pacer: Pacer | None, send: Callable[[Part, list[Part]], Awaitable[None]]
    ) -> None:
        self.parts: list[Part] = []
        self._channel, self._pacer, self._send = channel, pacer, send
        self._wait: asyncio.Timeout | None = None
        self._rests_until = 0.0

    def add(self, part: Part) -> None:
        self.parts.append(part)
        part.result.add_done_callback(lambda _: self.reconsider())
        self.reconsider()

    def reconsider(self) -> None:
        """Ends the present wait, because the parts have changed."""
        if self._wait and not self._wait.expired():
            self._wait.reschedule(0)

    def release(self, message: str) -> None:
        for part in self.parts:
            if part.held_until and part.event.cause.id == message:
                part.held_until = 0
                self.reconsider()

    async def run(self) -> None:
        """Until nothing is left."""
        async with asyncio.TaskGroup() as sends:
            while self._tidy(now := clock.now()):
                if (first := await self._win_turn(now)) and not first.result.done():
                    batch = self._batch(first)
                    for part in batch:
                        part.sending, part.tried_at = True, clock.now()
                    sends.create_task(self._dispatch(first, batch))

    def _tidy(self, now: float) -> bool:
        for part in self.parts:
            if now >= part.stale_at and self._channel.online:
                part.priority = Priority.SPARE
            elif now >= part.expires and not part.sending:
                part.settle("dropped")
        self.parts = [part for part in self.parts if not part.result.done()]
        return bool(self.parts) or now < self._rests_until

    async def _win_turn(self, now: float) -> Part | None:
        """None when something changed first."""
        ready = [part for part in self.parts if self._ready_at(part) <= now]
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self._next_change(now)) as self._wait:
                try:
                    if not ready:
                        await asyncio.Future()
                    # Outside a crisis, one person's messages keep their order.
                    first = min(ready, key=lambda part: min(part.priority, Priority.ORDINARY))
                    ticket = min(ready, key=lambda part: (part.priority, not part.event.urgent)).ticket
                    await take_turn(self._channel, self._pacer, ticket)
                    return first
                finally:
                    self._wait = None
        return None

    def _ready_at(self, part: Part) -> float:
        if part.sending or part.result.done():
            return math.inf
        at = part.held_until
        if part.event.kind is MessageKind.PAGE and part.priority is not Priority.IMMINENT:
            at = max(at, self._rests_until)
        for other in self.parts:
            if other.sending and not other.result.done():
                at = max(
                    at, other.tried_at + OVERTAKE_SECONDS if part.priority <= Priority.EPISODE else math.inf
                )
        return at

    def _next_change(self, now: float) -> float | None:
        moments = [self._rests_until]
        for part in self.parts:
            stale_at = part.stale_at if part.stale_at > now else now + OFFLINE_RECHECK_SECONDS
            moments += [self._ready_at(part), part.expires, stale_at]
        return min((moment - now for moment in moments if now < moment < math.inf), default=None)

    def _batch(self, first: Part) -> list[Part]:
        if not self._pacer:
            return [first]
        now, crowded = clock.now(), self._pacer.waiting(Priority.ORDINARY)
        free = [
            part
            for part in self.parts
            if (part.event.route, part.event.about) == (first.event.route, first.event.about)
            and (part.event.kind is first.event.kind or not first.event.cause.capabilities.audits_text)
            and not part.sending
            and not part.result.done()
        ]
        # With sends to spare, the hotline is a message of its own, where it is easier to find.
        answered = {message for part in free for message in part.event.answers} if crowded else set()
        ready = [part for part in free if part.held_until <= now or part.event.cause.id in answered]
        if crowded and first.event.kind is MessageKind.PAGE:
            self._rests_until = now + PAGE_REST_SECONDS
        batch = [part for place, part in enumerate(ready) if place < MAX_PARTS or part is first]
        return sorted(batch, key=lambda part: bool(part.event.due))

    async def _dispatch(self, first: Part, batch: list[Part]) -> None:
        try:
            await self._send(first, batch)
        except Exception as error:
            if not first.result.done():
                first.result.set_exception(error)
        finally:
            for part in batch:
                part.sending = False
            self.reconsider()


async def take_turn(channel: Channel, pacer: Pacer | None, ticket: Ticket) -> None:
    await (pacer.turn(ticket) if pacer else channel.turn(ticket.priority))
