"""A channel inside this process, for the terminal, the console and evaluation."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from dataclasses import dataclass

from cachetools import TTLCache

from owl_core.clock import HOUR
from owl_core.contracts.events import (
    STANDALONE,
    MessageKind,
    Outbound,
    Outcome,
    Priority,
    Progress,
    Route,
    new_id,
)
from owl_core.contracts.payloads import STALE_SECONDS, Trace
from owl_core.runtime import Runtime
from owl_gateway.channel import SendRequest
from owl_gateway.metrics import OUTAGE_LINES
from owl_gateway.pipeline.intake import Arrival
from owl_gateway.text import lines
from owl_gateway.wiring import attach

PATIENCE_SECONDS = STALE_SECONDS + 20
"""By then even a stale turn has been apologised for, so a service must be down."""
HOTLINE_SECONDS = 8.0
MAX_UNREAD = 20
MAX_INBOXES = 1000


@dataclass(frozen=True, slots=True)
class LocalMessage:
    kind: MessageKind
    text: str
    trace: Trace | None = None
    route: Route = Route.CHAT
    outage: bool = False
    """This is the gateway's own line: the message was not answered."""


Mailbox = asyncio.Queue[LocalMessage | Progress | Outbound]


class LocalChannel:
    """Construct it inside the event loop, before `runtime.start()`."""

    online = True
    outage_gap_seconds = 0.0
    """Each ask needs an ending of its own."""

    def __init__(self, runtime: Runtime, kind: str, *, standalone: bool = False) -> None:
        self.name = f"{kind}:{new_id()}{STANDALONE if standalone else ''}"
        self._asks: dict[str, Mailbox] = {}
        self._inboxes: TTLCache[str, deque[LocalMessage]] = TTLCache(MAX_INBOXES, HOUR)
        self._intake = attach(runtime, self)

    async def ask(
        self, account: str, text: str, *, persona: str = "", group: str = "", nickname: str = ""
    ) -> AsyncIterator[LocalMessage | Progress]:
        """Everything that answers one message, hotline included, or else the outage line."""
        arrival = Arrival(account, text, group=group, nickname=nickname, persona=persona, whole=True)
        post = self._asks[arrival.id] = Mailbox()
        try:
            await self._intake.accept(arrival)
            async for item in until_answered(post):
                yield item
        finally:
            del self._asks[arrival.id]
            while not post.empty():
                if isinstance(left := post.get_nowait(), LocalMessage):
                    self._keep(account, left)

    def unread(self, account: str) -> list[LocalMessage]:
        """Takes the messages that arrived outside an ask, oldest first."""
        return list(self._inboxes.pop(account, ()))

    async def turn(self, priority: Priority) -> None:
        """Nothing to pace."""

    async def send(self, parcel: SendRequest) -> Outcome:
        outgoing, outage = parcel.letter, parcel.priority is Priority.OUTAGE
        incoming = LocalMessage(parcel.kind, outgoing.text, outgoing.trace, parcel.route, outage)
        if post := self._asks.get(parcel.cause.id):
            post.put_nowait(incoming)
        else:
            self._keep(outgoing.account, incoming)
        return Outcome.SENT

    def observe(self, event: Outbound | Progress) -> None:
        for message in event.answers if isinstance(event, Outbound) else (event.cause.id,):
            if post := self._asks.get(message):
                post.put_nowait(event)

    def _keep(self, account: str, incoming: LocalMessage) -> None:
        if incoming.outage:
            return  # It speaks of this moment, and would mislead whoever read it later.
        inbox = self._inboxes.get(account) or deque(maxlen=MAX_UNREAD)
        inbox.append(incoming)
        self._inboxes[account] = inbox


async def until_answered(post: Mailbox) -> AsyncIterator[LocalMessage | Progress]:
    """Ends after the last word on a message and any hotline owed for it, or with the outage line."""
    answer: Outbound | None = None
    hotline_came = False
    while not answer or (answer.hotline_owed and not hotline_came):
        try:
            async with asyncio.timeout(HOTLINE_SECONDS if answer else PATIENCE_SECONDS):
                item = await post.get()
        except TimeoutError:
            if not answer:
                OUTAGE_LINES.labels("unanswered").inc()
                yield LocalMessage(MessageKind.FIXED, lines("outage"), outage=True)
            return
        if isinstance(item, Outbound):
            answer = item
            continue
        yield item
        if isinstance(item, LocalMessage):
            if item.outage:
                return
            hotline_came |= item.kind is MessageKind.HOTLINE
