"""What each event does to a conversation."""

import math

from owl_core.contracts.events import (
    Action,
    ConversationDue,
    Delivered,
    JobDone,
    Origin,
    Outcome,
    Position,
    Purpose,
    Raised,
    Recalled,
    Requeued,
    Screened,
    Typing,
)
from owl_core.contracts.levels import Kind
from owl_core.contracts.payloads import IncomingMessage, answer_key, incoming_key, job_key, result_key
from owl_core.store import Transaction, erased_at
from owl_core.store.transaction import written_between
from owl_core.text import shorten
from owl_memory.facts import jobs
from owl_memory.facts.slots import Slot
from owl_memory.history.conversation import PastTurn, PendingMessage, Words, awaiting_opinions
from owl_memory.metrics import FACTS_REJECTED, GAPS, PARSE_FAILURES, TURNS
from owl_memory.settings import MemorySettings
from owl_memory.turns import listings
from owl_memory.turns.session import Session

GAP_SECONDS = 30
"""Long enough for an entry held by a crashed safety process to be reclaimed."""
MAX_KEPT_CHARS = 2000


def _gap_timer(cause: Origin, position: Position, ahead: int = 0) -> str:
    return f"gap:{cause.chat}:{position.run}:{position.seq + ahead}"


async def take_message(settings: MemorySettings, event: Screened, tx: Transaction) -> None:
    cause = event.cause
    if event.action is Action.FORGET:  # Safety has erased everything; writing now would leave a trace.
        tx.hasten(_gap_timer(cause, event.position, 1))
        for message in await written_between(tx.store, incoming_key(cause), cause, cause.at, math.inf):
            tx.hasten(f"waiting:{message}")
        return
    session = await Session.begin(settings, tx, incoming_key(cause))
    chat = session.chat
    if chat.has_in_hand(cause.id):
        session.keep_until_answered(event)
        return
    if raised := chat.raised.pop(cause.id, None):
        event = event.model_copy(update={"alarming": True})
    if await _must_wait(session, event):
        chat.gap_timers[cause.id] = _gap_timer(cause, event.position)
        chat.gap_until = session.now + GAP_SECONDS
        tx.schedule(
            _gap_timer(cause, event.position), chat.gap_until, event.model_copy(update={"waited": True})
        )
        tx.after(GAPS.inc)
        await session.end()
        return
    chat.reach(event.position)
    chat.gap_timers.pop(cause.id, None)
    if chat.gap_until > session.now or not session.exists:
        tx.hasten(_gap_timer(cause, event.position, 1))
    incoming = tx.get(incoming_key(cause))
    if incoming and event.action is not Action.SKIP and incoming.fragment.ref not in chat.recalled:
        chat.account, chat.nickname, chat.last_at = incoming.account, incoming.nickname, session.now
        await _act(session, event, incoming, raised)
    if event.alarming:
        chat.note_crisis(session.now)
    await session.end()
    if chat.has_in_hand(cause.id):
        session.keep_until_answered(event)
    else:
        tx.delete(incoming_key(cause))


async def _must_wait(session: Session, event: Screened) -> bool:
    if event.waited or event.alarming or not session.chat.is_ahead(event.position):
        return False
    # An erasure takes the place in the numbering with it, which only looks like a gap.
    return session.exists or await erased_at(session.tx.store, event.cause.person) < event.position.run


async def _act(session: Session, event: Screened, incoming: IncomingMessage, raised: Kind | None) -> None:
    chat = session.chat
    fragment = incoming.fragment.model_copy(update={"text": shorten(incoming.fragment.text, MAX_KEPT_CHARS)})
    match event.action:
        case Action.TURN:
            chat.local_only = event.care.local_only
            message = PendingMessage(
                cause=event.cause,
                fragment=fragment,
                care=event.care,
                not_before=event.not_before,
            )
            if raised:
                message.raise_to(raised)
            session.enqueue(message)
            if event.alarming:
                await session.supersede()
        case Action.RECORD:
            words = [Words(ref=fragment.ref, text=fragment.text)]
            kind, pending = raised or Kind.NONE, awaiting_opinions(event.cause)
            chat.history.append(
                PastTurn(words=words, reply=incoming.fixed_reply, kind=kind, read=True, pending=pending)
            )
            await jobs.summarise(session.tx, chat, chat.cut(), session.now)
        case Action.STOP | Action.RESET:
            await session.revoke()
            chat.waiting = []
            if event.action is Action.RESET:
                chat.closing = []
                chat.forget_history()
                # As with a fact, what was said since the last rest goes with the conversation.
                session.worries.drop_since(session.now - session.settings.rest_seconds)
        case Action.LIST_FACTS:
            listings.list_facts(session)
        case Action.DROP_FACT:
            listings.drop_fact(session, event.number)
        case Action.EXPORT:
            await listings.export(session)


