"""She keeps watch until a person has come: what a student's messages, answers and silence do to the case."""

from typing import assert_never

from owl_core.clock import MINUTE
from owl_core.contracts.events import WatchDue
from owl_core.contracts.levels import Kind, Urgency
from owl_safety.cases import check_ins, paging
from owl_safety.cases.case import Case, Held, Listed, OpenPhase, Paged, Question, Talking
from owl_safety.cases.events import Answered, Asked, CheckInFailed, FriendSafe, WatchEvent, Worry, Wrote
from owl_safety.cases.messages import TellTeacher, address_of
from owl_safety.cases.pages import page_about
from owl_safety.effects import Situation, Steps
from owl_safety.lines import say, staff_say
from owl_safety.text.answers import Tonight

READER_SECONDS = 5
"""How long a possible farewell waits for the small model."""


def follow(case: Case, phase: OpenPhase, event: WatchEvent, at: Situation) -> Steps[None]:
    match event:
        case Wrote():
            yield from _wrote(case, phase, event, at)
        case Asked():
            _asked(case, at)
        case Answered(tonight):
            yield from _answered(case, phase, tonight, at)
        case FriendSafe():
            yield from _friend_is_safe(case, phase, at)
        case CheckInFailed():
            yield from _cannot_write(case, at)
        case WatchDue():
            yield from _silence(case, phase, at)
        case _:
            assert_never(event)


def _wrote(case: Case, phase: OpenPhase, event: Wrote, at: Situation) -> Steps[None]:
    watch = case.watch
    if event.stop and not watch.stopped and (case.is_watched(at.now) or case.awaiting_since):
        watch.stopped = True
        case.record(at.now, "asked_to_stop")
    question = case.standing_question(at.now)
    if question and question.state == "asked" and at.cause.at >= question.at and not event.again:
        question.messages += 1
    if not case.is_watched(at.now):
        return
    after_quiet = not event.again and at.now - watch.heard_at >= at.settings.check_in_seconds
    if not event.again:
        watch.heard_at, watch.silent_since, watch.check_ins = at.now, at.now, 0
        watch.answer_awaited_since = 0
    if event.harmless:
        watch.unread.pop(at.cause.id, None)
    unconfirmed = case.unconfirmed(at.now) is not Kind.NONE and not case.ringing
    if event.worry in ("farewell", "ominous") and unconfirmed and isinstance(phase, Talking):
        if phase.wrote_at <= at.cause.at:  # Or the small model was late, and they have answered it already.
            watch.parted_at, watch.since = watch.parted_at or at.now, at.cause.at
    elif event.worry and not event.may_clear and _may_ring_again(case, at):
        yield from _ring_for(event.worry, case, phase, at)
    else:
        if event.worry and event.may_clear:
            watch.unread[at.cause.id] = at.now + READER_SECONDS
        if after_quiet and watch.paged_at < at.now and not (case.talking or unconfirmed):
            yield from _tell_of_message(case, phase, at)


def _ring_for(worry: Worry, case: Case, phase: OpenPhase, at: Situation) -> Steps[None]:
    kind = Kind.FRIEND_NOW if worry == "friend_worse" else case.watched_for(at.now)
    why = "ominous" if kind.is_friend and worry != "friend_worse" else worry.replace("act", "farewell")
    case.record(at.now, why)
    yield from paging.raise_alarm(case, phase, at, kind, Urgency.NOW, why)


def _may_ring_again(case: Case, at: Situation) -> bool:
    """Not twice for one message, and only a few times in a minute."""
    rang_at = case.watch.rang_at
    if case.ringing and rang_at and rang_at[-1] >= at.cause.at:
        return False
    return len(rang_at) < paging.RINGS_REMEMBERED or at.now - rang_at[0] >= MINUTE


def _tell_of_message(case: Case, phase: OpenPhase, at: Situation) -> Steps[None]:
    """It is news, but no new alarm: no phone rings, and the holder has nothing to answer."""
    case.announced = case.heard
    case.record(at.now, "wrote_again")
    everyone = isinstance(phase, Paged) and bool(phase.paging.repeats) and case.ringing
    yield page_about(case, at.settings, "page_news", why="wrote_again", everyone=everyone, asks=False)


def _asked(case: Case, at: Situation) -> None:
    if case.question and check_ins.may_ask(case, at.now):
        case.question.state, case.question.at = "asked", at.now
        case.record(at.now, "asked_tonight")


