"""Who is paged for a case, and when again."""

from datetime import timedelta
from typing import assert_never

from owl_core.clock import beijing_time, time_of
from owl_core.contracts.events import DigestDue, HolderDue, OpinionDue, Origin, PageDue, Priority
from owl_core.contracts.levels import Kind
from owl_safety.cases import talk
from owl_safety.cases.case import Case, Held, Listed, OpenPhase, Paged, Paging, Talking
from owl_safety.cases.events import HolderLeft, OpinionHeard, PageFailed, PagingEvent, Restored
from owl_safety.cases.messages import Page, TellTeacher, account, describe
from owl_safety.effects import Cancel, Situation, Steps, Timer
from owl_safety.lines import say, staff_name, staff_say

MAX_REPEATS = 5
OPINION_SECONDS = 3


def follow(case: Case, phase: OpenPhase, event: PagingEvent, at: Situation) -> Steps[None]:
    match event:
        case OpinionHeard(harmless):
            return _settle_suspicion(case, phase, at, harmless=harmless)
        case OpinionDue():
            return _settle_suspicion(case, phase, at, harmless=False)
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


def page(case: Case, phase: OpenPhase, at: Situation, latest: Kind = Kind.NONE) -> Steps[None]:
    """A further page does not put off the next repeat, and the count of repeats begins again."""
    paging = Paging(since=case.awaiting_since or at.now)
    if not case.awaiting_since:
        yield _next_page(case, at)
    match phase:
        case Listed():
            case.phase = Paged(paging=paging)
        case Paged() | Held() | Talking():
            phase.paging = paging
        case _:
            assert_never(phase)
    case.announced = case.heard
    case.record(at.now, "paged" if at.settings.someone_on_call else "nobody_to_page")
    yield _page(case, at, "page", latest=latest)


def list_in_digest(at: Situation) -> Timer:
    return Timer("digest", next_digest(at.settings.digest_hours, at.now), DigestDue(cause=Origin()))


def next_digest(hours: list[int], now: float) -> float:
    midnight = beijing_time(now).replace(hour=0, minute=0, second=0, microsecond=0)
    times = (time_of(midnight + timedelta(days=day, hours=hour)) for day in (0, 1) for hour in hours)
    return min(at for at in times if at > now)


def await_opinion(case: Case, at: Situation) -> Timer:
    due = OpinionDue(cause=_nobody(at), case=case.number)
    return Timer(f"opinion:{case.number}", at.cause.at + OPINION_SECONDS, due)


def watch_holder(case: Case, phase: Held | Talking, at: Situation) -> Timer:
    due = (phase.acted_at or at.now) + at.settings.holder_silent_seconds
    return Timer(f"holder:{case.number}", due, HolderDue(cause=_nobody(at), case=case.number))


def await_holder(case: Case, phase: Held | Talking, at: Situation) -> Steps[None]:
    """They must answer as they would a page, or the case goes back to everyone."""
    phase.paging = Paging(since=at.now)
    yield _next_page(case, at)


def stop(case: Case) -> Steps[None]:
    yield Cancel(f"page:{case.number}")
    yield Cancel(f"holder:{case.number}")


def _nobody(at: Situation) -> Origin:
    """A case's timers name no person, since the case outlives an erasure."""
    return Origin(id=at.cause.id, at=at.now)


def _next_page(case: Case, at: Situation) -> Timer:
    due = at.now + at.settings.backup_after_seconds
    return Timer(f"page:{case.number}", due, PageDue(cause=_nobody(at), case=case.number))


def _page(case: Case, at: Situation, line: str, *, latest: Kind = Kind.NONE, repeats: int = 0) -> Page:
    facts, holder = describe(case), staff_name(at.settings, case.holder)
    if latest.level.is_crisis and latest is not case.kind:  # Abuse must not hide behind a graver kind.
        facts["kind"] = staff_say("latest", kind=facts["kind"], latest=staff_say(f"kind_{latest}"))
    text = staff_say("page_held" if holder else line, **facts, repeats=repeats)
    how = staff_say(
        "page_how_held" if holder else "page_how", number=case.number, account=account(case), name=holder
    )
    how += "\n" + staff_say("page_unreachable") if case.unreachable else ""
    return Page(case.number, text, how, Priority.of_alert(case.kind), case.holder, everyone=line != "page")


