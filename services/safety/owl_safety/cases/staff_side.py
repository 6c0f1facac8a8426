"""What staff can do to an open case."""

from typing import assert_never

from owl_core.contracts.events import CaseTaken, MessageKind, Origin, Priority, Route
from owl_core.contracts.levels import Kind, Urgency
from owl_safety.audit import Audit
from owl_safety.cases import paging, talk
from owl_safety.cases.case import (
    Case,
    CaseOutcome,
    Closed,
    Guardian,
    Held,
    Listed,
    OpenPhase,
    Paged,
    Reader,
    Talking,
    Watch,
)
from owl_safety.cases.events import (
    Close,
    HandBack,
    HeldByAnother,
    Open,
    Reached,
    StaffEvent,
    Take,
    Transfer,
    Unfinished,
    Write,
)
from owl_safety.cases.file import Words
from owl_safety.cases.messages import TellTeacher
from owl_safety.effects import Cancel, Publish, Situation, Steps
from owl_safety.lines import say, staff_name, staff_say, student_name
from owl_safety.outbox import Send
from owl_safety.receipts import TeacherReceipt
from owl_safety.student.state import CRISIS_SECONDS

SLOW_SECONDS = 4
"""A teacher who has had no word of their message by now is told that it is waiting."""


def follow(case: Case, phase: OpenPhase, event: StaffEvent, at: Situation) -> Steps[None]:
    match event:
        case Open():
            return _open(case, phase, event, at)
        case Take():
            return _take(case, phase, event, at)
        case Reached():
            return _reached(case, phase, event, at)
        case Transfer():
            return _transfer(case, phase, event, at)
        case Write():
            return _write(case, phase, event, at)
        case HandBack():
            return _hand_back(case, phase, event, at)
        case Close():
            return _close(case, phase, event, at)
    assert_never(event)


def attend(case: Case, by: str, at: Situation) -> Steps[None]:
    """Anything that the holder does shows that they are there."""
    if isinstance(case.phase, Held | Talking) and by == case.phase.holder:
        case.phase.acted_at = at.now
        yield from paging.pause(case, case.phase, at)


def slow_notice(message: str) -> str:
    return f"slow-{message}"


def _give(case: Case, phase: OpenPhase, by: str, to: str, at: Situation) -> Steps[Held | Talking]:
    if case.holder not in ("", by, to):
        name = staff_name(at.settings, to)
        yield TellTeacher(case.holder, staff_say("taken_over", number=case.number, name=name))
    if case.paged_at and not case.taken_at:
        yield Publish(CaseTaken(cause=Origin(), seconds=at.now - case.paged_at))
    if case.holder != to:
        case.record(at.now, "taken", to)
    match phase:
        case Listed() | Paged():
            case.phase = phase = Held(holder=to, acted_at=at.now)
        case Held():
            phase.holder = to
        case Talking() if phase.holder != to:
            phase.holder = to
            yield talk.tell_student(say("teacher_changed", name=student_name(at.settings, to)))
            yield from talk.forward(case, to, _unanswered(case), at, first=True)
        case Talking():
            pass
        case _:
            assert_never(phase)
    yield from attend(case, to, at)
    return phase


def _unanswered(case: Case) -> list[str]:
    last = max((each.at for each in case.file.of("teacher")), default=0)
    return [each.text for each in case.file.entries if each.from_student and each.at > last]


def _open(case: Case, phase: OpenPhase, event: Open, at: Situation) -> Steps[None]:
    if case.kind is Kind.NONE and not case.asked:
        case.kind = Kind.STRESS
    if (found := event.finding) and all(each.at != event.written for each in case.file.of("trigger")):
        case.hear(
            Words(at=event.written, role="trigger", text=found.text, kind=found.kind, reason=found.reason)
        )
    if not case.holder:
        yield from _give(case, phase, event.by, event.by, at)
    yield Audit(event.by, "case.open", case.number)


def _take(case: Case, phase: OpenPhase, event: Take, at: Situation) -> Steps[None]:
    if case.holder not in ("", event.by) and not event.over:
        raise HeldByAnother(case.holder)
    if isinstance(phase, Held) and phase.holder == event.by:
        # Taking one's own case again says that one is with the student some other way.
        phase.waiting_since = 0
    yield from _give(case, phase, event.by, event.by, at)
    yield Audit(event.by, "case.acknowledge", case.number)


def _take_or_tell(case: Case, phase: OpenPhase, by: str, line: str, at: Situation) -> Steps[Held | Talking]:
    """A case that nobody holds is taken. One that is held stays with its holder, who is told."""
    if isinstance(phase, Held | Talking) and phase.holder != by:
        name = staff_name(at.settings, by)
        yield TellTeacher(phase.holder, staff_say(line, number=case.number, name=name))
        return phase
    return (yield from _give(case, phase, by, by, at))


def _reached(case: Case, phase: OpenPhase, event: Reached, at: Situation) -> Steps[None]:
    by = event.by
    phase = yield from _take_or_tell(case, phase, by, "colleague_reached", at)
    if isinstance(phase, Held):
        phase.waiting_since = 0
    if event.text:
        case.file.add(Words(at=at.now, role="note", text=event.text, by=by))
    yield from paging.reach(case, at, confirmed=True)
    yield from paging.stop(case)
    case.record(at.now, "reached", by)
    yield Audit(by, "case.reached", case.number)


