"""Reaching a browser: down the stream that asked, else through its inbox. No text is kept in memory."""

import asyncio
import contextlib
from dataclasses import dataclass, field

from cachetools import TTLCache

from owl_core.contracts.channels import WEB
from owl_core.contracts.events import MessageKind, Outbound, Outcome, Progress
from owl_core.runtime import Runtime
from owl_gateway.channel import Priority, SendRequest
from owl_gateway.channels.terminal import LocalMessage, Mailbox, until_answered
from owl_gateway.channels.web import inbox, stream
from owl_gateway.channels.web.stream import EventStream
from owl_gateway.pipeline.intake import Arrival
from owl_gateway.wiring import attach

MAX_STREAMS = 256
MAX_STREAMS_PER_CLIENT = 8
MAX_WATCHING = 10_000
FETCH_SECONDS = 10.0
"""Two of the page's polls. A page that was not seen for so long is taken to be closed."""


@dataclass(frozen=True)
class _Ask:
    account: str
    events: EventStream
    post: Mailbox = field(default_factory=Mailbox)


class WebChannel:
    name = WEB
    online = True
    outage_gap_seconds = 0.0

    def __init__(self, runtime: Runtime) -> None:
        self._store, self._identities = runtime.store, runtime.identities
        self._asks: dict[str, _Ask] = {}
        self._watching: TTLCache[str, bool] = TTLCache(MAX_WATCHING, FETCH_SECONDS)
        self._fetched: dict[str, asyncio.Event] = {}
        self._intake = attach(runtime, self)

    def has_room(self, account: str) -> bool:
        own = sum(ask.account == account for ask in self._asks.values())
        return len(self._asks) < MAX_STREAMS and own < MAX_STREAMS_PER_CLIENT

    async def converse(self, arrival: Arrival, events: EventStream) -> bool:
        """Streams all that answers one message. False if that was the outage line."""
        ask = self._asks[arrival.id] = _Ask(arrival.account, events)
        try:
            await events.write()
            await self._intake.accept(arrival)
            async for item in until_answered(ask.post):
                if isinstance(item, Progress):
                    await events.write(stream.status(item.stage))
                elif item.outage:
                    await events.write(stream.result("outage", item.text))
                    return False
            return True
        finally:
            del self._asks[arrival.id]

    async def fetch(self, account: str, *, polling: bool) -> list[stream.Data]:
        """Empties the inbox."""
        if polling:
            self._watching[account] = True
        messages = await inbox.take(self._store, await self._identities.person(WEB, account))
        for outgoing in messages:
            if fetched := self._fetched.get(outgoing.id):
                fetched.set()
        return [stream.result(outgoing.kind, outgoing.text) for outgoing in messages]

    async def turn(self, priority: Priority) -> None:
        """Nothing to pace."""

    async def send(self, parcel: SendRequest) -> Outcome:
        ask, text = self._asks.get(parcel.cause.id), parcel.letter.text
        if parcel.priority is Priority.OUTAGE:  # It speaks of this moment, so it never waits in an inbox.
            if ask:
                ask.post.put_nowait(LocalMessage(parcel.kind, text, outage=True))
            return Outcome.SENT if ask and ask.events.open else Outcome.FAILED
        written = ask is not None and await ask.events.write(stream.result(parcel.kind, text))
        if ask:
            ask.post.put_nowait(LocalMessage(parcel.kind, ""))
        return Outcome.SENT if written else await self._leave(parcel)

    def observe(self, event: Outbound | Progress) -> None:
        for message in event.answers if isinstance(event, Outbound) else (event.cause.id,):
            if ask := self._asks.get(message):
                ask.post.put_nowait(event)

    async def _leave(self, request: SendRequest) -> Outcome:
        """Waits to see it fetched only where somebody is told of a failure: it holds up the chat."""
        outgoing = inbox.waiting(request)
        fetched = self._fetched[outgoing.id] = asyncio.Event()
        try:
            await inbox.keep(self._store, request.cause, outgoing)
            followed_up = request.kind in (MessageKind.HUMAN, MessageKind.HOTLINE)
            if followed_up and self._watching.get(request.letter.account):
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(fetched.wait(), FETCH_SECONDS)
        finally:
            del self._fetched[outgoing.id]
        return Outcome.SENT if fetched.is_set() else Outcome.UNKNOWN
