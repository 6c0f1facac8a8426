"""What a student's messages do to their open case."""

from typing import assert_never

from owl_core.clock import MINUTE
from owl_core.contracts.events import RelayDue
from owl_core.contracts.levels import Kind, Level, Urgency
from owl_safety.cases import advice, check_ins, paging, talk
from owl_safety.cases.case import Case, Held, Listed, OpenPhase, Paged, Talking, gravity
from owl_safety.cases.events import (
    APPOINTMENT,
    FAREWELL,
    FRIEND_WORSE,
    TONIGHT,
    Alarmed,
    Forgot,
    Located,
    Relayed,
    RuledOut,
    Said,
    StudentEvent,
)
from owl_safety.cases.file import CaseFile, Words
from owl_safety.cases.messages import TellTeacher
from owl_safety.effects import Situation, Steps, Timer
from owl_safety.lines import say, staff_say
from owl_safety.student.state import CRISIS_SECONDS
from owl_safety.text import intents

_WHY = {TONIGHT: "tonight_yes", FAREWELL: "farewell", FRIEND_WORSE: "friend_worse"}


def follow(case: Case, phase: OpenPhase, event: StudentEvent, at: Situation) -> Steps[None]:
    match event:
        case Alarmed():
            yield from _alarmed(case, phase, event, at)
        case Said():
            _file(case, phase, event, at)
        case Relayed():
            yield from _relay(case, phase, event, at)
        case RelayDue():
            yield from _wait_is_over(case, phase, event, at)
        case Located():
            case.unreachable, case.file.nickname = event.unreachable, event.nickname or case.file.nickname
        case RuledOut(ways):
            case.ruled_out = sorted({*case.ruled_out, *ways})
        case Forgot():
            yield from _forget(case, phase, at)
        case _:
            assert_never(event)


def _alarmed(case: Case, phase: OpenPhase, event: Alarmed, at: Situation) -> Steps[None]:
    kind, urgency = event.finding.kind, event.finding.urgency
    first, news = not case.alarmed_at, kind.level.is_crisis and case.is_news(kind, urgency, at.now)
    # While she keeps watch, watch.py rings for an act. Afterwards it must begin the watch again.
    acts = event.finding.reason == FAREWELL and not case.is_watched(at.now)
    pages = acts or (news and urgency.rank >= Urgency.TODAY.rank)
    # /求助 always leaves a page out. It only spares staff a second one within the minute.
    asks = event.asked and (at.now - case.asked_at >= MINUTE or not case.awaiting_since)
    _take_down(case, event, at)
    match phase:
        case Listed() if event.flood:
            case.lately, case.announced = [], case.heard  # So that the next alarm asks for a page again.
            yield paging.list_in_digest(at)
        case Listed() | Paged() | Held() | Talking() if pages or asks:
            case.asked_at = at.now if event.asked else case.asked_at
            if asks and (unconfirmed := case.unconfirmed(at.now)) is not Kind.NONE:
                gravest = max(unconfirmed, kind, key=gravity)
                yield from paging.raise_alarm(case, phase, at, gravest, Urgency.NOW, "asked_again")
            elif pages:
                yield from paging.raise_alarm(
                    case, phase, at, kind, urgency, _WHY.get(event.finding.reason, "")
                )
            else:
                yield from paging.page(case, phase, at, latest=kind)
        case Listed():
            case.announced = case.heard if news or first else case.announced
            yield paging.list_in_digest(at)
        case Paged():
            pass  # Staff have been told of as much already.
        case Held() | Talking():
            yield paging.watch_holder(case, phase, at)
        case _:
            assert_never(phase)
    finding = event.finding
    if finding.lowered and finding.excused is Kind.NONE:  # The two nets under a model that is wrong.
        if kind is Kind.SUICIDE:
            check_ins.owe_question(case, at.now, cleared=True)
        if kind.level is Level.CRITICAL and not finding.unsure:
            case.lowered_at = at.now
    if news and at.settings.earns_hotline(kind):
        case.record(at.now, "hotline")


