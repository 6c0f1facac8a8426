"""What follows from a student's message, once the detector has read it."""

from dataclasses import replace

from owl_core.contracts.events import Action, Received, Screened
from owl_core.contracts.levels import Kind
from owl_core.contracts.payloads import Ending, Fragment, Hindrance, IncomingMessage, Trace, incoming_key
from owl_core.text import shorten
from owl_safety.cases import afterwards, answers, hotline
from owl_safety.cases.case import Listed
from owl_safety.cases.episode import StudentState, happen
from owl_safety.cases.events import DENIAL, Evidence, Forgot, Located, Relayed, Said
from owl_safety.cases.file import MAX_TEXT_CHARS
from owl_safety.cases.manner import in_talk, priority_for, staff_status
from owl_safety.cases.response import respond
from owl_safety.context import Context
from owl_safety.effects import Erase, Measure, Publish, Put, Steps, Traced
from owl_safety.inbound import commands, relay
from owl_safety.inbound.admission import admit
from owl_safety.inbound.student_commands import obey
from owl_safety.inbound.verdict import Verdict, turn_away
from owl_safety.metrics import SCREENED
from owl_safety.outbox import Send
from owl_safety.risk import building, opinion
from owl_safety.risk.near_misses import KeepForReview
from owl_safety.risk.watch_list import Unwatch
from owl_safety.student import bursts
from owl_safety.student.notice import awaits_consent, give_notice
from owl_safety.student.state import TAIL_CHARS, TailLine, Unread

_ANSWERED_LATER = (Action.TURN, Action.LIST_FACTS, Action.DROP_FACT, Action.EXPORT)
_ENDS_THE_TURN = (Action.STOP, Action.RESET, Action.FORGET)
_ENDINGS: dict[Action, Ending] = {Action.RESET: "conversation", Action.FORGET: "identity"}


def screen(
    event: Received, incoming: IncomingMessage, finding: Evidence, state: StudentState, context: Context
) -> Steps[None]:
    """Admit, ask for a second look, respond to danger, remember, answer, and pass on to memory."""
    shareable, state.chat.source = not awaits_consent(state, context), incoming.source
    finding = answers.reread(state, context, incoming.fragment.text, finding)
    verdict = yield from _relay_or_judge(state, context, incoming, finding, whole=event.whole)
    later = verdict.action in _ANSWERED_LATER
    yield from _look_again(state, context, incoming.fragment, finding, verdict, shareable)
    yield from respond(
        state, context, finding, reply_coming=later, flooding=verdict.limited, asked=verdict.asked
    )
    yield from _add_to_case(state, context, incoming, finding, verdict)
    notes = yield from answers.tell_case(state, context, incoming.fragment.text, finding)
    yield from _remember(state, context, incoming.fragment, finding, verdict, shareable)
    yield from _answer(state, context, incoming, finding.kind, verdict)
    yield from _pass_on(state, context, event, finding, verdict.with_notes(notes))


def _relay_or_judge(
    state: StudentState, context: Context, incoming: IncomingMessage, finding: Evidence, *, whole: bool
) -> Steps[Verdict]:
    """While a teacher is there, all but commands go to them."""
    parsed, talking = commands.parse(incoming.fragment.text), state.case is not None and state.case.talking
    if talking and not parsed and (in_talk(state, context) or finding.kind.level.is_crisis):
        return (yield from relay.admit(state, context, incoming))
    if incoming.hindrance and not _passes(incoming.hindrance, state, context, finding.kind, parsed):
        return (yield from turn_away(state, context, incoming.hindrance, quietly=True))
    return (yield from judge(state, context, incoming.fragment, finding.kind, whole=whole))


