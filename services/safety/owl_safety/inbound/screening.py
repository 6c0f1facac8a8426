"""What follows from a student's message, once the detector has read it."""

from dataclasses import replace

from owl_core.contracts.events import Action, Received, Screened
from owl_core.contracts.levels import Kind
from owl_core.contracts.payloads import Fragment, IncomingMessage, Trace, incoming_key
from owl_safety.cases.response import respond
from owl_safety.inbound import commands
from owl_safety.inbound.admission import admit
from owl_safety.inbound.student_commands import obey
from owl_safety.inbound.verdict import Verdict
from owl_safety.metrics import SCREENED
from owl_safety.policy import bursts
from owl_safety.policy.case import Evidence
from owl_safety.policy.context import Context
from owl_safety.policy.effects import Answered, Erase, KeepForReview, Measure, Publish, Put, Send, Steps
from owl_safety.policy.manner import awaits_consent, give_notice, urgency_for
from owl_safety.policy.state import TAIL_CHARS, StudentState, TailLine
from owl_safety.risk import opinion

_ANSWERED_LATER = (Action.TURN, Action.LIST_FACTS, Action.DROP_FACT, Action.EXPORT)
_ENDS_THE_TURN = (Action.STOP, Action.RESET, Action.FORGET)


def screen(
    event: Received, incoming: IncomingMessage, finding: Evidence, state: StudentState, context: Context
) -> Steps[None]:
    """Admit, respond to danger, look again, answer, and pass on to memory."""
    shareable = not awaits_consent(state, context)
    verdict = yield from judge(state, context, incoming.fragment, finding.kind, whole=event.whole)
    later = verdict.action in _ANSWERED_LATER
    yield from respond(
        state, context, finding, reply_coming=later, flooding=verdict.limited, asked=verdict.asked
    )
    yield from _look_again(state, context, incoming.fragment, finding, verdict, shareable)
    yield from _answer(state, context, incoming, finding.kind, verdict)
    yield from _pass_on(event, finding.kind, verdict)


def judge(
    state: StudentState, context: Context, fragment: Fragment, kind: Kind, *, whole: bool
) -> Steps[Verdict]:
    if parsed := commands.parse(fragment.text):
        return replace((yield from obey(state, context, parsed)), reason="command")
    return (yield from admit(state, context, fragment, kind, whole=whole))


def _look_again(
    state: StudentState,
    context: Context,
    fragment: Fragment,
    finding: Evidence,
    verdict: Verdict,
    shareable: bool,
) -> Steps[None]:
    """A person reviews a close call, the small model reads it, and the next message is joined to it."""
    cause, kind = context.cause, finding.kind
    if finding.near_miss and not kind.level.is_crisis and not verdict.limited:
        yield KeepForReview("close", kind, fragment.text)
    if shareable and not verdict.plain:
        yield from opinion.ask(state, context, fragment.text, kind, admitted=verdict.action is Action.TURN)
    if verdict.reason != "command":
        text = fragment.text[-TAIL_CHARS:]
        state.chat.tail.append(
            TailLine(id=cause.id, ref=fragment.ref, at=cause.at, text=text, kind=kind, shareable=shareable)
        )


def _answer(
    state: StudentState, context: Context, incoming: IncomingMessage, kind: Kind, verdict: Verdict
) -> Steps[None]:
    chat, cause, action = state.chat, context.cause, verdict.action
    if action is Action.RECORD:
        yield Put(incoming_key(cause), incoming.model_copy(update={"fixed_reply": verdict.reply}))
    if action is Action.FORGET:
        yield Erase()
    if verdict.reply:
        chat.answered_at = context.now
        urgency = verdict.urgency if verdict.limited else min(verdict.urgency, urgency_for(state, context))
        lasting = action is Action.FORGET  # The erasure must not take its own confirmation.
        yield Send(
            verdict.reply,
            route=verdict.route,
            urgency=urgency,
            trace=Trace(level=kind.level),
            lasting=lasting,
        )
        if action is Action.RECORD and verdict.plain:
            yield from give_notice(state, context)
    yield Answered(() if action in _ANSWERED_LATER else (cause.id,), cause.id in chat.hotlined)
    if action in _ENDS_THE_TURN:  # Or the channel would hold a hotline, and apologise for an outage.
        dropped = tuple(bursts.abandon(chat))
        yield Answered(dropped, any(message in chat.hotlined for message in dropped))


def _pass_on(event: Received, kind: Kind, verdict: Verdict) -> Steps[None]:
    yield Measure(SCREENED.labels(kind.level))
    yield Publish(
        Screened(
            cause=event.cause,
            position=event.position,
            action=verdict.action,
            care=verdict.care,
            alarming=kind.level.is_crisis,
            number=verdict.number,
            not_before=verdict.not_before,
        )
    )
