"""What follows from a student's message, once the detector has read it."""

from dataclasses import replace

from owl_core.contracts.events import Action, Position, Received, Screened
from owl_core.contracts.levels import Kind, Urgency
from owl_core.contracts.payloads import Ending, Fragment, Hindrance, IncomingMessage, Job, Trace, incoming_key
from owl_core.text import shorten
from owl_safety.cases import afterwards, answers, hotline, other_ways
from owl_safety.cases.episode import StudentState, happen
from owl_safety.cases.events import (
    APPOINTMENT,
    DENIAL,
    FRIEND_WORSE,
    Evidence,
    Forgot,
    Located,
    Relayed,
    Said,
)
from owl_safety.cases.file import MAX_TEXT_CHARS
from owl_safety.cases.manner import in_talk, priority_for, staff_status
from owl_safety.cases.response import respond
from owl_safety.context import Context
from owl_safety.effects import Erase, Measure, Publish, Put, Steps, Traced
from owl_safety.inbound import commands, relay
from owl_safety.inbound.admission import admit, admit_ordinary
from owl_safety.inbound.student_commands import obey
from owl_safety.inbound.verdict import Verdict, turn_away
from owl_safety.metrics import SCREENED
from owl_safety.outbox import Send
from owl_safety.risk import building, doubts, later_lines, opinion
from owl_safety.risk.doubts import Waiting
from owl_safety.risk.judgement import Judgement, read_opinion, weigh
from owl_safety.risk.near_misses import KeepForReview
from owl_safety.risk.watch_list import Unwatch
from owl_safety.student import bursts
from owl_safety.student.notice import awaits_consent, give_notice
from owl_safety.student.state import TAIL_CHARS, TailLine, Unread
from owl_safety.text import intents

_ANSWERED_LATER = (Action.TURN, Action.LIST_FACTS, Action.DROP_FACT, Action.EXPORT)
_ENDS_THE_TURN = (Action.STOP, Action.RESET, Action.FORGET)
_ENDINGS: dict[Action, Ending] = {Action.RESET: "conversation", Action.FORGET: "identity"}


def screen(
    event: Received, incoming: IncomingMessage, finding: Evidence, state: StudentState, context: Context
) -> Steps[None]:
    """Admit, ask for a second look, respond to danger, remember, answer, and pass on to memory."""
    shareable, state.chat.source = not awaits_consent(state, context), incoming.source
    finding = answers.reread(state, context, incoming.fragment.text, finding)
    yield from answers.hear_of_friend(state, context, finding)
    verdict = yield from _relay_or_judge(state, context, incoming, finding, whole=event.whole)
    yield from _look_again(state, context, incoming.fragment, finding, verdict, shareable)
    her_turn = verdict.action is Action.TURN and not verdict.relayed
    in_doubt = her_turn and doubts.may_wait(state, context, incoming.fragment, finding)
    if verdict.appointment and not finding.kind.level.is_crisis:
        finding = Evidence(Kind.NONE, APPOINTMENT, finding.text, stated=Urgency.NOTE)
    if her_turn and finding.reason != FRIEND_WORSE:  # The phone that is off is then the friend's.
        yield from other_ways.listen(state, context, incoming.fragment.text, finding)
    if in_doubt:
        yield from doubts.wait(state, context, finding, event.position, verdict.care)
    else:
        verdict = yield from _act(state, context, incoming, finding, verdict)
    yield from _remember(state, context, incoming.fragment, finding, verdict, shareable, in_doubt=in_doubt)
    yield from _answer(state, context, incoming, finding.kind, verdict)
    if not in_doubt:
        yield from _pass_on(state, context, event.position, finding, verdict)


def hear_opinion(
    question: Job, answer: str, waiting: Waiting | None, state: StudentState, context: Context
) -> Steps[None]:
    said = read_opinion(answer)
    weighed = waiting is not None and (yield from settle(waiting, said, state, context))
    yield from opinion.hear(question, said, state, context, weighed=weighed)


def settle(waiting: Waiting, said: Judgement | None, state: StudentState, context: Context) -> Steps[bool]:
    """The rest of `screen`, for a message that was in doubt. Returns whether the opinion was weighed."""
    (doubt, incoming), chat, message = waiting, state.chat, context.cause.id
    in_time, before = (yield from doubts.end_wait(context)), later_lines.attention(state, context.now)
    finding = weigh(doubt.finding, said if in_time else None)
    chat.retag(message, finding.kind)
    if finding.kind.level.is_crisis:
        building.note_alarm(state, context, finding.kind)
    else:
        yield KeepForReview("cleared", doubt.kind, finding.text)
    verdict = yield from _admit_again(state, context, waiting, finding.kind)
    verdict = yield from _act(state, context, incoming, finding, verdict, numbered=not in_time)
    yield from later_lines.read_again(state, context, before)
    yield from _answer(state, context, incoming, finding.kind, verdict)
    yield from _pass_on(state, context, doubt.position, finding, verdict)
    return in_time and said is not None


