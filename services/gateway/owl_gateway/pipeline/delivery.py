"""Sending messages: an ordinary one at most once, a hotline or a page at least once."""

import asyncio
import math

import structlog
from cachetools import TTLCache

from owl_core import clock
from owl_core.bus.consumer import Handler, Subscription
from owl_core.clock import HOUR
from owl_core.contracts.events import (
    Delivered,
    Event,
    MessageKind,
    Origin,
    Outbound,
    Outcome,
    Progress,
    Way,
    channel_stream,
)
from owl_core.contracts.payloads import STALE_SECONDS, OutgoingMessage, text_key
from owl_core.runtime import Runtime
from owl_core.store import Transaction, trace
from owl_core.store.connection import is_outage
from owl_core.store.transaction import OUTAGE_PAUSE_SECONDS
from owl_gateway.channel import Away, Channel, Report, SendRequest, is_connected
from owl_gateway.metrics import ANSWER_SECONDS, SENDS
from owl_gateway.pipeline.deadline import within
from owl_gateway.pipeline.outage import OutageWatch
from owl_gateway.pipeline.pacing import Pacer
from owl_gateway.pipeline.send_queue import Part, Result, SendQueue
from owl_gateway.pipeline.tasks import Tasks
from owl_gateway.storage import Mark, attempt_key, unanswered_key
from owl_gateway.text import MAX_SEND_CHARS, lines

ORDINARY_SLOTS = 1024
"""More than can be sent before a reply goes stale, so that the pacer chooses among them all."""
URGENT_SLOTS = 4096
"""A held hotline keeps its slot, so there are far more than can be issued while one is held."""
SPARE_SLOTS = 64
"""The rest of a crowd waits in Redis, however large it is."""
MAX_REMEMBERED = 10_000
CLAIM_SECONDS = 1.0
PAGE_TRIES = 3
CONNECTION_POLL_SECONDS = 0.25
JOINT = "\n\n"

log = structlog.get_logger()


