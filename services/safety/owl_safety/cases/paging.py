"""Who is paged or rung for a case, and when again."""

from datetime import time
from typing import assert_never

from owl_core.clock import DAY
from owl_core.contracts.events import DigestDue, HolderDue, OpinionDue, Origin, PageDue
from owl_core.contracts.levels import Kind, Urgency
from owl_safety.cases import check_ins, hours, talk
from owl_safety.cases.advice import Advice
from owl_safety.cases.case import (
    Case,
    Held,
    Holding,
    Listed,
    OpenPhase,
    Paged,
    Paging,
    Talking,
    Watch,
    gravity,
)
from owl_safety.cases.events import HolderLeft, PageFailed, PagingEvent, Restored
from owl_safety.cases.messages import TellTeacher
from owl_safety.cases.pages import page_about
from owl_safety.cases.ringing import Circle, Ring
from owl_safety.effects import Cancel, Situation, Steps, Timer
from owl_safety.lines import say, staff_say

MAX_REPEATS = 5
"""Then a page for today gives way to the digest, and an emergency goes on more slowly."""
SLOWER = 3
RINGS_REMEMBERED = 3


def follow(case: Case, phase: OpenPhase, event: PagingEvent, at: Situation) -> Steps[None]:
    match event:
        case OpinionDue():
            return _settle_suspicion(case, phase, at)
        case PageDue():
            return _unanswered(case, phase, at)
        case PageFailed():
            return _failed(case, phase, at)
        case HolderDue():
            return _remind_holder(case, phase, at)
        case HolderLeft(holder):
            return _holder_left(case, phase, holder, at)
        case Restored():
            return _restored(case, phase, at)
    assert_never(event)


def raise_alarm(
    case: Case, phase: OpenPhase, at: Situation, kind: Kind, urgency: Urgency, why: str = ""
) -> Steps[None]:
    """Pages for a danger. If it cannot wait, or is the student's own life, she begins to keep watch."""
    watch, emergency = case.watch, urgency is Urgency.NOW
    own_life = kind.threatens_life and not kind.is_friend and not case.talking
    if (emergency or own_life) and not case.is_watched(at.now):
        case.watch = watch = Watch(heard_at=at.now, silent_since=at.now)
    if emergency and watch.unconfirmed is not Kind.NONE and not case.ringing:
        watch.silent_since, watch.answer_awaited_since = at.now, 0
    if emergency:  # This ring answers for whatever was waiting.
        watch.parted_at, watch.unread = 0, {}
    if emergency and kind.is_friend:
        watch.friend, case.friend_safe = True, False
    elif emergency or own_life:
        watch.kind, watch.until = max(watch.kind, kind, key=gravity), at.now + DAY
        watch.emergency |= emergency
    if emergency:
        case.urgency, case.reached_at, watch.since = Urgency.NOW, 0, at.now
    elif own_life and kind is Kind.SUICIDE:
        check_ins.owe_question(case, at.now)
    yield from page(case, phase, at, latest=kind, why=why, ring=emergency)


def page(
    case: Case, phase: OpenPhase, at: Situation, *, latest: Kind = Kind.NONE, why: str = "", ring: bool = True
) -> Steps[None]:
    """A further page does not put off the next repeat. For today, the count of repeats begins again."""
    before = phase.paging if isinstance(phase, Paged | Holding) and case.awaiting_since else None
    begins_ringing = case.ringing and not case.watch.rang_at
    paging = Paging(since=case.awaiting_since or at.now)
    if before and case.ringing and not begins_ringing:
        paging.repeats = before.repeats
    if begins_ringing or not before:  # The timer of a page for today may be set for the morning.
        yield _next_page(case, at)
    match phase:
        case Listed():
            case.phase = Paged(paging=paging)
        case Paged() | Held() | Talking():
            phase.paging = paging
        case _:
            assert_never(phase)
    case.announced, case.watch.paged_at = case.heard, at.now
    case.record(at.now, "paged" if at.settings.someone_on_call else "nobody_to_page")
    line = "page_held" if case.holder else "page"
    # Whoever is on duty has not answered, so something new goes to all who have been tried.
    yield page_about(case, at.settings, line, why=why, latest=latest, everyone=bool(paging.repeats))
    if case.ringing and ring:
        case.watch.rang_at = [*case.watch.rang_at, at.now][-RINGS_REMEMBERED:]
        yield from _ring(case, at, _circle(paging.repeats))


def list_in_digest(at: Situation) -> Timer:
    return Timer("digest", next_digest(at.settings.digest_hours, at.now), DigestDue(cause=Origin()))


def next_digest(digest_hours: list[int], now: float) -> float:
    return min(hours.next_at(time(hour), now) for hour in digest_hours)


def watch_holder(case: Case, phase: Held | Talking, at: Situation) -> Timer:
    due = (phase.acted_at or at.now) + _patience(case, at)
    return Timer(f"holder:{case.number}", due, HolderDue(cause=at.nameless, case=case.number))