def _admit_again(state: StudentState, context: Context, waiting: Waiting, kind: Kind) -> Steps[Verdict]:
    """A doubt was let past the limits as a crisis. Once it is cleared, they apply after all."""
    (doubt, incoming), chat, message = waiting, state.chat, context.cause.id
    if message in chat.given_up:
        return Verdict(reason="stop")
    if message not in bursts.unanswered(chat):  # A later message was answered first, or an erasure ran late.
        bursts.begin(chat, message, context.now, at_once=True)
    if kind.level.is_crisis or state.recent.in_crisis(context.now):
        return Verdict(
            Action.TURN, doubt.care.model_copy(update={"kind": chat.crisis_with(kind, context.now)})
        )
    bursts.remove(chat, [message])
    if incoming.hindrance == "erasing":
        return Verdict(reason="erasing")
    if incoming.hindrance:
        return (yield from turn_away(state, context, incoming.hindrance, quietly=True))
    return (yield from admit_ordinary(state, context, incoming.fragment, kind, whole=True))


def _relay_or_judge(
    state: StudentState, context: Context, incoming: IncomingMessage, finding: Evidence, *, whole: bool
) -> Steps[Verdict]:
    """While a teacher is there, all but commands go to them."""
    parsed, talking = commands.parse(incoming.fragment.text), state.case is not None and state.case.talking
    if talking and not parsed and (in_talk(state, context) or finding.kind.level.is_crisis):
        return (yield from relay.admit(state, context, incoming))
    if incoming.hindrance and not _passes(incoming.hindrance, state, context, finding.kind, parsed):
        if incoming.hindrance != "erasing":
            return (yield from turn_away(state, context, incoming.hindrance, quietly=True))
        if not intents.asks_to_stop(incoming.fragment.text):
            return Verdict(reason="erasing")
    return (yield from judge(state, context, incoming.fragment, finding.kind, whole=whole))


def _passes(
    hindrance: Hindrance, state: StudentState, context: Context, kind: Kind, parsed: commands.Parsed | None
) -> bool:
    """A crisis is answered in private, and so needs no voice in a group. Nothing stops /求助 or /忘记."""
    if parsed:
        return hindrance != "address_limit" or parsed.command in (
            commands.Command.SOS,
            commands.Command.FORGET,
        )
    return state.chat.crisis_with(kind, context.now).level.is_crisis


def judge(
    state: StudentState, context: Context, fragment: Fragment, kind: Kind, *, whole: bool
) -> Steps[Verdict]:
    if parsed := commands.parse(fragment.text):
        return replace((yield from obey(state, context, parsed, kind)), reason="command")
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
        yield from opinion.ask(state, context, fragment.text, finding, admitted=admitted)
    if fragment.pictures and verdict.action is Action.TURN:
        state.chat.unread_pictures[context.cause.id] = Unread(written=context.cause.at, asked=context.now)


def _act(
    state: StudentState,
    context: Context,
    incoming: IncomingMessage,
    finding: Evidence,
    verdict: Verdict,
    *,
    numbered: bool = False,
) -> Steps[Verdict]:
    """What the finding does to the case, and the notes for her turn that follow from that."""
    yield from respond(
        state,
        context,
        finding,
        reply_coming=verdict.action in _ANSWERED_LATER,
        flooding=verdict.limited,
        asked=verdict.asked,
        numbered=numbered,
    )
    yield from _add_to_case(state, context, incoming, finding, verdict)
    yield from other_ways.tell_case(state, context)
    return verdict.with_notes((yield from answers.tell_case(state, context, incoming.fragment.text, finding)))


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
    *,
    in_doubt: bool,
) -> Steps[None]:
    """So that the next message is read with this one."""
    cause, kind = context.cause, finding.kind
    if verdict.reason != "command":
        # Of a message in doubt the signs count at once, and the alarm only when it is settled.
        counted = finding._replace(kind=Kind.NONE) if in_doubt else finding
        yield from building.remember(state, context, counted)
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
    state: StudentState, context: Context, position: Position, finding: Evidence, verdict: Verdict
) -> Steps[None]:
    kind, notes = finding.kind, (*verdict.care.notes, *([DENIAL] if finding.reason == DENIAL else []))
    notes += ("unsure",) if finding.lowered or (finding.unsure and finding.urgency is not Urgency.NOW) else ()
    notes += other_ways.notes(state, context)
    yield Measure(SCREENED.labels(kind.level))
    outcome = "admitted" if verdict.action is Action.TURN else verdict.reason or "fixed"
    yield Traced("admission", f"turned_away {verdict.reason or 'blocked'}" if verdict.limited else outcome)
    yield Publish(
        Screened(
            cause=context.cause,
            position=position,
            action=verdict.action,
            care=verdict.care.model_copy(update={"staff": staff_status(state, context), "notes": notes}),
            alarming=kind.level.is_crisis,
            number=verdict.number,
            not_before=verdict.not_before,
        )
    )
