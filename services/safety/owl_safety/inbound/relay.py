"""The student's side of a talk with a teacher."""

from dataclasses import replace

from owl_core.contracts.events import UNNUMBERED, Action, Priority, RelayDue, Screened, new_id
from owl_core.contracts.payloads import Aside, Fragment, IncomingMessage, incoming_key
from owl_core.text import shorten
from owl_safety.cases import talk
from owl_safety.cases.advance import RELAY_TIMER, advance, timer
from owl_safety.cases.episode import Signal
from owl_safety.inbound import admission
from owl_safety.inbound.verdict import Verdict
from owl_safety.lines import say
from owl_safety.policy.case import MAX_TEXT_CHARS, Case, Phase
from owl_safety.policy.context import Context
from owl_safety.policy.effects import Publish, Put, Steps, Timer
from owl_safety.policy.manner import awaits_consent, in_talk, staff_status
from owl_safety.policy.state import MAX_BURSTS, StudentState


def pass_to_teacher(
    state: StudentState, context: Context, case: Case, incoming: IncomingMessage, *, filed: bool
) -> Steps[Verdict | None]:
    """None when the teacher has gone quiet, and she must answer. The teacher gets the words either way."""
    text, cause = shorten(incoming.fragment.text, MAX_TEXT_CHARS), context.cause
    if not filed:
        state.file.add_line(cause.at, "student", text)
    if flooding := (yield from admission.over_crisis_cap(state, context, state.chat.crisis_at(context.now))):
        return flooding
    yield from talk.forward(case, context, text)
    if context.now >= case.wrote_at + context.settings.relay_wait_seconds and not state.talk.waiting:
        yield from advance(state, context, Signal.TEACHER_QUIET)
        return None
    yield from talk.await_teacher(state, case, context, text)
    state.talk.nickname = incoming.nickname
    if incoming.fragment.pictures:  # Only a turn reads them. Its draft gives way to the teacher.
        state.chat.relayed = [*state.chat.relayed, cause.id][-MAX_BURSTS:]
        return admission.crisis_turn(state, context, incoming.fragment, state.chat.crisis_at(context.now))
    # A page or a terminal shows an error when nothing comes back.
    receipt = "" if cause.capabilities.writes_first else say("relayed")
    return Verdict(reply=receipt, reason="relayed", priority=Priority.EPISODE)


def check_teacher(event: RelayDue, state: StudentState, context: Context) -> Steps[None]:
    """She answers what is waiting, unless a teacher is still there."""
    if state.case and state.phase is Phase.TALKING:
        due = state.case.wrote_at + context.settings.relay_wait_seconds
        if context.now < due and not event.unreached:
            yield Timer(timer(RELAY_TIMER, state.case), due, event)
        else:
            yield from advance(state, context, Signal.TEACHER_QUIET)
    elif not context.limits.personal.blocked:
        yield from _answer_waiting(state, context)
    else:
        state.talk.waiting = []


def _answer_waiting(state: StudentState, context: Context) -> Steps[None]:
    cause = context.cause.model_copy(update={"id": new_id(), "at": context.now})
    context = replace(context, cause=cause)
    fragment = Fragment(id=cause.id, text="\n".join(state.talk.waiting))
    state.talk.waiting = []
    verdict = admission.crisis_turn(state, context, fragment, state.chat.crisis_at(context.now))
    incoming = IncomingMessage(account=context.account, nickname=state.talk.nickname, fragment=fragment)
    yield Put(incoming_key(cause), with_talk(state, context, incoming))
    care = verdict.care.model_copy(update={"staff": staff_status(state, context)})
    yield Publish(Screened(cause=cause, position=UNNUMBERED, action=Action.TURN, care=care))


def with_talk(state: StudentState, context: Context, incoming: IncomingMessage) -> IncomingMessage:
    """Shows her, once and only in private, what a teacher and the student said while she was silent."""
    if not state.talk.lines or context.cause.group or in_talk(state, context):
        return incoming
    lines, state.talk.lines = state.talk.lines, []
    if awaits_consent(state, context):
        return incoming
    # As JSON strings, so that a line break cannot put words in a teacher's mouth.
    said = Aside(kind="talk", text="\n".join(say(f"talk_{each.role}", text=each.quoted) for each in lines))
    fragment = incoming.fragment.model_copy(update={"asides": (said, *incoming.fragment.asides)})
    return incoming.model_copy(update={"fragment": fragment})
