"""The student's side of a talk with a teacher."""

from dataclasses import replace

from owl_core.contracts.events import UNNUMBERED, Action, Priority, RelayDue, Screened, new_id
from owl_core.contracts.payloads import Aside, Fragment, IncomingMessage, incoming_key
from owl_core.text import shorten
from owl_safety.cases.episode import StudentState, happen
from owl_safety.cases.events import Relayed
from owl_safety.cases.file import MAX_TEXT_CHARS
from owl_safety.cases.manner import in_talk, staff_status
from owl_safety.cases.messages import TellTeacher
from owl_safety.context import Context
from owl_safety.effects import Publish, Put, Steps
from owl_safety.inbound import admission
from owl_safety.inbound.verdict import Verdict
from owl_safety.lines import say, staff_say
from owl_safety.student.notice import awaits_consent
from owl_safety.student.state import MAX_BURSTS


def admit(state: StudentState, context: Context, incoming: IncomingMessage) -> Steps[Verdict]:
    """For a message that goes to the teacher, and not to her."""
    cause, kind = context.cause, state.chat.crisis_at(context.now)
    if flooding := (yield from admission.over_crisis_cap(state, context, kind)):
        if flooding.reply and state.case:  # Once a minute, as the student is told.
            yield TellTeacher(state.case.holder, staff_say("relay_too_fast", number=state.case.number))
        return flooding
    state.talk.nickname = incoming.nickname
    if incoming.fragment.pictures:  # Only a turn reads them. Its draft gives way to the teacher.
        state.chat.relayed = [*state.chat.relayed, cause.id][-MAX_BURSTS:]
        return replace(admission.crisis_turn(state, context, incoming.fragment, kind), relayed=True)
    # A page or a terminal shows an error when nothing comes back.
    receipt = "" if cause.capabilities.writes_first else say("relayed")
    return Verdict(reply=receipt, reason="relayed", priority=Priority.EPISODE, relayed=True)


def pass_on(state: StudentState, context: Context, text: str) -> Steps[None]:
    text = shorten(text, MAX_TEXT_CHARS)
    state.talk.wait(text, context.cause.group)
    yield from happen(state, Relayed(text), context)


def check_teacher(event: RelayDue, state: StudentState, context: Context) -> Steps[None]:
    """Ends a talk whose teacher has gone quiet. Once it has ended, she answers what was left waiting."""
    if state.case and state.case.talking:
        yield from happen(state, event, context)
    elif context.limits.personal.blocked:
        state.talk.waiting = []
    elif state.talk.waiting and context.cause.group in ("", state.talk.group):
        yield from _answer_waiting(state, context)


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
    """Shows her, once and only in private, what has been said there since her last turn."""
    talk = state.talk
    if not (talk.lines or talk.wrote_first) or context.cause.group or in_talk(state, context):
        return incoming
    # As JSON strings, so that a line break cannot put words in a teacher's mouth.
    missed = (
        Aside(kind="wrote_first", text="\n".join(talk.wrote_first)),
        Aside(kind="talk", text="\n".join(say(f"talk_{each.role}", text=each.quoted) for each in talk.lines)),
    )
    talk.lines, talk.wrote_first = [], []
    if awaits_consent(state, context):
        return incoming
    asides = (*(aside for aside in missed if aside.text), *incoming.fragment.asides)
    return incoming.model_copy(update={"fragment": incoming.fragment.model_copy(update={"asides": asides})})
