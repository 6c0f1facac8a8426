"""Sends to a browser down the stream that asked, or else through its history. No text is kept in memory."""

import asyncio
import contextlib
import dataclasses
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from redis.exceptions import RedisError

from owl_core.contracts.channels import WEB
from owl_core.contracts.events import MessageKind, Origin, Outbound, Outcome, Priority, Progress, new_id
from owl_core.runtime import Runtime
from owl_core.store import Transaction
from owl_gateway.channel import SendRequest
from owl_gateway.channels.terminal import PATIENCE_SECONDS, LocalMessage, Mailbox, until_answered
from owl_gateway.channels.web import stream
from owl_gateway.channels.web.history import History
from owl_gateway.channels.web.inbox import InboxItem
from owl_gateway.channels.web.readers import GONE_SECONDS, Readers, until_set
from owl_gateway.channels.web.stream import EventStream
from owl_gateway.channels.web.transcript import STUDENT, Entry
from owl_gateway.pipeline.deadline import within
from owl_gateway.pipeline.intake import Arrival
from owl_gateway.storage import unanswered_key
from owl_gateway.text import storable
from owl_gateway.wiring import attach

MAX_STREAMS = 256
MAX_STREAMS_PER_CLIENT = 8
MAX_SHOWN_CHARS = 4000
REDIS_SECONDS = 1.0
RECHECK_SECONDS = 0.5


@dataclass(frozen=True)
class Ask:
    """One open stream."""

    account: str
    own_id: str
    """The browser's id for the message, or else the gateway's."""
    events: EventStream
    unrecorded: tuple[Entry, ...] = ()
    """A message past a limit joins the transcript only if it is answered."""
    post: Mailbox = field(default_factory=Mailbox)


