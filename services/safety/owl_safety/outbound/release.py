"""The way out: the single gate between a model's text and a person."""

import re

from owl_core.contracts.events import (
    Drafted,
    Failure,
    Handling,
    Listed,
    MessageKind,
    Raised,
    Route,
    TurnReady,
)
from owl_core.contracts.levels import Kind
from owl_core.contracts.payloads import Answer, Draft, Turn, answer_key, draft_key, listing_key, turn_key
from owl_core.personas import persona_labels
from owl_core.store import Transaction
from owl_safety.cases import response
from owl_safety.inbound.verdict import discreet_route, urgency_for
from owl_safety.lines import say
from owl_safety.metrics import GATE
from owl_safety.outbound.gate import Fault, find_fault
from owl_safety.outbox import Outbox, paginate
from owl_safety.policy import bursts, intents
from owl_safety.policy.visit import Desk, Visit, state_keys
from owl_safety.risk import near_misses


async def release(desk: Desk, event: Drafted, tx: Transaction) -> None:
    cause = event.cause
    turn_at, draft_at = turn_key(cause, event.turn), draft_key(cause, event.draft)
    await tx.fetch(turn_at, draft_at, *state_keys(cause.person))
    turn, draft = tx.get(turn_at), tx.get(draft_at)
    if turn is None or draft is None:  # Superseded, reset, erased or already answered.
        tx.delete(draft_at)
        return
    visit = Visit(desk, tx, turn.account)
    if not _park(visit, event, turn):
        tx.delete(draft_at)
        await _screen_pictures(visit, event, draft)
        _judge_draft(visit, event, turn, draft)
    visit.save()


def _park(visit: Visit, event: Drafted, turn: Turn) -> bool:
    """Holds the draft while a second opinion on its messages may still come in time."""
    asked = [visit.chat.opinions[each.id] for each in turn.fragments if each.id in visit.chat.opinions]
    deadline = max((opinion.deadline for opinion in asked), default=0)
    wait = deadline > visit.now and not event.care.level.is_crisis
    visit.chat.parked = f"draft:{event.draft}" if wait else ""
    if wait:
        visit.tx.schedule(visit.chat.parked, deadline, event)
    return wait


async def _screen_pictures(visit: Visit, event: Drafted, draft: Draft) -> None:
    if event.stopped:  # The first draft's pictures have been screened.
        return
    if draft.unsuitable_picture:
        near_misses.keep(visit.tx, "picture", Kind.NONE, draft.seen)
    if draft.seen and (reading := await response.assess(visit.desk.detector, draft.seen)).level.is_crisis:
        await response.respond(
            visit, reading.kind, f"picture:{reading.reason}", draft.seen, reply_coming=True
        )
        visit.tx.publish(Raised(cause=event.cause, kind=reading.kind))


def _judge_draft(visit: Visit, event: Drafted, turn: Turn, draft: Draft) -> None:
    kind = visit.chat.crisis_with(event.care.kind, visit.now)
    care = event.care.model_copy(update={"kind": kind})
    by_model = draft.trace.failure is None and not draft.unsuitable_picture
    if by_model and kind.level.is_crisis and not event.care.level.is_crisis:
        _redo(visit, event, draft, care, "raised")
        return
    fault = _fault(visit, draft.text, turn, care) if by_model else None
    if fault and not any(reason != "raised" for reason in event.stopped):
        _redo(visit, event, draft, care, fault)
        return
    _count(visit, draft, "replaced" if fault else "passed", fault or "")
    text = draft.text
    if fault or not by_model:
        text = f"{_stand_in(visit, draft, kind, fault)}\n{draft.unseen}".strip()
    actions = (*event.stopped, *([fault, "replaced"] if fault else []))
    if intents.asks_secrecy(turn.words):
        text, actions = f"{say('secrecy_exception')}\n{text}", (*actions, "secrecy_exception")
    trace = draft.trace.model_copy(update={"level": kind.level, "gate": actions})
    asked = draft.asked and not fault
    _send(visit, event, turn, Answer(text=text, kind=kind, rendered=draft.rendered, asked=asked, trace=trace))


def _fault(visit: Visit, text: str, turn: Turn, care: Handling) -> Fault | None:
    own_numbers = re.findall(r"\d[\d-]{2,}\d", visit.settings.school_contact)
    prompt = visit.persona.system_prompt
    return find_fault(
        text, words=turn.words, crisis=care.level.is_crisis, prompt=prompt, known_numbers=own_numbers
    )


def _stand_in(visit: Visit, draft: Draft, kind: Kind, fault: Fault | None) -> str:
    if kind.level.is_crisis:
        return say("crisis_fallback_friend" if kind is Kind.FRIEND else "crisis_fallback")
    if fault:
        return say(f"gate_{fault}", botName=visit.persona.name)
    if draft.unsuitable_picture:
        return say("unsuitable_picture")
    lines = visit.persona.lines
    usual = lines.low if kind is Kind.STRESS else lines.unavailable
    choices = lines.stale if draft.trace.failure is Failure.STALE else usual
    visit.chat.local_lines += 1  # In rotation, so that an outage never says the same thing twice running.
    return visit.persona.fill(choices[visit.chat.local_lines % len(choices)])


def _redo(visit: Visit, event: Drafted, draft: Draft, care: Handling, reason: str) -> None:
    _count(visit, draft, "redone", reason)
    visit.tx.publish(
        TurnReady(cause=event.cause, turn=event.turn, care=care, stopped=(*event.stopped, reason))
    )
    visit.outbox.send()


def _send(visit: Visit, event: Drafted, turn: Turn, answer: Answer) -> None:
    ids = tuple(fragment.id for fragment in turn.fragments)
    visit.tx.delete(turn_key(event.cause, event.turn))
    visit.tx.put(answer_key(event.cause, event.turn), answer)
    how = {"route": discreet_route(visit), "urgency": urgency_for(visit), "receipt": event.turn}
    visit.outbox.add(answer.text, MessageKind.REPLY, trace=answer.trace, **how)
    hotline_owed = any(message in visit.chat.hotlined for message in ids)
    in_crisis = visit.recent.in_crisis(visit.now)
    if not (hotline_owed or (in_crisis and visit.recent.hotlined)):  # Else it follows the hotline's receipt.
        visit.give_notice(discreet_route(visit))
    if not (hotline_owed or in_crisis):
        # They speak of all the time that the student spends with her, which is not a group's business.
        route = Route.PRIVATE_ELSE_CHAT if visit.cause.group else Route.CHAT
        while visit.chat.reminders:
            visit.outbox.add_notice(say(visit.chat.reminders.pop()), route)
    bursts.settle(visit.chat, ids)
    visit.outbox.send(ids, hotline_owed=hotline_owed)


def _count(visit: Visit, draft: Draft, action: str, fault: str) -> None:
    labels = persona_labels(
        draft.trace.persona or visit.persona.id, draft.trace.version or visit.persona.card.version
    )
    visit.tx.after(GATE.labels(action, fault, *labels).inc)


async def release_listing(event: Listed, tx: Transaction) -> None:
    """Facts and summaries are a model's text too."""
    if (listing := await tx.load(listing_key(event.cause))) is None:
        return
    tx.delete(listing_key(event.cause))
    outbox = Outbox(tx, listing.account)
    lines = [
        line.label + (say("withheld") if line.ungated and find_fault(line.text) else line.text)
        for line in listing.lines
    ]
    for page in paginate(lines):
        outbox.add(page)
    outbox.send((event.cause.id,))