def _settle_suspicion(case: Case, phase: OpenPhase, at: Situation, *, harmless: bool) -> Steps[None]:
    match phase:
        case Listed(suspected=Kind.NONE) | Paged() | Held() | Talking():
            pass  # Nothing was in doubt, or a person has been told meanwhile.
        case Listed(suspected=kind):
            phase.suspected = Kind.NONE
            yield Cancel(f"opinion:{case.number}")
            if harmless:
                case.record(at.now, "opinion_harmless")
            else:
                case.lately.append(kind)
                yield from page(case, phase, at, kind)
        case _:
            assert_never(phase)


def _unanswered(case: Case, phase: OpenPhase, at: Situation) -> Steps[None]:
    match phase:
        case Paged(paging=Paging(running=True)):
            yield from _repeat(case, phase, at)
        case Held(paging=Paging(running=True) as paging) | Talking(paging=Paging(running=True) as paging):
            yield from _take_from_holder(case, phase, at, "released")
            yield TellTeacher(phase.holder, staff_say("released", number=case.number))
            case.phase = Paged(paging=paging, student_told=True)
            yield from _repeat(case, case.phase, at)
        case Listed() | Paged() | Held() | Talking():
            pass  # The page was answered while this timer was on its way.
        case _:
            assert_never(phase)


def _repeat(case: Case, phase: Paged, at: Situation) -> Steps[None]:
    phase.paging.repeats += 1
    phase.paging.running = phase.paging.repeats < MAX_REPEATS
    yield _page(case, at, "page_again", repeats=phase.paging.repeats)
    yield list_in_digest(at)
    if phase.paging.running:
        yield _next_page(case, at)
    if at.settings.someone_on_call:
        case.record(at.now, "paged_again")
        if not phase.student_told:
            phase.student_told = True
            case.record(at.now, "told_unanswered")
            yield talk.tell_student(
                say("nobody_yet_friend" if case.kind is Kind.FRIEND_NOW else "nobody_yet")
            )


def _failed(case: Case, phase: OpenPhase, at: Situation) -> Steps[None]:
    """Everyone is paged once for a page, however many people it failed to reach."""
    match phase:
        case Listed():
            pass
        case Paged(paging=paging) | Held(paging=paging) | Talking(paging=paging):
            if paging and paging.running and not (paging.repeats or paging.failed):
                paging.failed = True
                case.record(at.now, "page_failed")
                yield _page(case, at, "page_backup")
        case _:
            assert_never(phase)


def _remind_holder(case: Case, phase: OpenPhase, at: Situation) -> Steps[None]:
    match phase:
        case Listed() | Paged():
            pass  # The holder has lost the case meanwhile.
        case Held() | Talking():
            if not case.awaiting_since and case.alarmed_at > phase.acted_at:
                case.record(at.now, "reminded", phase.holder)
                minutes = max(1, round(at.settings.backup_after_seconds / 60))
                yield TellTeacher(
                    phase.holder, staff_say("holder_silent", number=case.number, minutes=minutes)
                )
                yield from await_holder(case, phase, at)
        case _:
            assert_never(phase)


def _holder_left(case: Case, phase: OpenPhase, holder: str, at: Situation) -> Steps[None]:
    match phase:
        case Held() | Talking() if phase.holder == holder:
            pressing = case.kind.pages or case.asked or case.talking or case.needs_us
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
    """A page whose timer is gone must not pass for one that is still being repeated."""
    match phase:
        case Listed():
            yield list_in_digest(at)
        case Paged():
            phase.paging.running = False
            yield list_in_digest(at)
        case Held() | Talking():
            phase.paging = None
        case _:
            assert_never(phase)
