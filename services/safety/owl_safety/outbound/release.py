"""The way out: the single gate between a model's text and a person."""

import re

from owl_core.contracts.events import Drafted, Failure, Handling, MessageKind, Raised, Route, TurnReady
from owl_core.contracts.levels import Kind
from owl_core.contracts.payloads import Answer, Draft, Listing, Turn, answer_key, draft_key, turn_key
from owl_core.personas import persona_labels
from owl_safety.cases import response
from owl_safety.lines import say
from owl_safety.metrics import GATE
from owl_safety.outbound.gate import Fault, find_fault
from owl_safety.outbox import paginate
from owl_safety.policy import bursts, intents
from owl_safety.policy.case import Evidence
from owl_safety.policy.context import Context
from owl_safety.policy.effects import Answered, KeepForReview, Measure, Publish, Put, Send, Steps, Timer
from owl_safety.policy.manner import discreet_route, give_notice, urgency_for
from owl_safety.policy.state import StudentState


def release(
    event: Drafted, turn: Turn, draft: Draft, pictures: Evidence | None, state: StudentState, context: Context
) -> Steps[None]:
    """`pictures` is the detector's reading of what the turn's pictures show."""
    # The draft waits while a second opinion on its messages may still come in time.
    asked = [state.chat.opinions[each.id] for each in turn.fragments if each.id in state.chat.opinions]
    deadline = max((opinion.deadline for opinion in asked), default=0)
    if deadline > context.now and not event.care.level.is_crisis:
        state.chat.parked = f"draft:{event.draft}"
        yield Timer(state.chat.parked, deadline, event)
        return
    state.chat.parked = ""
    yield Put(draft_key(event.cause, event.draft), None)
    if draft.unsuitable_picture and not event.stopped:
        yield KeepForReview("picture", Kind.NONE, draft.seen)
    if pictures and pictures.kind.level.is_crisis:
        finding = pictures._replace(reason=f"picture:{pictures.reason}")
        yield from response.respond(state, context, finding, reply_coming=True)
        yield Publish(Raised(cause=event.cause, kind=pictures.kind))
    yield from _judge_draft(state, context, event, turn, draft)


def _judge_draft(
    state: StudentState, context: Context, event: Drafted, turn: Turn, draft: Draft
) -> Steps[None]:
    kind = state.chat.crisis_with(event.care.kind, context.now)
    care = event.care.model_copy(update={"kind": kind})
    by_model = draft.trace.failure is None and not draft.unsuitable_picture
    raised = by_model and kind.level.is_crisis and not event.care.level.is_crisis
    fault = _fault(context, draft.text, turn, care) if by_model and not raised else None
    if raised or (fault and set(event.stopped) <= {"raised"}):
        reason = fault or "raised"
        yield _count(context, draft, "redone", reason)
        yield Publish(
            TurnReady(cause=event.cause, turn=event.turn, care=care, stopped=(*event.stopped, reason))
        )
        return
    yield _count(context, draft, "replaced" if fault else "passed", fault or "")
    text = draft.text
    if fault or not by_model:
        text = f"{_stand_in(state, context, draft, kind, fault)}\n{draft.unseen}".strip()
    actions = (*event.stopped, *([fault, "replaced"] if fault else []))
    if intents.asks_secrecy(turn.words):
        text, actions = f"{say('secrecy_exception')}\n{text}", (*actions, "secrecy_exception")
    trace = draft.trace.model_copy(update={"level": kind.level, "gate": actions})
    answer = Answer(
        text=text, kind=kind, rendered=draft.rendered, asked=draft.asked and not fault, trace=trace
    )
    yield from _send(state, context, event, turn, answer)


def _fault(context: Context, text: str, turn: Turn, care: Handling) -> Fault | None:
    own_numbers = re.findall(r"\d[\d-]{2,}\d", context.settings.school_contact)
    prompt = context.persona.system_prompt
    return find_fault(
        text, words=turn.words, crisis=care.level.is_crisis, prompt=prompt, known_numbers=own_numbers
    )


def _stand_in(state: StudentState, context: Context, draft: Draft, kind: Kind, fault: Fault | None) -> str:
    if kind.level.is_crisis:
        return say("crisis_fallback_friend" if kind is Kind.FRIEND else "crisis_fallback")
    if fault:
        return say(f"gate_{fault}", botName=context.persona.name)
    if draft.unsuitable_picture:
        return say("unsuitable_picture")
    lines = context.persona.lines
    usual = lines.low if kind is Kind.STRESS else lines.unavailable
    choices = lines.stale if draft.trace.failure is Failure.STALE else usual
    state.chat.local_lines += 1  # In rotation, so that an outage never says the same thing twice running.
    return context.persona.fill(choices[state.chat.local_lines % len(choices)])


def _send(state: StudentState, context: Context, event: Drafted, turn: Turn, answer: Answer) -> Steps[None]:
    ids, route = tuple(fragment.id for fragment in turn.fragments), discreet_route(state, context)
    yield Put(turn_key(event.cause, event.turn), None)
    yield Put(answer_key(event.cause, event.turn), answer)
    yield Send(answer.text, MessageKind.REPLY, route, urgency_for(state, context), answer.trace, event.turn)
    hotline_owed = any(message in state.chat.hotlined for message in ids)
    in_crisis = state.recent.in_crisis(context.now)
    if not (hotline_owed or (in_crisis and state.recent.hotlined)):  # Else it follows the hotline's receipt.
        yield from give_notice(state, context, route)
    if not (hotline_owed or in_crisis):
        # They speak of all the time that the student spends with her, which is not a group's business.
        route = Route.PRIVATE_ELSE_CHAT if context.cause.group else Route.CHAT
        while state.chat.reminders:
            yield Send(say(state.chat.reminders.pop()), MessageKind.NOTICE, route)
    bursts.settle(state.chat, ids)
    yield Answered(ids, hotline_owed)


def _count(context: Context, draft: Draft, action: str, fault: str) -> Measure:
    persona, trace = context.persona, draft.trace
    labels = persona_labels(trace.persona or persona.id, trace.version or persona.card.version)
    return Measure(GATE.labels(action, fault, *labels))


def gated_pages(listing: Listing) -> list[str]:
    """Facts and summaries are a model's text too."""
    return paginate(
        [
            line.label + (say("withheld") if line.ungated and find_fault(line.text) else line.text)
            for line in listing.lines
        ]
    )
