"""The way in: tag the level first, and only then admit."""

import time
from collections.abc import Sequence

import structlog

from owl_core.contracts.backlog import backlog_key
from owl_core.contracts.events import Action, Event, Origin, Recalled, Received, Screened, Urgency
from owl_core.contracts.levels import Kind
from owl_core.contracts.payloads import Fragment, IncomingMessage, Trace, incoming_key, unscreened_key
from owl_core.contracts.records import index_key
from owl_core.contracts.spend import spend_key
from owl_core.store import Store, Transaction
from owl_safety.cases import response
from owl_safety.inbound import commands, staff_commands
from owl_safety.inbound.admission import admit
from owl_safety.inbound.student_commands import obey
from owl_safety.inbound.verdict import Verdict, urgency_for
from owl_safety.limits.budgets import within_budget
from owl_safety.limits.live import InForce, scopes_of
from owl_safety.metrics import SCREENED
from owl_safety.outbox import Outbox
from owl_safety.policy import bursts
from owl_safety.policy.state import TAIL_CHARS, RecentChats, TailLine, activity_key, recent_key
from owl_safety.policy.visit import Desk, Visit, state_keys
from owl_safety.risk import near_misses, opinion

FORGET_RETRY_SECONDS = 0.25
FORGET_WAIT_SECONDS = 25
_ANSWERED_LATER = (Action.TURN, Action.LIST_FACTS, Action.DROP_FACT, Action.EXPORT)
_ENDS_THE_TURN = (Action.STOP, Action.RESET, Action.FORGET)

log = structlog.get_logger()


async def screen(desk: Desk, event: Received, tx: Transaction) -> None:
    cause = event.cause
    spends = tuple(spend_key(scope) for scope in scopes_of(cause))
    await tx.fetch(incoming_key(cause), *state_keys(cause.person), peek=(*spends, backlog_key(cause.channel)))
    tx.command("ZREM", unscreened_key(cause.channel), cause.id)
    incoming = tx.get(incoming_key(cause))
    if incoming and await _erases_too_soon(tx, incoming):
        tx.schedule(f"forget:{cause.id}", time.time() + FORGET_RETRY_SECONDS, event)
        return
    staff_answer = incoming and await staff_commands.answer(
        desk, tx, incoming.account, incoming.fragment.text
    )
    if incoming is None or staff_answer:
        outbox = Outbox(tx, incoming.account if incoming else "")
        if staff_answer:
            outbox.add(staff_answer, urgency=Urgency.EPISODE)
        outbox.send((cause.id,))
        tx.publish(Screened(cause=cause, position=event.position, action=Action.SKIP))
        return
    await _screen_student(Visit(desk, tx, incoming.account), event, incoming)


async def in_danger(desk: Desk, store: Store, queued: Sequence[Event]) -> set[str]:
    """Who should pass a backlog. The detector alone costs a small part of what screening does."""
    keys = tuple(incoming_key(event.cause) for event in queued if isinstance(event, Received))
    tx = Transaction(store, Origin())
    await tx.fetch(peek=keys)
    return {
        key.person
        for key in keys
        if (incoming := tx.get(key))
        and (await response.assess(desk.detector, incoming.fragment.text)).level.is_crisis
    }


async def _erases_too_soon(tx: Transaction, incoming: IncomingMessage) -> bool:
    """A /忘记 that has overtaken a message, after a crash or between replicas, would take its hotline."""
    if commands.parse(incoming.fragment.text) != commands.Parsed(commands.Command.FORGET):
        return False
    cause, redis = tx.cause, tx.store.redis
    prefix = incoming_key(cause).name.removesuffix(cause.id)
    keys = map(str, await redis.zrangebyscore(index_key(cause.person), "(0", f"({cause.at}"))
    earlier = [key.removeprefix(prefix) for key in keys if key.startswith(prefix)]
    arrivals = await redis.zmscore(unscreened_key(cause.channel), earlier) if earlier else []
    return any(at and time.time() - at < FORGET_WAIT_SECONDS for at in arrivals)