async def take_crisis(settings: MemorySettings, event: Raised, tx: Transaction) -> None:
    session = await Session.begin(settings, tx)
    chat, message = session.chat, event.cause.id
    chat.raise_message(message, event.kind)
    for past in chat.history:
        if message in past.pending:
            session.worries.drop_from(past.text)
            session.listen_for_worry(past, event.cause.at)
    chat.note_crisis(session.now)
    if message in chat.gap_timers:
        tx.hasten(chat.gap_timers[message])
    if chat.is_waiting(message):
        await session.supersede()
    await session.end()


async def take_receipt(settings: MemorySettings, event: Delivered, tx: Transaction) -> None:
    key = answer_key(event.cause, event.receipt)
    session = await Session.begin(settings, tx, key)
    tx.delete(key)
    chat = session.chat
    if (turn := chat.finish(event.receipt)) is None:
        return
    if (answer := tx.get(key)) and event.outcome is not Outcome.FAILED:
        if past := chat.remember(turn, answer):
            session.listen_for_worry(past, turn.cause.at)
        if answer.asked and turn.slot:
            session.facts.slots.setdefault(turn.slot, Slot()).asked_at = session.now
        await jobs.summarise(tx, chat, chat.cut(), session.now)
        tx.after(TURNS.labels("answered").inc)
    await session.end()


async def take_result(settings: MemorySettings, event: JobDone, tx: Transaction) -> None:
    job_at, result_at = job_key(event.cause, event.job), result_key(event.cause, event.job)
    session = await Session.begin(settings, tx, job_at, result_at)
    tx.delete(job_at)
    tx.delete(result_at)
    job, result = tx.get(job_at), tx.get(result_at)
    if (running := session.chat.jobs.pop(event.job, None)) is None or job is None:
        return  # What it read has since been reset, recalled or erased.
    answer = jobs.parse_object(result.text) if result else None
    if answer is not None and event.purpose is Purpose.EXTRACTION:
        rejected = session.worries.learn(answer.pop("worries", None), job.lines, running.said)
        rejected += session.facts.learn(answer, job.lines, running.at, running.said)
        session.facts.turns_read += running.turns
        tx.after(lambda: FACTS_REJECTED.inc(rejected))
    elif answer is not None and isinstance(summary := answer.get("summary"), str):
        session.chat.summary = jobs.safe_summary(summary) or session.chat.summary
    else:
        tx.after(PARSE_FAILURES.labels(event.purpose).inc)
    await session.end()


async def take_recall(settings: MemorySettings, event: Recalled, tx: Transaction) -> None:
    session = await Session.begin(settings, tx)
    if session.exists:
        for words in (words for past in session.chat.history for words in past.words):
            if words.ref == event.ref:
                session.worries.drop_from(words.text)
        session.chat.withdraw(event.ref)
        await session.end()


async def take_typing(settings: MemorySettings, event: Typing, tx: Transaction) -> None:
    session = await Session.begin(settings, tx)
    if session.chat.waiting:
        session.chat.typing_until = event.until
        await session.end()


async def take_place(settings: MemorySettings, event: Requeued, tx: Transaction) -> None:
    session = await Session.begin(settings, tx)
    if moved := [message for message in session.chat.waiting if message.cause.id in event.messages]:
        for message in moved:
            message.not_before = min(message.not_before, event.not_before)
        await session.end()


async def wake(settings: MemorySettings, _: ConversationDue, tx: Transaction) -> None:
    session = await Session.begin(settings, tx)
    if session.exists:
        await session.end()
