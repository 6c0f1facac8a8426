"""The way out: the single gate between a model's text and a person."""

from functools import lru_cache

from owl_core.clock import DAY
from owl_core.contracts.events import (
    Delivered,
    Drafted,
    Failure,
    Handling,
    MessageKind,
    Outcome,
    Raised,
    Route,
    StaffStatus,
    TurnReady,
)
from owl_core.contracts.faults import NO_FAULT
from owl_core.contracts.levels import Kind
from owl_core.contracts.payloads import Answer, Draft, Turn, answer_key, draft_key, incoming_key, turn_key
from owl_core.personas import persona_labels
from owl_core.text import phone_numbers
from owl_safety.cases import afterwards, answers, hotline, response
from owl_safety.cases.episode import StudentState, happen
from owl_safety.cases.events import Evidence, Said
from owl_safety.cases.hotline_texts import fallback_line, trimmed
from owl_safety.cases.manner import discreet_route, in_talk, priority_for, staff_status
from owl_safety.context import Context
from owl_safety.effects import Measure, Publish, Put, Steps, Timer, Traced
from owl_safety.inbound import relay
from owl_safety.lines import say
from owl_safety.metrics import GATE
from owl_safety.outbound.fixed_line import fitting_line
from owl_safety.outbound.gate import Fault, disclosure
from owl_safety.outbound.gate.check import examine
from owl_safety.outbound.gate.fault import Verdict
from owl_safety.outbox import Send
from owl_safety.receipts import ReplyReceipt
from owl_safety.risk.near_misses import KeepForReview
from owl_safety.student import bursts
from owl_safety.student.notice import give_notice
from owl_safety.text import intents


def release(
    event: Drafted,
    turn: Turn,
    draft: Draft,
    pictures: Evidence | None,
    state: StudentState,
    context: Context,
) -> Steps[None]:
    """`pictures` is the detector's reading of the turn's pictures."""
    # The draft waits while a second opinion on its messages may still come in time.
    asked = [state.chat.opinions[each.id] for each in turn.fragments if each.id in state.chat.opinions]
    deadline = max((opinion.deadline for opinion in asked), default=0)
    if deadline > context.now and not event.care.level.is_crisis:
        state.chat.parked = f"draft:{event.draft}"
        yield Timer(state.chat.parked, deadline, event)
        return
    state.chat.parked = ""
    for each in turn.fragments:
        state.chat.unread_pictures.pop(each.id, None)
    if draft.unsuitable_picture and not event.stopped:
        yield KeepForReview("picture", Kind.NONE, draft.seen)
    if pictures and pictures.kind.level.is_crisis:
        finding = pictures._replace(reason=f"picture:{pictures.reason}")
        yield from response.respond(state, context, finding, reply_coming=True)
        yield Publish(Raised(cause=event.cause, kind=pictures.kind))
    elif pictures and state.case and state.case.is_watched(context.now) and not state.case.talking:
        shown = Said("student", say("talk_picture", seen=draft.seen), event.cause.at)
        yield from happen(state, shown, context)
    only_pictures = all(each.id in state.chat.relayed for each in turn.fragments)
    if only_pictures or in_talk(state, context):
        yield from _give_way(state, context, event, turn, draft)
    else:
        yield from _judge_draft(state, context, event, turn, draft)
    yield Put(draft_key(event.cause, event.draft), None)


def _take_turn(event: Drafted, turn: Turn) -> Steps[None]:
    """Its messages go with it, or a late erasure would have memory queue them again."""
    yield Put(turn_key(event.cause, event.turn), None)
    for fragment in turn.fragments:
        yield Put(incoming_key(event.cause.model_copy(update={"id": fragment.id})), None)


def _give_way(state: StudentState, context: Context, event: Drafted, turn: Turn, draft: Draft) -> Steps[None]:
    """The teacher gets what a picture shows, and what was said while she was still thinking."""
    ids = tuple(fragment.id for fragment in turn.fragments)
    yield from _take_turn(event, turn)
    yield Publish(
        Delivered(cause=event.cause, kind=MessageKind.REPLY, receipt=event.turn, outcome=Outcome.FAILED)
    )
    unrelayed = [each.text for each in turn.fragments if each.id not in state.chat.relayed]
    said = "\n".join([*unrelayed, *([say("talk_picture", seen=draft.seen)] if draft.seen else [])])
    if said and state.case and state.case.talking:
        yield from happen(state, Said("student", said, event.cause.at), context)
        yield from relay.pass_on(state, context, said)
    bursts.settle(state.chat, ids)
    yield hotline.answered(state.chat, ids)


def _judge_draft(
    state: StudentState, context: Context, event: Drafted, turn: Turn, draft: Draft
) -> Steps[None]:
    kind = state.chat.crisis_with(event.care.kind, context.now)
    care = event.care.model_copy(update={"kind": kind, "staff": staff_status(state, context)})
    by_model = draft.trace.failure is None and not (draft.unsuitable_picture or draft.unsourced)
    raised = by_model and kind.level.is_crisis and not event.care.level.is_crisis
    fault, doubt = _examine(state, context, draft, turn, care) if by_model and not raised else Verdict(None)
    # With nobody to clear a doubt, another draft would be another gamble, and a longer wait.
    gives_way = doubt and (kind.level.is_crisis or care.staff is not StaffStatus.NO_CASE)
    if gives_way:
        fault = doubt
    elif raised or (fault and set(event.stopped) <= {"raised"}):
        reason = fault or "raised"
        yield from _count(context, turn, draft, "redone", reason)
        yield Publish(
            TurnReady(cause=event.cause, turn=event.turn, care=care, stopped=(*event.stopped, reason))
        )
        return
    yield from _count(context, turn, draft, "replaced" if fault else "passed", fault or "")
    text = draft.text
    if fault or not by_model:
        text = f"{_stand_in(state, context, draft, turn.words, kind, fault)}\n{draft.unseen}".strip()
    actions = (*event.stopped, *([fault, "replaced"] if fault else []))
    staff, truth = _truth(state, context)
    if (
        truth
        and intents.asks_if_told(turn.words)
        and truth not in text
        and not disclosure.is_answered(text, staff)
    ):
        text, actions = f"{truth}\n{text}", (*actions, "truth")
    elif intents.asks_secrecy(turn.words):
        text, actions = f"{say('secrecy_exception')}\n{text}", (*actions, "secrecy_exception")
    trace = draft.trace.model_copy(update={"level": kind.level, "gate": actions})
    answer = Answer(
        text=text, kind=kind, rendered=draft.rendered, asked=draft.asked and not fault, trace=trace
    )
    yield from _send(state, context, event, turn, answer)