class WebChannel:
    name = WEB
    online = True
    outage_gap_seconds = 0.0

    def __init__(self, runtime: Runtime, history: History) -> None:
        self._store, self._identities, self._history = runtime.store, runtime.identities, history
        self._asks: dict[str, Ask] = {}
        self._readers = Readers()
        self._shown: dict[str, asyncio.Event] = {}
        self._intake = attach(runtime, self)
        self._intake.also = self._keep_said

    def has_room(self, account: str) -> bool:
        own = sum(ask.account == account for ask in self._asks.values())
        return len(self._asks) < MAX_STREAMS and own < MAX_STREAMS_PER_CLIENT

    def open(self, arrival: Arrival, events: EventStream, until: contextlib.ExitStack) -> Ask:
        """Until that stack closes, whatever answers the message goes down `events`."""
        unrecorded = _said(arrival) if arrival.hindrance else ()
        ask = Ask(arrival.account, arrival.native_id or arrival.id, events, unrecorded)
        self._asks[arrival.id] = ask
        until.callback(self._asks.pop, arrival.id)
        return ask

    async def hand_in(self, ask: Ask, arrival: Arrival) -> bool:
        """False if the message came before."""
        if arrival.native_id and await self._first(ask):
            return False
        if arrival.hindrance:  # The same id must still be new once the limit has passed.
            arrival = dataclasses.replace(arrival, native_id=f"limited {ask.own_id}")
        else:
            await ask.events.write()
        return await self._intake.offer(arrival) != "duplicate"

    async def _keep_said(self, arrival: Arrival, tx: Transaction) -> None:
        if not arrival.hindrance:
            await self._history.add(_said(arrival), tx)

    async def stream_answers(self, ask: Ask) -> bool:
        """Streams all that answers a new message. False if that was the outage line."""
        async for item in until_answered(ask.post):
            if isinstance(item, Progress):
                await ask.events.write(stream.status(item.stage))
            elif item.outage:
                await ask.events.write(stream.result("outage", item.text))
                return False
        return True

    async def repeat_answers(self, ask: Ask) -> None:
        """For a message that came before: streams its answers, and waits for those that are still coming."""
        first, deadline = await self._first(ask), time.monotonic() + PATIENCE_SECONDS
        with contextlib.suppress(RedisError):
            while first and await ask.events.write() and time.monotonic() < deadline:
                waiting = await self._store.read(unanswered_key(first))
                for each in await self._entries(ask):
                    if each.cause == first and each.kind != STUDENT:
                        await ask.events.write(stream.result(each.kind, each.text, each.id, each.choices))
                if not waiting:
                    break
                await asyncio.sleep(RECHECK_SECONDS)

    async def _first(self, ask: Ask) -> str:
        """The gateway's id for the message when it first came, or ""."""
        with contextlib.suppress(RedisError, TimeoutError):
            for each in await within(REDIS_SECONDS, partial(self._entries, ask)):
                if each.kind == STUDENT and each.id == ask.own_id:
                    return each.cause
        return ""

    async def _entries(self, ask: Ask) -> tuple[Entry, ...]:
        return (await self._history.transcript(await self._identities.person(WEB, ask.account))).entries

    async def read(
        self, account: str, after: str, seconds: float, is_open: Callable[[], bool]
    ) -> list[Entry]:
        """The whole history. While it ends with `after`, it waits for more."""
        person = await self._identities.person(WEB, account)
        deadline = time.monotonic() + (seconds if self._readers.has_room(person) else 0)
        with self._readers.changes(person) as changed:
            while True:
                changed.clear()
                self._readers.saw(person)
                entries, shown = await self._history.read(person, after)
                self._confirm(shown)
                left = deadline - time.monotonic()
                if left <= 0 or (entries[-1].id if entries else "") != after:
                    return entries
                await until_set(changed, min(left, GONE_SECONDS / 2))
                if not is_open():
                    return entries

    async def fetch(self, account: str, *, polling: bool) -> list[stream.Data]:
        """Empties the inbox."""
        person = await self._identities.person(WEB, account)
        if polling:
            self._readers.saw(person)
        self._confirm(messages := await self._history.empty_inbox(person))
        return [stream.result(each.kind, each.text, each.id) for each in messages]

    async def turn(self, priority: Priority) -> None:
        """Nothing to pace."""

    async def send(self, parcel: SendRequest) -> Outcome:
        ask, text = self._asks.get(parcel.cause.id), parcel.letter.text
        if parcel.priority is Priority.OUTAGE:  # It speaks of this moment, so it never waits in an inbox.
            if ask:
                ask.post.put_nowait(LocalMessage(parcel.kind, text, outage=True))
            return Outcome.SENT if ask and ask.events.open else Outcome.FAILED
        entry, erased = _entry(parcel), parcel.letter.ends == "identity"
        if not erased:
            await self._record(parcel, ask.unrecorded if ask else (), entry)
        event = stream.result(entry.kind, text, entry.id, entry.choices, forgotten=erased)
        written = ask is not None and await ask.events.write(event)
        if ask:
            ask.post.put_nowait(LocalMessage(parcel.kind, ""))
        self._readers.wake(parcel.cause.person)
        return Outcome.SENT if written else Outcome.UNKNOWN if erased else await self._leave(parcel, entry)

    def observe(self, event: Outbound | Progress) -> None:
        for message in event.answers if isinstance(event, Outbound) else (event.cause.id,):
            if ask := self._asks.get(message):
                ask.post.put_nowait(event)

    async def _record(self, request: SendRequest, said: Sequence[Entry], entry: Entry) -> None:
        """A hotline must go down an open stream even while Redis is away."""

        async def record() -> None:
            if said:  # Under their own date, so that an erasure since then keeps the words out.
                await self._store.transact(request.cause, partial(self._history.add, said))
            reset = request.letter.ends == "conversation"
            work = partial(self._history.restart, entry) if reset else partial(self._history.add, [entry])
            await self._store.transact(_stored_as(request), work)

        with contextlib.suppress(RedisError, TimeoutError):
            await within(REDIS_SECONDS, record)

    async def _leave(self, request: SendRequest, entry: Entry) -> Outcome:
        """Leaves a message in the inbox. It waits to see it shown only where staff may hear how it went."""
        receipt, person = request.receipt if request.kind is MessageKind.HUMAN else "", request.cause.person
        item = InboxItem(id=entry.id, kind=request.kind, text=entry.text, receipt=receipt)
        shown = self._shown[entry.id] = asyncio.Event()
        try:
            await self._store.transact(_stored_as(request), partial(self._history.leave, item, entry))
            self._readers.wake(person)
            followed = request.receipt and request.kind not in (MessageKind.REPLY, MessageKind.NOTICE)
            if (followed or request.kind is MessageKind.HOTLINE) and self._readers.is_open(person):
                await until_set(shown, GONE_SECONDS)
        finally:
            self._shown.pop(entry.id, None)
        return Outcome.SENT if shown.is_set() else Outcome.UNKNOWN

    def _confirm(self, items: Sequence[InboxItem]) -> None:
        for item in items:
            if shown := self._shown.get(item.id):
                shown.set()


def _said(arrival: Arrival) -> tuple[Entry, ...]:
    text, own_id = storable(arrival.text, MAX_SHOWN_CHARS), arrival.native_id or arrival.id
    return (Entry(id=own_id, kind=STUDENT, text=text, cause=arrival.id, at=arrival.at),)


def _entry(request: SendRequest) -> Entry:
    resendable, letter = request.kind is MessageKind.HOTLINE and request.receipt, request.letter
    return Entry(
        id=request.receipt if resendable else new_id(),
        kind=request.kind,
        text=letter.text,
        cause=request.cause.id,
        at=request.cause.at,
        in_episode=request.priority <= Priority.EPISODE,
        ends_talk=letter.ends == "talk",
        choices=letter.choices,
    )


def _stored_as(request: SendRequest) -> Origin:
    """An owed hotline is fixed text and outlives an erasure, so it is stored as of now."""
    return Origin(person=request.cause.person) if request.kind is MessageKind.HOTLINE else request.cause