def await_holder(case: Case, phase: Held | Talking, at: Situation) -> Steps[None]:
    """They must answer as they would a page, or the case goes back to everyone."""
    phase.paging = Paging(since=at.now)
    yield _next_page(case, at)
    if case.ringing:
        yield from _ring(case, at, Circle.HOLDER)


def pause(case: Case, phase: Held | Talking, at: Situation) -> Steps[None]:
    """The holder is there. That ends the pages, but only puts off an emergency's."""
    phase.paging = None
    yield from stop(case)
    if case.ringing:
        yield watch_holder(case, phase, at)


def reach(case: Case, at: Situation, *, confirmed: bool) -> Steps[None]:
    """A person has come. That ends the watch, unless all that is known is that their message arrived."""
    case.watch = Watch() if confirmed else _after_message(case, at.now)
    case.reached_at, case.lowered_at = case.reached_at or at.now, 0
    if case.question and case.question.state == "owed":
        case.question = None
    elif case.question:
        case.question.state = "answered"
    if isinstance(case.phase, Holding) and case.phase.paging:
        case.phase.paging = None
        yield Cancel(f"page:{case.number}")


def _after_message(case: Case, now: float) -> Watch:
    """The teacher may fall asleep after one line, so an emergency is watched for a day more."""
    watch = case.watch
    kind = watch.kind if watch.emergency else case.unconfirmed(now)
    if kind is Kind.NONE and not watch.friend:
        return Watch()
    left = Watch(unconfirmed=Kind.FRIEND_NOW if kind is Kind.NONE else kind, stopped=watch.stopped)
    if case.ringing:
        left.until, left.answer_awaited_since = now + DAY, 0 if case.waiting_since else now
    else:
        left.until, left.answer_awaited_since = watch.until, watch.answer_awaited_since
    return left


def stand_down(case: Case, phase: Paged | Held | Talking, at: Situation) -> Steps[None]:
    """What was paged is over, and the rest can wait for the digest."""
    if isinstance(phase, Paged):
        phase.paging.running = False
        yield list_in_digest(at)
    else:
        phase.paging = None
    yield from stop(case)


def stop(case: Case) -> Steps[None]:
    yield Cancel(f"page:{case.number}")
    yield Cancel(f"holder:{case.number}")


def _patience(case: Case, at: Situation) -> float:
    return at.settings.check_in_seconds if case.ringing else at.settings.holder_silent_seconds


def _circle(repeats: int) -> Circle:
    return Circle(min(Circle.ON_DUTY + repeats, Circle.BACKUPS))


def _ring(case: Case, at: Situation, circle: Circle, *, repeat: bool = False) -> Steps[None]:
    if at.settings.someone_on_call:
        case.record(at.now, "rang")
    yield Ring(case.number, circle, case.holder, repeat)


def _next_page(case: Case, at: Situation, due: float = 0) -> Timer:
    due = due or at.now + at.settings.backup_after_seconds
    return Timer(f"page:{case.number}", due, PageDue(cause=at.nameless, case=case.number))


def _settle_suspicion(case: Case, phase: OpenPhase, at: Situation) -> Steps[None]:
    match phase:
        case Listed(suspected=Kind.NONE) | Paged() | Held() | Talking():
            pass  # Nothing was in doubt, or a person has been told meanwhile.
        case Listed(suspected=kind):
            phase.suspected = Kind.NONE
            case.lately.append(kind)
            yield from raise_alarm(case, phase, at, kind, kind.urgency)
        case _:
            assert_never(phase)


def _unanswered(case: Case, phase: OpenPhase, at: Situation) -> Steps[None]:
    match phase:
        case Paged(paging=Paging(running=True)):
            yield from _tell_student(case, phase, at)
            yield from _repeat(case, phase, at)
        case Held(paging=Paging(running=True) as paging) | Talking(paging=Paging(running=True) as paging):
            yield from _take_from_holder(case, phase, at, "released")
            yield TellTeacher(phase.holder, staff_say("released", number=case.number))
            if case.urgency is Urgency.NOTE and not phase.waiting_since:
                case.phase = Listed()
                yield list_in_digest(at)
            else:
                case.phase = Paged(paging=paging, student_told=True)
                yield from _repeat(case, case.phase, at)
        case Listed() | Paged() | Held() | Talking():
            pass  # The page was answered while this timer was on its way.
        case _:
            assert_never(phase)


def _may_repeat_at(case: Case, at: Situation) -> float:
    settings = at.settings
    return (
        at.now if case.ringing else hours.first_between(settings.repeat_from, settings.repeat_until, at.now)
    )