def _answered(case: Case, phase: OpenPhase, tonight: Tonight, at: Situation) -> Steps[None]:
    """A no closes nothing, and can be taken back. Someone who cannot say no is not safe."""
    question = case.standing_question(at.now)
    denies = tonight in ("no", "hedged")
    if not question or (denies and question.state != "asked"):
        return
    if denies:
        question.denied_at = at.now
    if tonight == "hedged":  # The question stands, and so does its timer.
        question.hedged = at.cause.id
        return
    flooded = isinstance(phase, Listed) and case.urgency is Urgency.NOW  # flood.py has held its page back.
    raises = tonight != "no" and not (case.watch.emergency or flooded)
    if raises or question.state != "answered":
        case.record(at.now, f"tonight_{tonight}")
    question.state = "answered"
    if raises:
        kind = Kind.IMMINENT if tonight == "yes" else Kind.SUICIDE
        yield from paging.raise_alarm(case, phase, at, kind, Urgency.NOW, f"tonight_{tonight}")


def _friend_is_safe(case: Case, phase: OpenPhase, at: Situation) -> Steps[None]:
    """The case stays for a person to close. Whatever is the student's own goes on."""
    if case.friend_safe:
        return
    rang, case.friend_safe, case.watch.friend = case.watch.friend, True, False
    case.record(at.now, "friend_safe")
    if case.watch.unconfirmed.is_friend:
        case.watch.unconfirmed = Kind.NONE
        case.watch.until = case.watch.until if case.watch.kind is not Kind.NONE else 0
    case.lately = [kind for kind in case.lately if not kind.is_friend]
    if not case.watch.emergency:
        case.pressing, case.watch.rang_at = Urgency.TODAY if case.lately else Urgency.NONE, []
    match phase:
        case Listed():
            pass
        case Paged() | Held() | Talking() if rang:
            tried = isinstance(phase, Paged) and bool(phase.paging.repeats)
            if not (case.is_watched(at.now) or any(kind.pages for kind in case.lately)):
                yield from paging.stand_down(case, phase, at)
            case.announced = case.heard
            line = "page_friend_safe" + ("_own" if case.is_watched(at.now) else "")
            yield page_about(case, at.settings, line, everyone=tried, asks=False)
        case Paged() | Held() | Talking():
            pass
        case _:
            assert_never(phase)


def _cannot_write(case: Case, at: Situation) -> Steps[None]:
    if case.is_watched(at.now) and not case.watch.undeliverable:
        case.watch.undeliverable = True
        case.record(at.now, "cannot_write")
        if case.ringing:
            why = "cannot_write" if at.cause.capabilities.writes_first else "page_closed"
            yield page_about(case, at.settings, "page_news", why=why, asks=False)


def _silence(case: Case, phase: OpenPhase, at: Situation) -> Steps[None]:
    """Does the one thing that is due. The timer is then set for the next, which may be at once."""
    if 0 < check_ins.farewell_due(case, at.settings) <= at.now:
        case.watch.parted_at, case.watch.unread = 0, {}
        if case.is_watched(at.now):
            yield from _ring_for("farewell", case, phase, at)
    elif case.question and 0 < check_ins.question_due(case, at.settings) <= at.now:
        yield from _question_is_due(case, phase, case.question, at)
    elif 0 < check_ins.answer_due(case, at.settings) <= at.now:
        yield from _never_answered(case, at)
    elif 0 < check_ins.next_due(case, at.settings) <= at.now:
        yield from check_ins.write(case, at)


def _never_answered(case: Case, at: Situation) -> Steps[None]:
    """Silence alone rings nobody once a teacher's message has arrived."""
    case.watch.answer_awaited_since = 0
    case.record(at.now, "never_answered")
    if address_of(case.holder):
        yield TellTeacher(case.holder, staff_say("never_answered", number=case.number))
    else:  # Only a page gets to someone who has closed the console.
        yield page_about(case, at.settings, "page_news", why="never_answered", asks=False)


def _question_is_due(case: Case, phase: OpenPhase, question: Question, at: Situation) -> Steps[None]:
    if question.state == "owed" and check_ins.may_ask(case, at.now):
        _asked(case, at)
        yield check_ins.send(case, say("ask_tonight"))
    elif question.state == "owed":  # The host was off for the whole day of the watch.
        question.state = "answered"
    elif case.unreachable:  # It cannot have arrived, so it is asked when they come to a private chat.
        question.state = "owed"
    else:
        question.state = "answered"
        case.record(at.now, "tonight_unanswered")
        yield from paging.raise_alarm(case, phase, at, Kind.SUICIDE, Urgency.NOW, "tonight_unanswered")