def _passes(
    hindrance: Hindrance, state: StudentState, context: Context, kind: Kind, parsed: commands.Parsed | None
) -> bool:
    """A crisis is answered in private, and so needs no voice in a group. Nothing stops /求助 or /忘记."""
    if parsed:
        return hindrance == "muted" or parsed.command in (commands.Command.SOS, commands.Command.FORGET)
    return state.chat.crisis_with(kind, context.now).level.is_crisis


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
    """A person reviews a close call, and the small model reads all but plain small talk."""
    kind = finding.kind
    if finding.near_miss and not kind.level.is_crisis and not verdict.limited:
        yield KeepForReview("close", kind, fragment.text)
    if shareable and not verdict.plain and not opinion.is_needless(state, context, fragment, finding):
        admitted = verdict.action is Action.TURN or verdict.relayed
        yield from opinion.ask(state, context, fragment.text, kind, admitted=admitted)
    if fragment.pictures and verdict.action is Action.TURN:
        state.chat.unread_pictures[context.cause.id] = Unread(written=context.cause.at, asked=context.now)


def _add_to_case(
    state: StudentState, context: Context, incoming: IncomingMessage, finding: Evidence, verdict: Verdict
) -> Steps[None]:
    """`respond` has filed an alarm already. Whether anything else is filed is for the case to decide."""
    cause, text = context.cause, incoming.fragment.text
    if state.case and state.case.unreachable:
        yield from happen(state, Located(bool(cause.group), incoming.nickname), context)
    if not finding.kind.level.is_crisis and verdict.reason != "command":
        yield from happen(
            state, Said("denial" if finding.reason == DENIAL else "student", text, cause.at), context
        )
    if verdict.relayed:
        yield from relay.pass_on(state, context, text)
    elif verdict.asked:  # Code has answered it, so it is passed on without being left for her to answer.
        yield from happen(state, Relayed(shorten(text, MAX_TEXT_CHARS)), context)


def _remember(
    state: StudentState,
    context: Context,
    fragment: Fragment,
    finding: Evidence,
    verdict: Verdict,
    shareable: bool,
) -> Steps[None]:
    """So that the next message is read with this one."""
    cause, kind = context.cause, finding.kind
    if verdict.reason != "command":
        yield from building.remember(state, context, finding)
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
    if action is Action.TURN and (shown := relay.with_talk(state, context, incoming)) is not incoming:
        yield Put(incoming_key(cause), shown)
    if action is Action.FORGET:
        state.talk.waiting = []
        yield from happen(state, Forgot(), context)
        yield from afterwards.forget(state, context)
        yield Erase()
        yield Unwatch()
    if verdict.reply:
        chat.answered_at = context.now
        priority = (
            verdict.priority if verdict.limited else min(verdict.priority, priority_for(state, context))
        )
        lasting = action is Action.FORGET  # The erasure must not take its own confirmation.
        yield Send(
            verdict.reply,
            route=verdict.route,
            priority=priority,
            trace=Trace(level=kind.level),
            lasting=lasting,
            choices=verdict.choices,
            ends=_ENDINGS.get(action, ""),
        )
        if action is Action.RECORD and verdict.plain:
            yield from give_notice(state, context)
    yield hotline.answered(chat, () if action in _ANSWERED_LATER else (cause.id,))
    if action in _ENDS_THE_TURN:  # Or the channel would hold a hotline, and apologise for an outage.
        chat.unread_pictures = {}
        yield hotline.answered(chat, tuple(bursts.abandon(chat)))


def _pass_on(
    state: StudentState, context: Context, event: Received, finding: Evidence, verdict: Verdict
) -> Steps[None]:
    kind, notes = finding.kind, (*verdict.care.notes, *([DENIAL] if finding.reason == DENIAL else []))
    notes += ("unsure",) if finding.unsure and state.case and isinstance(state.case.phase, Listed) else ()
    yield Measure(SCREENED.labels(kind.level))
    outcome = "admitted" if verdict.action is Action.TURN else verdict.reason or "fixed"
    yield Traced("admission", f"turned_away {verdict.reason or 'blocked'}" if verdict.limited else outcome)
    yield Publish(
        Screened(
            cause=event.cause,
            position=event.position,
            action=verdict.action,
            care=verdict.care.model_copy(update={"staff": staff_status(state, context), "notes": notes}),
            alarming=kind.level.is_crisis,
            number=verdict.number,
            not_before=verdict.not_before,
        )
    )