class Delivery:
    def __init__(self, runtime: Runtime, channel: Channel, watch: OutageWatch, pacer: Pacer | None) -> None:
        self._store, self._stopping = runtime.store, runtime.stopping
        self._channel, self._watch, self._pacer = channel, watch, pacer
        self._answered: TTLCache[str, bool] = TTLCache(MAX_REMEMBERED, STALE_SECONDS)
        self._replied: TTLCache[str, float] = TTLCache(MAX_REMEMBERED, HOUR)
        """By chat, the time of the last message that she has replied to."""
        self._turned_away: TTLCache[tuple[str, int], float] = TTLCache(MAX_REMEMBERED, HOUR)
        """By chat and wording, when such a line last went."""
        self._queues: dict[str, SendQueue] = {}
        self._senders = Tasks(2 * (ORDINARY_SLOTS + URGENT_SLOTS + SPARE_SLOTS))
        handlers: dict[type[Event], Handler] = {Outbound: self._deliver, Progress: self._show}
        for stream, group, slots in (
            (channel_stream(channel.name), "gateway", ORDINARY_SLOTS),
            (channel_stream(channel.name, urgent=True), "gateway-urgent", URGENT_SLOTS),
            (channel_stream(channel.name, spare=True), "gateway-spare", SPARE_SLOTS),
        ):
            runtime.bus.subscribe(Subscription(stream, group, handlers, slots, None, active=self._connected))
        runtime.background("messages at a stop", self._give_up_on_stop)
        runtime.every(CONNECTION_POLL_SECONDS, "messages with no connection", self._give_up_if_disconnected)
        runtime.resources.push_async_callback(self._senders.close)

    def _connected(self) -> bool:
        return is_connected(self._channel)

    async def _show(self, event: Progress, _: Transaction) -> None:
        self._channel.observe(event)

    async def _deliver(self, event: Outbound, tx: Transaction) -> None:
        """Reads nothing through `tx`, because a conflict would run the send again."""
        if event.turns_away and self._pacer:
            _record(event, *await self._turn_away_once(event), tx)
        elif event.kind is not MessageKind.SILENCE:
            _record(event, *await self._wait_until_settled(event), tx)
        for message in event.answers:
            self._release(event.cause, message)
            tx.delete(unanswered_key(message))
        self._watch.answered(event.answers)
        self._channel.observe(event)

    async def _turn_away_once(self, event: Outbound) -> tuple[Result, Way]:
        """One line answers all that was written before it went, so those in a queue cost one send each."""
        outgoing = await self._store.read(text_key(event))
        if outgoing is None or outgoing.notice or event.receipts or event.carries:
            return await self._wait_until_settled(event)
        line = (event.cause.chat, hash(outgoing.text))
        if self._turned_away.get(line, 0) > event.cause.at:
            return "dropped", ""
        self._turned_away[line] = math.inf
        try:
            result, way = await self._wait_until_settled(event)
        finally:
            self._turned_away.pop(line, None)
        if result not in (Outcome.FAILED, "dropped", "erased"):
            self._turned_away[line] = clock.now()
        return result, way

    async def _wait_until_settled(self, event: Outbound) -> tuple[Result, Way]:
        outgoing = None
        if event.kind is MessageKind.REPLY:
            self._replied[event.cause.chat] = event.cause.at
        elif event.turns_away and self._replied.get(event.cause.chat, 0) > event.cause.at:
            return "dropped", ""  # They have tried again meanwhile, and got through.
        if event.urgent and not (outgoing := await self._store.read(text_key(event))):
            return "erased", ""
        if self._stopping.is_set():
            raise asyncio.CancelledError
        held_until = 0 if self._answered.get(event.cause.id) else event.due
        part = Part(event, event.priority, held_until, event.expires or math.inf, outgoing)
        recipient = outgoing.account if outgoing and not event.cause.person else event.cause.chat
        if recipient not in self._queues:
            self._queues[recipient] = SendQueue(self._channel, self._pacer, self._send)
            self._senders.start(self._drain(recipient))
        self._queues[recipient].add(part)
        return await part.result, part.way

    async def _drain(self, recipient: str) -> None:
        queue = self._queues[recipient]
        try:
            while queue.parts:
                await queue.run()
        except Exception as error:
            for part in queue.parts:
                if not part.result.done():
                    part.result.set_exception(error)
        finally:
            del self._queues[recipient]

    def _release(self, cause: Origin, message: str) -> None:
        """Remembered, because a reply can be sent before its hotline is even read."""
        self._answered[message] = True
        if queue := self._queues.get(cause.chat):
            queue.release(message)

    async def _send(self, first: Part, batch: list[Part]) -> None:
        if not (messages := await self._claim(first, batch)):
            return
        late = {part for part, outgoing in messages.items() if _is_stale(part.event, outgoing)}
        for part in late:
            messages[part] = messages[part].model_copy(update={"text": lines("stale"), "trace": None})
        for part in messages:
            part.tries += 1
        try:
            outcome, way = Report.of(await self._hand_over(messages))
        except Away:
            await self._unclaim(list(messages))
            return
        for part in messages:
            ANSWER_SECONDS.labels(part.event.kind).observe(max(0.0, part.tried_at - part.event.cause.at))
            part.way = way
            if not self._goes_again(part, outcome):
                # A reply that an apology replaces has failed, which keeps it out of history.
                part.settle(Outcome.FAILED if part in late else outcome)

    def _goes_again(self, part: Part, outcome: Outcome) -> bool:
        """Safety repeats a hotline in doubt, but only so often: an outage must not use those up."""
        if outcome is not Outcome.UNKNOWN or not part.event.urgent or part.way == "in_review":
            return False
        return not self._channel.online or (
            part.event.kind is not MessageKind.HOTLINE and part.tries < PAGE_TRIES
        )

    async def _hand_over(self, messages: dict[Part, OutgoingMessage]) -> Outcome | Report:
        lead = min(messages, key=lambda part: (not part.event.urgent, part.priority))
        event, outgoing, priority = lead.event, messages[lead], min(part.priority for part in messages)

        receipts = tuple(receipt for part in messages for receipt in part.event.receipts)
        # Safety writes a hotline anew for each try, under the same receipt.
        resent = event.kind is MessageKind.HOTLINE
        ids = tuple(sorted((resent and part.event.receipt) or part.event.letter for part in messages))

        def request(text: str, kind: MessageKind) -> SendRequest:
            about = outgoing.trace if kind is event.kind else None
            ends = outgoing.ends if kind is event.kind else ""
            own = outgoing.model_copy(update={"text": text, "notice": "", "trace": about, "ends": ends})
            return SendRequest(
                event.cause,
                own,
                kind,
                event.route,
                priority,
                event.receipt,
                receipts,
                ids,
            )

        if self._pacer:
            texts = [text for each in messages.values() for text in (each.text, each.notice) if text]
            alerts = event.urgent and not event.about and len(messages) > 1
            return await self._channel.send(
                request(JOINT.join(dict.fromkeys(texts) if alerts else texts), event.kind)
            )
        outcome = await self._channel.send(request(outgoing.text, event.kind))
        if outgoing.notice:
            await self._send_notice(request(outgoing.notice, MessageKind.NOTICE))
        return outcome

    async def _send_notice(self, notice: SendRequest) -> None:
        """Away must not escape, because the message before it has gone."""
        try:
            await self._channel.turn(notice.priority)
            await self._channel.send(notice)
        except Away:
            log.warning("letter_unconfirmed", kind=notice.kind, outcome=Outcome.FAILED)

    async def _claim(self, first: Part, batch: list[Part]) -> dict[Part, OutgoingMessage]:
        """The messages that fit one send. Each chat message is marked, so that a crash cannot double it."""

        async def mark(tx: Transaction) -> tuple[dict[Part, OutgoingMessage], dict[Part, Result]]:
            keys = {part: text_key(part.event) for part in batch}
            await tx.fetch(*keys.values(), *(attempt_key(part.event.letter) for part in batch))
            found: dict[Part, OutgoingMessage] = {}
            over: dict[Part, Result] = {}
            for part, key in keys.items():
                earlier = tx.get(attempt_key(part.event.letter))
                if (outgoing := tx.get(key)) is None:
                    over[part] = "erased"
                elif earlier and earlier.by != part.attempt:
                    over[part] = Outcome.UNKNOWN
                else:
                    found[part] = outgoing
            chosen = _fitting(first, found)
            for part in chosen:
                if not part.event.urgent:
                    tx.put(attempt_key(part.event.letter), Mark(by=part.attempt))
            return chosen, over

        try:
            chosen, over = await within(CLAIM_SECONDS, lambda: self._store.transact(Origin(), mark))
        except Exception as error:
            if not (isinstance(error, TimeoutError) or is_outage(error)):
                raise
            if urgent := {part: part.letter for part in batch if part.letter}:
                log.warning("urgent_letter_unchecked", error=type(error).__name__)
            else:
                await asyncio.sleep(OUTAGE_PAUSE_SECONDS)
            return _fitting(first, urgent)
        for part, result in over.items():
            part.settle(result)
        return chosen

    async def _unclaim(self, parts: list[Part]) -> None:
        """Nothing was written, so whichever process is alive when the channel returns may send them."""

        async def forget(tx: Transaction) -> None:
            for part in parts:
                if not part.event.urgent:
                    tx.delete(attempt_key(part.event.letter))

        await self._store.transact(Origin(), forget, patient=True)

    async def _give_up_on_stop(self) -> None:
        await self._stopping.wait()
        while True:
            self._give_up()
            await asyncio.sleep(CONNECTION_POLL_SECONDS)

    async def _give_up_if_disconnected(self) -> None:
        if not self._connected():
            self._give_up()

    def _give_up(self) -> None:
        """The entry of a handler that is cancelled here stays unacknowledged, for another process."""
        for queue in self._queues.values():
            for part in queue.parts:
                if not part.sending:
                    part.result.cancel()