def _truth(state: StudentState, context: Context) -> tuple[StaffStatus, str]:
    """Who has been told, and the line that says so. She must not deny a case that has just been closed."""
    if (staff := staff_status(state, context)) is not StaffStatus.NO_CASE:
        return staff, say(f"truth_{staff}")
    if (
        context.settings.someone_on_call
        and context.now - state.activity.paged_at < DAY
        and not context.cause.group
    ):
        return StaffStatus.TAKEN, say("truth_closed")
    return staff, ""


@lru_cache(maxsize=16)
def _own_numbers(school_contact: str, prompt: str) -> list[str]:
    return phone_numbers(f"{school_contact}\n{prompt}")


def _examine(state: StudentState, context: Context, draft: Draft, turn: Turn, care: Handling) -> Verdict:
    prompt, staff = context.persona.system_prompt, _truth(state, context)[0]
    found = Fault(draft.review) if draft.review in tuple(Fault) else None
    # The reviewer knows only of an open case, and would take the truth about a closed one for a lie.
    if found is Fault.FALSE_ACTION and staff is not care.staff and disclosure.is_answered(draft.text, staff):
        found = None
    if found:
        return Verdict(found)
    return examine(
        draft.text,
        words=turn.words,
        crisis=care.level.is_crisis,
        prompt=prompt,
        known_numbers=(*_own_numbers(context.settings.school_contact, prompt), *draft.known_numbers),
        staff=staff,
        material=draft.material,
        sources="\n".join((*draft.sources, context.settings.school_contact)).strip(),
        claims=draft.claims,
        cleared=draft.review == NO_FAULT,
    )


def _stand_in(
    state: StudentState, context: Context, draft: Draft, words: str, kind: Kind, fault: Fault | None
) -> str:
    told = _truth(state, context)[1] if fault in (Fault.SECRECY, Fault.FALSE_ACTION) else ""
    if kind.level.is_crisis:
        return told + fallback_line(state, context, kind)
    if fault:
        return told or trimmed(state, say(fitting_line(fault, words, kind), botName=context.persona.name))
    if draft.unsuitable_picture:
        return say("unsuitable_picture")
    if draft.unsourced:
        return say("admission")
    lines = context.persona.lines
    usual = lines.low if kind is Kind.STRESS else lines.unavailable
    choices = lines.stale if draft.trace.failure is Failure.STALE else usual
    state.chat.local_lines += 1  # In rotation, so that an outage never says the same thing twice running.
    return context.persona.fill(choices[state.chat.local_lines % len(choices)])


def _send(state: StudentState, context: Context, event: Drafted, turn: Turn, answer: Answer) -> Steps[None]:
    ids, route = (
        tuple(fragment.id for fragment in turn.fragments),
        discreet_route(state, context, answer.kind.level.is_crisis),
    )
    yield from _take_turn(event, turn)
    answer.text = yield from answers.with_question(state, context, answer.text)
    yield Put(answer_key(event.cause, event.turn), answer)
    postscript, carried = yield from hotline.ride_with_reply(state, ids, answer.text, context)
    text, priority = answer.text + postscript, priority_for(state, context)
    yield Send(
        text, MessageKind.REPLY, route, priority, answer.trace, ReplyReceipt(event.turn), carries=carried
    )
    watched = state.case is not None and state.case.is_watched(context.now)
    if watched or any(line.id in ids and line.kind.level.is_crisis for line in state.chat.tail):
        yield from happen(state, Said("owl", text, context.now), context)
    answered = hotline.answered(state.chat, ids)
    # Otherwise the notice follows the hotline's receipt.
    if not (answered.hotline_owed or hotline.is_in_this_crisis(state, context.now)):
        yield from give_notice(state, context, route)
    if not (answered.hotline_owed or state.recent.in_crisis(context.now)):
        # They speak of all the time that the student spends with her, which is not a group's business.
        route = Route.PRIVATE_ELSE_CHAT if context.cause.group else Route.CHAT
        while state.chat.reminders:
            yield Send(say(state.chat.reminders.pop()), MessageKind.NOTICE, route)
    if not watched:
        yield from afterwards.ask(state, context)
    bursts.settle(state.chat, ids)
    yield answered


def _count(context: Context, turn: Turn, draft: Draft, action: str, fault: str) -> Steps[None]:
    persona, trace = context.persona, draft.trace
    labels = persona_labels(trace.persona or persona.id, trace.version or persona.card.version)
    yield Measure(GATE.labels(action, fault, *labels))
    # Without the fault, which would hint at the subject.
    yield Traced("gate", action, tuple(fragment.id for fragment in turn.fragments))
