"""Accepting a message: one commit that de-duplicates, numbers, stores and publishes it."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Literal, TypeVar

import structlog
from pydantic import TypeAdapter

from owl_core import clock
from owl_core.clock import CLOCK
from owl_core.contracts.commands import asks_to_forget
from owl_core.contracts.events import Origin, Position, Recalled, Received, Typing, new_id
from owl_core.contracts.payloads import (
    PAYLOAD_TTL,
    Aside,
    Fragment,
    Hindrance,
    IncomingMessage,
    PendingErasure,
    Picture,
    erasing_key,
    incoming_key,
    unscreened_key,
)
from owl_core.runtime import Runtime
from owl_core.store import Transaction, erased_at, trace
from owl_core.store.connection import is_outage
from owl_core.store.redis_memory import MemoryGauge
from owl_gateway.metrics import MESSAGES
from owl_gateway.pipeline.deadline import within
from owl_gateway.pipeline.held_files import HeldFiles
from owl_gateway.pipeline.outage import OutageWatch, Waiting
from owl_gateway.pipeline.refused import RefusedMessages
from owl_gateway.storage import (
    Numbering,
    Unanswered,
    load_seen,
    mark_seen,
    numbering_key,
    reference,
    unanswered_key,
)
from owl_gateway.text import MAX_MESSAGE_CHARS, MAX_NICKNAME_CHARS, storable

ACCEPT_SECONDS = 3.0
ACCEPTS_AT_ONCE = 128
"""Enough that a flood queues in Redis, where a crisis can pass it, and few enough not to hold up messages."""
MAX_UNSCREENED = 10_000
LONG_CHARS = 2000
HAND_IN_SECONDS = 0.25
HAND_INS_AT_ONCE = 32
TICK = 1e-6

T = TypeVar("T")

log = structlog.get_logger()


def stamp(ticks: int = 1) -> float:
    """The first of `ticks` arrival times, one TICK apart. None tie, because erasure orders by them."""
    return CLOCK.stamp(ticks * TICK)


@dataclass(frozen=True, slots=True)
class Arrival:
    account: str
    text: str
    group: str = ""
    nickname: str = ""
    persona: str = ""
    native_id: str = ""
    """The channel's own id for the message, if it can arrive twice or be recalled."""
    asides: tuple[Aside, ...] = ()
    pictures: tuple[Picture, ...] = ()
    whole: bool = False
    id: str = field(default_factory=new_id)
    at: float = field(default_factory=stamp)
    hindrance: Hindrance = ""
    source: str = ""

    @property
    def chars(self) -> int:
        return len(self.text) + sum(len(aside.text) for aside in self.asides)


Also = Callable[[Arrival, Transaction], Awaitable[None]]


@cache
def _as_json() -> TypeAdapter[Arrival]:
    return TypeAdapter(Arrival)