def _take_down(case: Case, event: Alarmed, at: Situation) -> None:
    finding, kind = event.finding, event.finding.kind
    case.channel, case.group = at.cause.channel, at.cause.group or case.group
    case.contact, case.updated = event.contact or case.contact, at.now
    case.kind, case.abuse = max(case.kind, kind, key=gravity), case.abuse or kind.is_abuse
    case.urgency = case.urgency.at_least(event.urgency)
    case.ruled_out = sorted({*case.ruled_out, *advice.ruled_out_by(kind, finding.urgency)})
    if event.asked:
        case.asked_at = case.asked_at or at.now
    case.appointment |= finding.reason == APPOINTMENT
    if finding.lowered:
        case.record(at.now, "opinion_harmless" if finding.excused is Kind.NONE else "false_alarm_again")
    if kind.level.is_crisis:
        if at.now - case.alarmed_at >= CRISIS_SECONDS:
            case.lately, case.pressing = [], Urgency.NONE
        case.lately, case.alarmed_at = list(dict.fromkeys([*case.lately, kind])), at.now
        case.pressing = case.pressing.at_least(finding.urgency)
    for written, text in event.before:
        case.file.add(Words(at=written, role="context", text=text))
    case.hear(Words(at=at.cause.at, role="trigger", text=finding.text, kind=kind, reason=finding.reason))


def _file(case: Case, phase: OpenPhase, event: Said, at: Situation) -> None:
    match phase:
        case Listed() | Paged():
            # Once a teacher has written, the student has been told that what they say will be seen.
            wanted = event.role != "student" or bool(case.first_word_at)
        case Held():
            # A student who raised no alarm, and has had no teacher's message, has not been told of a case.
            wanted = bool(case.alarmed_at or case.asked or case.first_word_at or phase.waiting_since)
        case Talking():
            wanted = True
        case _:
            assert_never(phase)
    wanted = wanted or case.is_watched(at.now)
    words = Words(at=event.at, role=event.role, text=event.text)
    if wanted and words.from_student:
        case.hear(words)
    elif wanted:
        case.file.add(words)


def _relay(case: Case, phase: OpenPhase, event: Relayed, at: Situation) -> Steps[None]:
    match phase:
        case Listed() | Paged() | Held():
            pass  # No teacher is there to pass it to, and she answers it herself.
        case Talking():
            yield from talk.forward(case, phase.holder, [event.text], at, first=not phase.waiting_since)
            if case.only_appointment and not phase.waiting_since and intents.acknowledges(event.text):
                return  # It closes the exchange, so nobody is left waiting.
            phase.waiting_since = phase.waiting_since or at.now
            yield _wait_for_teacher(case, phase, at)
        case _:
            assert_never(phase)


def _wait_for_teacher(case: Case, phase: Talking, at: Situation) -> Timer:
    due = phase.waiting_since + at.settings.relay_wait_seconds
    return Timer(talk.relay_timer(case), due, RelayDue(cause=at.cause))


def _wait_is_over(case: Case, phase: OpenPhase, event: RelayDue, at: Situation) -> Steps[None]:
    match phase:
        case Listed() | Paged() | Held() | Talking(waiting_since=0):
            pass  # The talk has ended, or a teacher has answered, while this timer was on its way.
        case Talking() if (
            at.now < phase.waiting_since + at.settings.relay_wait_seconds and not event.unreached
        ):
            yield _wait_for_teacher(case, phase, at)
        case Talking():
            yield from talk.end(case, phase)
            case.record(at.now, "stepped_away")
            yield talk.tell_student(
                say("teacher_later" if case.only_appointment else "stepped_away"), ends="talk"
            )
            yield TellTeacher(phase.holder, staff_say("teacher_quiet", number=case.number))
        case _:
            assert_never(phase)


def _forget(case: Case, phase: OpenPhase, at: Situation) -> Steps[None]:
    """An erasure that had to wait for screening leaves what the student has written since."""
    later = [each for each in case.file.entries if each.from_student and each.at > at.cause.at]
    for each in later:
        if each.role == "trigger":  # It may have been joined to lines that are now erased.
            each.text = each.text.rpartition(" / ")[2]
    case.file = CaseFile(entries=later)
    match phase:
        case Listed() | Paged():
            pass
        case Held():
            phase.waiting_since = 0
        case Talking():
            (yield from talk.end(case, phase)).waiting_since = 0
            yield TellTeacher(phase.holder, staff_say("student_forgot", number=case.number))
        case _:
            assert_never(phase)