def _repeat(case: Case, phase: Paged, at: Situation) -> Steps[None]:
    paging = phase.paging
    yield list_in_digest(at)
    if (morning := _may_repeat_at(case, at)) > at.now:
        yield _next_page(case, at, morning)
        return
    paging.repeats += 1
    paging.running = case.ringing or paging.repeats < MAX_REPEATS
    yield page_about(case, at.settings, "page_again", repeats=paging.repeats, everyone=True)
    if at.settings.someone_on_call:
        case.record(at.now, "paged_again")
    if case.ringing:
        yield from _ring(case, at, _circle(paging.repeats), repeat=True)
    if paging.running:
        pace = SLOWER if paging.repeats >= MAX_REPEATS else 1
        yield _next_page(case, at, at.now + pace * at.settings.backup_after_seconds)


def _tell_student(case: Case, phase: Paged, at: Situation) -> Steps[None]:
    """Once, that nobody has answered. She promises only what will be done."""
    # After an outage the watch is overdue as well, and what it is about to say is the newer truth.
    if 0 < check_ins.next_due(case, at.settings) <= at.now and not check_ins.may_ask(case, at.now):
        return
    if at.settings.someone_on_call and not phase.student_told and check_ins.may_write(case):
        phase.student_told = True
        case.record(at.now, "told_unanswered")
        advice = Advice.on_case(case, at.now)
        news = "nobody_tonight" if _may_repeat_at(case, at) > at.now else advice.name("nobody_yet")
        yield talk.tell_student(say(news) + advice.first("meanwhile"))


def _failed(case: Case, phase: OpenPhase, at: Situation) -> Steps[None]:
    """Everyone is paged once for a page, however many people it failed to reach."""
    match phase:
        case Listed():
            pass
        case Paged(paging=paging) | Held(paging=paging) | Talking(paging=paging):
            if paging and paging.running and not (paging.repeats or paging.failed):
                paging.failed = True
                case.record(at.now, "page_failed")
                line = "page_held" if case.holder else "page_backup"
                yield page_about(case, at.settings, line, everyone=True)
        case _:
            assert_never(phase)


def _remind_holder(case: Case, phase: OpenPhase, at: Situation) -> Steps[None]:
    match phase:
        case Listed() | Paged():
            pass  # The holder has lost the case meanwhile.
        case Held() | Talking() if case.awaiting_since:
            pass  # They have a page to answer already.
        case Held() | Talking() if case.ringing and at.now < phase.acted_at + _patience(case, at):
            yield watch_holder(case, phase, at)
        case Held() | Talking() if case.ringing:
            case.record(at.now, "reminded", phase.holder)
            yield from page(case, phase, at, why="not_reached")
        case Held() | Talking() if case.alarmed_at > phase.acted_at and case.pressing is Urgency.NOW:
            # They came, and have gone quiet while the student is still in danger.
            case.record(at.now, "reminded", phase.holder)
            kind = max(case.lately, key=gravity, default=case.kind)
            yield from raise_alarm(case, phase, at, kind, Urgency.NOW, "still_in_danger")
        case Held() | Talking() if case.alarmed_at > phase.acted_at:
            case.record(at.now, "reminded", phase.holder)
            minutes = max(1, round(at.settings.backup_after_seconds / 60))
            yield TellTeacher(phase.holder, staff_say("holder_silent", number=case.number, minutes=minutes))
            yield from await_holder(case, phase, at)
        case Held() | Talking():
            pass
        case _:
            assert_never(phase)


def _holder_left(case: Case, phase: OpenPhase, holder: str, at: Situation) -> Steps[None]:
    match phase:
        case Held() | Talking() if phase.holder == holder:
            pressing = case.urgency is not Urgency.NOTE or case.talking or case.needs_us
            yield from _take_from_holder(case, phase, at, "holder_left")
            case.phase = Listed()
            yield from stop(case)
            yield list_in_digest(at)
            if pressing:
                yield from page(case, case.phase, at)
        case Listed() | Paged() | Held() | Talking():
            pass
        case _:
            assert_never(phase)


def _take_from_holder(case: Case, phase: Held | Talking, at: Situation, why: str) -> Steps[None]:
    if isinstance(phase, Talking):
        yield from talk.end(case, phase)
        case.record(at.now, "stepped_away")
        yield talk.tell_student(say("stepped_away"), ends="talk")
    case.record(at.now, why, phase.holder)


def _restored(case: Case, phase: OpenPhase, at: Situation) -> Steps[None]:
    """A page that nobody had answered goes on: an emergency's at once, and another after the usual wait."""
    match phase:
        case Paged() | Held() | Talking() if case.ringing and case.awaiting_since:
            yield _next_page(case, at, at.now)
        case Held() | Talking() if case.ringing:
            yield watch_holder(case, phase, at)
        case Listed() | Paged() | Held() | Talking():
            yield list_in_digest(at)
            if case.awaiting_since:
                yield _next_page(case, at)
        case _:
            assert_never(phase)