def _fitting(first: Part, messages: dict[Part, OutgoingMessage]) -> dict[Part, OutgoingMessage]:
    """In their order, with room kept for `first`. One that is left out keeps those after it waiting too."""
    sizes = {part: len(each.text) + len(each.notice) + 2 * len(JOINT) for part, each in messages.items()}
    first = first if first in messages else next(iter(messages), first)
    room = MAX_SEND_CHARS - sizes.get(first, 0)
    chosen = {}
    for part, outgoing in messages.items():
        room -= 0 if part is first else sizes[part]
        if part is first or room >= 0:
            chosen[part] = outgoing
    return chosen


def _is_stale(event: Outbound, outgoing: OutgoingMessage) -> bool:
    """Only a model's ordinary reply can be: an answer to a crisis is worth having however late."""
    about = outgoing.trace
    if event.kind is not MessageKind.REPLY or not about or about.failure or about.level.is_crisis:
        return False
    return clock.now() - event.cause.at > STALE_SECONDS


def _record(event: Outbound, result: Result, way: Way, tx: Transaction) -> None:
    """No personal write here: an erasure would void the commit, and the receipt with it."""
    tx.delete(text_key(event))
    tx.delete(attempt_key(event.letter))
    outcome = result if isinstance(result, Outcome) else Outcome.FAILED
    if result != "erased" or event.kind is MessageKind.HUMAN:  # A teacher is waiting to hear.
        for receipt in event.receipts:
            tx.publish(
                Delivered(cause=event.cause, kind=event.kind, receipt=receipt, outcome=outcome, way=way)
            )
    for hotline in event.carries:
        tx.publish(Delivered(cause=event.cause, kind=MessageKind.HOTLINE, receipt=hotline, outcome=outcome))
    trace.note(tx, "send", f"{event.kind} {way if way in ('held', 'in_review') else result}", event.answers)
    tx.after(SENDS.labels(event.kind, result).inc)
    if result in (Outcome.UNKNOWN, Outcome.FAILED):
        tx.after(lambda: log.warning("letter_unconfirmed", kind=event.kind, outcome=result))