def _transfer(case: Case, phase: OpenPhase, event: Transfer, at: Situation) -> Steps[None]:
    held = yield from _give(case, phase, event.by, event.to, at)
    if event.to != event.by:  # Nobody knows yet that the colleague is awake.
        yield from paging.await_holder(case, held, at)
        name = staff_name(at.settings, event.by)
        yield TellTeacher(event.to, staff_say("given", number=case.number, name=name))
    yield Audit(event.by, "case.transfer", case.number, event.to)


def _write(case: Case, phase: OpenPhase, event: Write, at: Situation) -> Steps[None]:
    by = event.by
    phase = yield from _take_or_tell(case, phase, by, "colleague_wrote", at)
    match phase:
        case Held():
            since, known = at.now, False
        case Talking():
            since, known = phase.since, phase.writer == by
        case _:
            assert_never(phase)
    holding = phase.model_dump(include={"holder", "acted_at", "paging"})
    case.phase = Talking(**holding, since=since, wrote_at=at.now, writer=by)
    case.file.add(Words(at=at.now, role="teacher", text=event.text, by=by, id=event.id, delivery="waiting"))
    text = say(
        "from_person" if known else "from_person_first",
        name=student_name(at.settings, by),
        text=event.text + event.postscript,
        whom=say("relay_to_writer" if by == case.holder else "relay_to_holder"),
    )
    receipt = TeacherReceipt(case.number, event.id, by)
    yield Send(
        text, MessageKind.HUMAN, Route.PRIVATE, Priority.EPISODE, receipt=receipt, carries=event.carries
    )
    yield Cancel(talk.relay_timer(case))
    waiting = staff_say("delivery_waiting", number=case.number)
    yield TellTeacher(by, waiting, slow_notice(event.id), due=at.now + SLOW_SECONDS)
    yield Audit(by, "case.write", case.number)


def _hand_back(case: Case, phase: OpenPhase, event: HandBack, at: Situation) -> Steps[None]:
    if case.holder not in ("", event.by):
        raise HeldByAnother(case.holder)
    match phase:
        case Listed() | Paged():
            pass  # She has been answering all along.
        case Held():
            phase.waiting_since = 0
        case Talking():
            (yield from talk.end(case, phase)).waiting_since = 0
            case.watch.parted_at = 0  # They have read it, and judged.
            case.record(at.now, "handed_back")
            yield talk.tell_student(say("handed_back"), ends="talk")
        case _:
            assert_never(phase)
    yield from attend(case, event.by, at)
    yield Audit(event.by, "case.hand_back", case.number)


def _close(case: Case, phase: OpenPhase, event: Close, at: Situation) -> Steps[None]:
    by, outcomes = event.by, tuple(dict.fromkeys(event.outcomes))
    if not event.sure:
        _check_finished(case, phase, event, at.now)
    if case.holder not in ("", by):
        name = staff_name(at.settings, by)
        yield TellTeacher(case.holder, staff_say("closed_by_colleague", number=case.number, name=name))
    if event.text:
        case.file.add(Words(at=at.now, role="note", text=event.text, by=by))
    if isinstance(phase, Talking):
        yield from talk.end(case, phase)
        case.record(at.now, "talk_over")
        yield talk.tell_student(say("talk_over"), ends="talk")
    case.phase, case.updated, case.watch = Closed(by=by), at.now, Watch()
    case.record(at.now, "closed", by, outcomes=outcomes, remind_at=event.remind_at)
    yield from paging.stop(case)
    yield Audit(by, "case.close", case.number, ",".join(outcomes))


def _check_finished(case: Case, phase: OpenPhase, event: Close, now: float) -> None:
    reader, false_alarm = case.readers.get(event.by, Reader()), CaseOutcome.FALSE_ALARM in event.outcomes
    seen = max(case.announced, reader.place) if event.seen is None else event.seen
    withheld = case.guardian not in (None, Guardian.TOLD, Guardian.NO_ANSWER)
    why = Unfinished(
        seen if case.unseen(seen) else None,
        _colleague_talking(phase, event.by, now),
        unreached=case.urgency is Urgency.NOW and not (case.reached_at or false_alarm),
        guardian=case.guardian if withheld and CaseOutcome.GUARDIAN_TOLD in event.outcomes else None,
    )
    warned_of = reader.warned_of if now - reader.looked_at < CRISIS_SECONDS else ""
    known = {"", *event.despite.split("|"), *warned_of.split("|")}
    if why.unseen_after is not None or not known.issuperset(why.warning.split("|")):
        raise why


def _colleague_talking(phase: OpenPhase, by: str, now: float) -> str:
    """A talk in which neither side has written for half an hour is over, though nobody handed it back."""
    match phase:
        case Talking() if phase.waiting_since or now - phase.wrote_at < CRISIS_SECONDS:
            return next((each for each in (phase.holder, phase.writer) if each not in ("", by)), "")
        case Listed() | Paged() | Held() | Talking():
            return ""
    assert_never(phase)