class Intake:
    def __init__(self, runtime: Runtime, channel: str, watch: OutageWatch) -> None:
        self._store, self._identities = runtime.store, runtime.identities
        self._channel, self._watch = channel, watch
        self._slots = asyncio.Semaphore(ACCEPTS_AT_ONCE)
        self._succeeded = 0.0
        self._memory = MemoryGauge(runtime.store.redis)
        self._bus, self._files = runtime.bus, HeldFiles(runtime.data_dir, channel)
        self._refused = RefusedMessages[Arrival](
            lambda each: self._files.remove(each.account, each.id), lambda each: asks_to_forget(each.text)
        )
        self.also: Also | None = None
        """The channel's own work, in the commit that accepts a message."""
        self._take_up_held()
        runtime.every(HAND_IN_SECONDS, "refused messages", self._hand_in_all)

    @property
    def holds_refused(self) -> bool:
        return bool(self._refused)

    async def accept(self, arrival: Arrival) -> bool:
        """False for a repeat, and for a message that could not be stored yet, which gets the outage line."""
        return await self.offer(arrival) == "accepted"

    async def offer(self, arrival: Arrival) -> Literal["accepted", "duplicate", "refused"]:
        saved = False

        async def store() -> bool:
            nonlocal saved
            try:
                await self._hand_in(arrival.account)
                return await self._store_once(arrival)
            except Exception:
                saved = True
                self._save(arrival)  # The gateway may not live to see the last try.
                raise

        if self._bus.unreachable and self._refused.oldest(arrival.account):
            self.refuse(arrival)  # At once, or their next message would wait its turn in memory alone.
            return "refused"
        try:
            accepted = await self._promptly(store)
        except asyncio.CancelledError:
            self._hold(arrival)
            raise
        except Exception as error:
            log.error("message_refused", message_id=arrival.id, error=type(error).__name__)
            self.refuse(arrival)
            return "refused"
        if saved:
            self._files.remove(arrival.account, arrival.id)
        MESSAGES.labels(("group" if arrival.group else "private") if accepted else "duplicate").inc()
        return "accepted" if accepted else "duplicate"

    def refuse(self, arrival: Arrival) -> None:
        MESSAGES.labels("refused").inc()
        forgets = self._hold(arrival) and asks_to_forget(arrival.text)
        self._watch.answered((arrival.id,))
        self._watch.apologise(Waiting(self._cause(arrival, person=""), arrival.account, forgets), "refused")

    def _hold(self, arrival: Arrival) -> bool:
        """False if there is no room for it."""
        if kept := self._refused.keep(arrival.account, arrival, arrival.chars):
            self._save(arrival)
        else:
            self._files.remove(arrival.account, arrival.id)
        return kept

    def _save(self, arrival: Arrival) -> None:
        with contextlib.suppress(ValueError):  # Text that JSON cannot hold must not cost the outage line.
            self._files.write(arrival.account, arrival.id, _as_json().dump_json(_storable(arrival)))

    def _take_up_held(self) -> None:
        """What an earlier gateway left."""
        held = []
        for path, content in self._files.read():
            try:
                held.append(_as_json().validate_json(content))
            except ValueError:  # The power failed as it was written.
                log.error("held_message_damaged")
                path.unlink(missing_ok=True)
        for arrival in sorted(held, key=lambda each: each.at):
            CLOCK.catch_up(arrival.at)
            self._hold(arrival)

    async def _hand_in_all(self) -> None:
        while accounts := self._refused.accounts()[:HAND_INS_AT_ONCE]:
            for error in await asyncio.gather(*map(self._hand_in, accounts), return_exceptions=True):
                if error:
                    raise error

    async def _hand_in(self, account: str) -> None:
        """Storing one twice is harmless, so a live message and the background task may both do this."""
        while arrival := self._refused.oldest(account):
            try:
                await self._store_once(arrival)
            except Exception as error:
                self._watch.answered((arrival.id,))
                if is_outage(error):
                    raise
                log.exception("message_lost", message_id=arrival.id)
            else:
                MESSAGES.labels("handed_in").inc()
                self._watch.withdraw(_waiting(self._cause(arrival, person=""), arrival))
            self._refused.remove(account, arrival)

    async def recall(self, account: str, group: str, native_id: str) -> None:
        """Withdraws a message, if it is one that was accepted."""

        async def publish() -> None:
            person = await self._identities.person(self._channel, account)
            cause = Origin(at=stamp(), channel=self._channel, person=person, group=group)
            ref = reference(cause, native_id)
            if any(await load_seen(Transaction(self._store, cause), [ref])):
                await self._store.publish(Recalled(cause=cause, ref=ref))
                MESSAGES.labels("recall").inc()

        await self._promptly(publish)

    async def typing(self, account: str) -> None:
        """The person is writing more in their private chat. It is only a hint, so it is not tried again."""
        at, person = stamp(), await self._identities.person(self._channel, account)
        await self._store.publish(Typing(cause=Origin(at=at, channel=self._channel, person=person)))

    async def _promptly(self, request: Callable[[], Awaitable[T]]) -> T:
        """Rides out a blink of Redis, but raises soon enough for the student to be told.

        Time spent in a queue that is moving does not count.
        """
        asked = time.monotonic()
        async with self._slots:
            value = await within(max(asked, self._succeeded) + ACCEPT_SECONDS - time.monotonic(), request)
        self._succeeded = time.monotonic()
        return value

    def _cause(self, arrival: Arrival, person: str) -> Origin:
        return Origin(
            id=arrival.id,
            at=arrival.at,
            channel=self._channel,
            person=person,
            group=arrival.group,
            persona=arrival.persona,
        )

    async def _store_once(self, arrival: Arrival) -> bool:
        if CLOCK.was_behind(arrival.at):
            arrival = replace(arrival, at=stamp())
        cause = self._cause(arrival, await self._identities.person(self._channel, arrival.account))
        # Expected first, because the answer can be read before this commit's own reply is.
        self._watch.expect(_waiting(cause, arrival))
        memory = await self._memory.current()
        refusable = not (memory.limit and memory.reserve_left)
        stored = asyncio.Event()

        async def plan(tx: Transaction) -> bool:
            tx.after(stored.set)
            known = (arrival, *self._refused.of(arrival.account))
            if erasures := [each.at for each in known if asks_to_forget(each.text)]:
                tx.put(erasing_key(cause), PendingErasure(at=max(erasures)))
            return await _plan(_storable(arrival), tx, self.also, refusable=refusable)

        if not await self._store.transact(cause, plan):
            self._watch.answered((cause.id,))
            return False
        if not stored.is_set():  # An erasure may have kept it out. One that lies ahead shows a wrong clock.
            CLOCK.catch_up(await erased_at(self._store, cause.person))
            if CLOCK.was_behind(arrival.at):
                return await self._store_once(arrival)
        return True


