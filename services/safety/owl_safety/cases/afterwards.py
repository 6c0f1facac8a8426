"""The two weeks after a case that was no false alarm: she knows of it, and looks in if the student agrees."""

from datetime import time

from owl_core.clock import DAY, HOUR
from owl_core.contracts.events import LookInDue, MessageKind, Origin, Priority, Route
from owl_core.contracts.levels import Urgency
from owl_safety.cases import hours
from owl_safety.cases.case import Case, CaseOutcome
from owl_safety.effects import Cancel, Situation, Steps, Timer
from owl_safety.lines import say
from owl_safety.outbox import Send
from owl_safety.student.aftercare import AFTERCARE_SECONDS, Aftercare
from owl_safety.student.state import Student
from owl_safety.text import answers as meanings
from owl_safety.text import intents

GAPS = (DAY, 3.5 * DAY, 4.5 * DAY)
"""The least time before each message."""
EARLIEST, USUAL, LATEST = time(12), time(18, 30), time(21, 30)
MORNING, DUSK = time(7), time(18)
ANSWER_SECONDS = DAY
MAX_ANSWER_CHARS = 30
_CLEARED = ("opinion_harmless", "false_alarm_again")


def follow_case(state: Student, before: Case, case: Case, at: Situation) -> Steps[None]:
    """The weeks run from when a person reached the student, and again from the closing."""
    closed = case.state == "closed" != before.state
    if closed and CaseOutcome.FALSE_ALARM in case.outcomes:
        if state.aftercare.case == case.number:
            state.aftercare = Aftercare()
            yield Cancel(_timer(at))
    elif (closed or case.reached_at > before.reached_at) and _is_known_to_student(case):
        if at.now >= state.aftercare.until:
            state.aftercare = Aftercare(case=case.number, friend_safe_at=state.aftercare.friend_safe_at)
        state.aftercare.until = at.now + AFTERCARE_SECONDS
        state.aftercare.own |= not case.kind.is_friend
        if case.urgency is Urgency.NOW:
            ends = hours.next_at(MORNING, at.now if before.ringing else case.alarmed_at)
            state.aftercare.night_ends = max(state.aftercare.night_ends, ends)


def _is_known_to_student(case: Case) -> bool:
    """They raised it themselves, with cause, and have not since asked to be forgotten."""
    cleared = not case.paged_at and any(each.what in _CLEARED for each in case.log)
    return bool((case.alarmed_at or case.asked) and case.file.of("trigger")) and not cleared


def note(state: Student, case: Case | None, now: float) -> str:
    """The name of the model's note, if she knows of a recent case."""
    known = now < state.aftercare.until
    own = known and state.aftercare.own
    if case and _is_known_to_student(case) and now - case.updated < AFTERCARE_SECONDS:
        known, own = True, own or not case.kind.is_friend
    return "after_case" if own else "after_friend" if known else ""


def ask(state: Student, at: Situation) -> Steps[None]:
    """Once, after a reply in a calm private chat, and only where she would be able to write."""
    care, cause = state.aftercare, at.cause
    if care.look_in != "unasked" or cause.group or not cause.capabilities.writes_first:
        return
    that_night = at.now < care.night_ends and hours.first_between(MORNING, DUSK, at.now) > at.now
    if _next_due(care, at.now) and not that_night and not state.recent.in_crisis(at.now):
        care.look_in, care.asked_at = "asked", at.now
        state.talk.write_first(say("look_in_ask"))
        yield Send(say("look_in_ask"), MessageKind.FIXED, choices=tuple(say("look_in_choices").split("|")))


def hear(state: Student, text: str, at: Situation, *, calm: bool) -> Steps[str]:
    """Her fixed answer, if the message agrees, declines or stops it. Only a plain yes is consent."""
    care = state.aftercare
    if at.cause.group or at.cause.at < care.asked_at:
        return ""
    short = calm and len(text) <= MAX_ANSWER_CHARS
    stops = meanings.stops_her_writing(text) or intents.asks_to_stop(text)
    if care.look_in == "asked":
        care.look_in, in_time = "over", at.now - care.asked_at < ANSWER_SECONDS
        if short and in_time and (stops or meanings.declines(text)):
            return say("look_in_declined")
        if short and in_time and meanings.agrees(text) and (due := _next_due(care, at.now)):
            care.look_in, care.account = "agreed", at.account
            yield _schedule(due, at)
            return say("look_in_agreed")
    elif care.look_in == "agreed" and (stops or (_is_answer(state) and meanings.wants_no_more(text))):
        care.look_in, care.account = "over", ""
        yield Cancel(_timer(at))
        return say("look_in_stopped") if calm else ""
    return ""


def _is_answer(state: Student) -> bool:
    """Whether this is their first message since she looked in."""
    return state.aftercare.written_at > max(
        (line.at for line in state.chat.tail), default=state.activity.last_at
    )


def look_in(state: Student, case: Case | None, at: Situation) -> Steps[None]:
    care = state.aftercare
    if care.look_in != "agreed" or at.now >= care.until:
        return
    if state.recent.in_crisis(at.now) or (case and case.talking):  # A light word would not fit.
        yield _schedule(hours.next_at(USUAL, at.now + HOUR), at)
    elif (
        due := hours.first_between(EARLIEST, LATEST, at.now)
    ) > at.now:  # The host was off when it fell due.
        yield _schedule(due, at)
    else:
        state.talk.write_first(text := say.in_turn("look_in", care.written))
        yield Send(text, route=Route.PRIVATE, priority=Priority.ORDINARY)
        care.written, care.written_at = care.written + 1, at.now
        if due := _next_due(care, at.now):
            yield _schedule(due, at)


def forget(state: Student, at: Situation) -> Steps[None]:
    if state.aftercare.look_in == "agreed":
        yield Cancel(_timer(at))


def _next_due(care: Aftercare, now: float) -> float:
    """0 when she has written enough, or the weeks would be over."""
    due = hours.next_at(USUAL, now + GAPS[care.written]) if care.written < len(GAPS) else 0
    return due if due < care.until else 0


def _schedule(due: float, at: Situation) -> Timer:
    cause = Origin(at=due, channel=at.cause.channel, person=at.cause.person)
    return Timer(_timer(at), due, LookInDue(cause=cause))


def _timer(at: Situation) -> str:
    return f"look-in:{at.cause.person}"
