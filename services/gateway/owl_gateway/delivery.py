"""Sending letters: a chat letter at most once, an urgent one at least once."""

import asyncio
import contextlib
import time
from collections.abc import Iterator
from typing import Any

import structlog

from owl_core.connection import is_outage
from owl_core.consumer import Handler, Subscription
from owl_core.events import Delivered, Event, LetterKind, Outbound, Outcome, Progress, channel_stream, new_id
from owl_core.payloads import STALE_SECONDS, Letter, letter_key
from owl_core.runtime import Runtime
from owl_core.store import OUTAGE_PAUSE_SECONDS, Transaction
from owl_gateway.channel import Away, Channel, Parcel, Priority
from owl_gateway.deadline import within
from owl_gateway.metrics import ANSWER_SECONDS, SENDS
from owl_gateway.outage import OutageWatch
from owl_gateway.recent import Recent
from owl_gateway.storage import Mark, attempt_key, unanswered_key
from owl_gateway.text import lines

ORDINARY_SLOTS = 256
URGENT_SLOTS = 4096
"""A held hotline keeps its slot, so there are far more than can be issued while one is held."""
MAX_REMEMBERED = 10_000
RECHECK_SECONDS = 0.5

log = structlog.get_logger()


class Delivery:
    def __init__(self, runtime: Runtime, channel: Channel, watch: OutageWatch) -> None:
        self._store, self._stopping = runtime.store, runtime.stopping
        self._channel, self._watch = channel, watch
        self._answered: Recent[asyncio.Event] = Recent(STALE_SECONDS, MAX_REMEMBERED)
        self._already = asyncio.Event()
        self._already.set()
        self._waiting: set[asyncio.Task[Any]] = set()
        ordinary, urgent = channel_stream(channel.name), channel_stream(channel.name, urgent=True)
        handlers: dict[type[Event], Handler] = {Outbound: self._deliver, Progress: self._show}
        runtime.bus.subscribe(Subscription(ordinary, "gateway", handlers, ORDINARY_SLOTS, _by_chat))
        runtime.bus.subscribe(
            Subscription(urgent, "gateway-urgent", {Outbound: self._deliver}, URGENT_SLOTS, None)
        )
        runtime.background("waiting letters", self._give_up_on_stop)

    async def _show(self, event: Progress, _: Transaction) -> None:
        self._channel.observe(event)

    async def _deliver(self, event: Outbound, tx: Transaction) -> None:
        """Reads nothing through `tx`, because a conflict would run the send again."""
        if event.kind is not LetterKind.SILENCE:
            outcome = await (self._send_urgent(event) if event.urgent else self._send_once(event))
            _record(event, outcome, tx)
        for message in event.answers:
            self._release(message)
            tx.delete(unanswered_key(message))
        self._watch.answered(event.answers)
        self._channel.observe(event)

    async def _send_once(self, event: Outbound) -> Outcome | None:
        """None when the letter is gone."""
        attempt = Mark(by=new_id())

        async def mark(tx: Transaction) -> Letter | Outcome | None:
            letter, marker = letter_key(event.cause, event.letter), attempt_key(event.letter)
            await tx.fetch(letter, marker)
            if not tx.get(letter):
                return None
            if (earlier := tx.get(marker)) and earlier.by != attempt.by:
                return Outcome.UNKNOWN
            tx.put(marker, attempt)
            return tx.get(letter)

        while True:
            await self._wait_to_send(event, Priority.ORDINARY)
            try:
                found = await self._store.transact(event.cause, mark)
                return await self._send_if_fresh(event, found) if isinstance(found, Letter) else found
            except Away:
                await self._unmark(event)
            except Exception as error:
                if not is_outage(error):
                    raise
                await asyncio.sleep(OUTAGE_PAUSE_SECONDS)

    async def _send_if_fresh(self, event: Outbound, letter: Letter) -> Outcome:
        """A reply that an apology replaces has failed, which keeps it out of history."""
        if not _is_stale(event, letter):
            return await self._send(event, letter, Priority.ORDINARY)
        await self._send(event, Letter(account=letter.account, text=lines("stale")), Priority.ORDINARY)
        return Outcome.FAILED

    async def _unmark(self, event: Outbound) -> None:
        """Nothing was written, so whichever process is alive when the channel returns may send it."""

        async def forget(tx: Transaction) -> None:
            tx.delete(attempt_key(event.letter))

        await self._store.transact(event.cause, forget, patient=True)

    async def _send_urgent(self, event: Outbound) -> Outcome | None:
        """Never marked, since it is repeated anyway. Read before the wait, so it can go without Redis."""
        key = letter_key(event.cause, event.letter)
        letter = await self._store.read(key)
        while letter:
            await self._wait_to_send(event, Priority.URGENT)
            try:
                letter = await within(RECHECK_SECONDS, lambda: self._store.read(key))
            except Exception as error:
                log.warning("urgent_letter_unchecked", error=type(error).__name__)
            with contextlib.suppress(Away):
                return await self._send(event, letter, Priority.URGENT) if letter else None
        return None

    async def _send(self, event: Outbound, letter: Letter, priority: Priority) -> Outcome:
        waited = time.time() - event.cause.at
        outcome = await self._channel.send(Parcel(event.cause, letter, event.kind, event.route, priority))
        ANSWER_SECONDS.labels(event.kind).observe(max(0.0, waited))
        return outcome

    async def _wait_to_send(self, event: Outbound, priority: Priority) -> None:
        with self._only_waiting():
            if (held := event.due - time.time()) > 0:
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(held):
                        await self._answer_to(event.cause.id).wait()
            await self._channel.turn(priority)

    def _release(self, message: str) -> None:
        """Remembered, because a reply can be sent before its hotline is even read."""
        if held := self._answered.get(message):
            held.set()
        self._answered.put(message, self._already)

    def _answer_to(self, message: str) -> asyncio.Event:
        if not (answer := self._answered.get(message)):
            self._answered.put(message, answer := asyncio.Event())
        return answer

    @contextlib.contextmanager
    def _only_waiting(self) -> Iterator[None]:
        """The entry of a handler that is cancelled here stays unacknowledged, for the next process."""
        task = asyncio.current_task()
        if task is None or self._stopping.is_set():
            raise asyncio.CancelledError
        self._waiting.add(task)
        try:
            yield
        finally:
            self._waiting.discard(task)

    async def _give_up_on_stop(self) -> None:
        await self._stopping.wait()
        for task in self._waiting:
            task.cancel()


def _is_stale(event: Outbound, letter: Letter) -> bool:
    """Only a model's ordinary reply can be: an answer to a crisis is worth having however late."""
    trace = letter.trace
    if event.kind is not LetterKind.REPLY or not trace or trace.failure or trace.level.is_crisis:
        return False
    return time.time() - event.cause.at > STALE_SECONDS


def _record(event: Outbound, outcome: Outcome | None, tx: Transaction) -> None:
    """No personal write here: an erasure would void the commit, and the receipt with it."""
    tx.delete(letter_key(event.cause, event.letter))
    tx.delete(attempt_key(event.letter))
    if outcome and event.receipt:
        tx.publish(Delivered(cause=event.cause, kind=event.kind, receipt=event.receipt, outcome=outcome))
    tx.after(SENDS.labels(event.kind, outcome or "erased").inc)
    if outcome in (Outcome.UNKNOWN, Outcome.FAILED):
        tx.after(lambda: log.warning("letter_unconfirmed", kind=event.kind, outcome=outcome))


def _by_chat(event: Event) -> str:
    return event.cause.chat