def _waiting(cause: Origin, arrival: Arrival) -> Waiting:
    return Waiting(cause, arrival.account, asks_to_forget(arrival.text))


def _storable(arrival: Arrival) -> Arrival:
    text, nickname = storable(arrival.text, MAX_MESSAGE_CHARS), storable(arrival.nickname, MAX_NICKNAME_CHARS)
    return replace(arrival, text=text, nickname=nickname)


async def _plan(arrival: Arrival, tx: Transaction, also: Also | None, *, refusable: bool) -> bool:
    cause, now = tx.cause, clock.now()
    ref = reference(cause, arrival.native_id or arrival.id)
    (seen,) = await load_seen(tx, [ref], numbering_key(cause))
    if seen:
        return cause.id.startswith(seen.by)
    last = tx.get(numbering_key(cause)) or Numbering(run=now)
    position = Position(run=last.run, seq=last.seq + 1)
    fragment = Fragment(
        id=cause.id, text=arrival.text, ref=ref, asides=arrival.asides, pictures=arrival.pictures
    )
    unscreened = unscreened_key(cause.channel)

    tx.refusable = refusable
    mark_seen(tx, ref, now)
    trace.note(tx, "arrived", "group" if arrival.group else "private")
    tx.put(numbering_key(cause), Numbering(run=position.run, seq=position.seq))
    about = {"hindrance": arrival.hindrance, "source": arrival.source}
    incoming = IncomingMessage(account=arrival.account, nickname=arrival.nickname, fragment=fragment)
    tx.put(incoming_key(cause), incoming.model_copy(update=about))
    if also:
        await also(arrival, tx)
    tx.put(unanswered_key(cause.id), Unanswered(cause=cause))
    tx.command("ZADD", unscreened, now, cause.id)
    tx.command("ZREMRANGEBYRANK", unscreened, 0, -MAX_UNSCREENED - 1)
    tx.expire(unscreened, PAYLOAD_TTL)
    tx.publish(Received(cause=cause, position=position, whole=arrival.whole, long=arrival.chars > LONG_CHARS))
    return True