async def _screen_student(visit: Visit, event: Received, incoming: IncomingMessage) -> None:
    tx, cause, fragment = visit.tx, visit.cause, incoming.fragment
    parsed = commands.parse(fragment.text)
    reading, evidence = await response.judge(visit.desk.detector, fragment, visit.chat, cause.at)
    kind = reading.kind
    limits = await visit.desk.limits.in_force(cause)
    shareable = not visit.awaits_consent
    verdict = await (
        obey(visit, parsed) if parsed else admit(visit, fragment, kind, limits, whole=event.whole)
    )
    later = verdict.action in _ANSWERED_LATER

    await response.respond(
        visit,
        kind,
        reading.reason,
        evidence,
        reply_coming=later,
        flooding=verdict.limited,
        asked=verdict.asked,
    )
    if reading.near_miss and not kind.level.is_crisis and not verdict.limited:
        near_misses.keep(tx, "close", kind, fragment.text)
    if shareable and not verdict.plain:
        await _ask_opinion(visit, fragment, kind, verdict, limits)
    if not parsed:
        text = fragment.text[-TAIL_CHARS:]
        visit.chat.tail.append(
            TailLine(id=cause.id, ref=fragment.ref, at=cause.at, text=text, kind=kind, shareable=shareable)
        )
    if verdict.action is Action.RECORD:
        tx.put(incoming_key(cause), incoming.model_copy(update={"fixed_reply": verdict.reply}))
    if verdict.action is Action.FORGET:
        tx.erase()
    _answer(visit, verdict, kind)
    visit.outbox.send(() if later else (cause.id,), hotline_owed=cause.id in visit.chat.hotlined)
    if verdict.action in _ENDS_THE_TURN:
        _leave_unanswered(visit)
    if verdict.action is Action.FORGET:
        tx.put(activity_key(cause.person), visit.activity)
    else:
        visit.save()
    tx.publish(
        Screened(
            cause=cause,
            position=event.position,
            action=verdict.action,
            care=verdict.care,
            whole=event.whole,
            alarming=kind.level.is_crisis,
            number=verdict.number,
            not_before=verdict.not_before,
        )
    )
    tx.after(SCREENED.labels(kind.level).inc)
    tx.after(lambda: log.info("screened", risk=kind.level, reason=reading.reason, action=verdict.action))


async def _ask_opinion(
    visit: Visit, fragment: Fragment, kind: Kind, verdict: Verdict, limits: InForce
) -> None:
    # Past the budget, opinions may use half of the reserve; the rest is for answering a crisis.
    reserve = visit.settings.crisis_reserve_percent / 2
    if visit.settings.second_opinion and within_budget(visit, limits, reserve_percent=reserve):
        await opinion.ask(visit, fragment.text, kind, admitted=verdict.action is Action.TURN)


def _answer(visit: Visit, verdict: Verdict, kind: Kind) -> None:
    if not verdict.reply:
        return
    visit.chat.answered_at = visit.now
    # /忘记 is confirmed by a letter that the erasure itself must not take.
    lasting = verdict.action is Action.FORGET
    urgency = verdict.urgency if verdict.limited else min(verdict.urgency, urgency_for(visit))
    visit.outbox.add(
        verdict.reply, trace=Trace(level=kind.level), route=verdict.route, lasting=lasting, urgency=urgency
    )
    if verdict.action is Action.RECORD and verdict.plain:
        visit.give_notice()


def _leave_unanswered(visit: Visit) -> None:
    """Tells the channel that no reply is coming, or it would hold a hotline and apologise for an outage."""
    dropped = tuple(bursts.abandon(visit.chat))
    hotline_owed = any(message in visit.chat.hotlined for message in dropped)
    Outbox(visit.tx, visit.account).send(dropped, hotline_owed=hotline_owed)


async def recall(event: Recalled, tx: Transaction) -> None:
    """A case keeps its words: a student in danger often withdraws them."""
    recent: RecentChats | None = await tx.load(recent_key(event.cause.person))
    if recent and (chat := recent.chats.get(event.cause.group)):
        for line in chat.tail:
            if line.ref == event.ref:
                bursts.withdraw(chat, line.id)
        chat.tail = [line for line in chat.tail if line.ref != event.ref]
        tx.put(recent_key(event.cause.person), recent)
    tx.publish(event.model_copy(update={"screened": True}))
