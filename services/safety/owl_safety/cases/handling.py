"""The staff's side of an episode, as policies. actions.py runs them."""

import math
from collections.abc import Sequence

from owl_core.contracts.events import CaseTaken, Delivered, MessageKind, Origin, Outcome, Priority, Route
from owl_safety.cases import talk
from owl_safety.cases.advance import advance, stop_paging
from owl_safety.cases.episode import Signal
from owl_safety.lines import say, staff_name, staff_say, student_name
from owl_safety.metrics import FIRST_WORD_SECONDS
from owl_safety.policy import short_line
from owl_safety.policy.case import Case, CaseFile, CaseOutcome, Delivery, Evidence, Note
from owl_safety.policy.context import Situation
from owl_safety.policy.effects import (
    Audit,
    Carried,
    Measure,
    Publish,
    Send,
    Steps,
    TellStaff,
    Undelivered,
)
from owl_safety.policy.state import StudentState

SLOW_SECONDS = 4
"""A teacher who has had no word of their message by now is told that it is waiting."""


class HeldByAnother(Exception):
    def __init__(self, holder: str) -> None:
        super().__init__(holder)
        self.holder = holder


class Changed(Exception):
    def __init__(self, since: float) -> None:
        super().__init__(since)
        self.since = since


def take(by: str, state: StudentState, case: Case, at: Situation, *, over: bool = False) -> Steps[None]:
    if case.holder not in ("", by) and not over:
        raise HeldByAnother(case.holder)
    yield from _give(by, by, state, case, at)
    yield Audit(by, "case.acknowledge")


def transfer(by: str, to: str, state: StudentState, case: Case, at: Situation) -> Steps[None]:
    """Nobody knows yet that the colleague is awake, so they must answer as they would a page."""
    yield from _give(by, to, state, case, at)
    if to != by:
        yield from advance(state, at, Signal.TRANSFERRED)
        yield TellStaff(to, staff_say("given", number=case.number, name=staff_name(at.settings, by)))
    yield Audit(by, "case.transfer", to)


def _give(by: str, to: str, state: StudentState, case: Case, at: Situation) -> Steps[None]:
    if case.holder not in ("", by, to):
        name = staff_name(at.settings, to)
        yield TellStaff(case.holder, staff_say("taken_over", number=case.number, name=name))
    if case.holder != to:
        case.record(at.now, "taken", to)
    if not case.taken_at and case.paged_at and not case.handler:
        yield Publish(CaseTaken(cause=Origin(), seconds=at.now - case.paged_at))
    changes_voice = case.talking and case.handler != to
    case.handler, case.taken_at = to, case.taken_at or at.now
    yield from advance(state, at, Signal.TAKEN)
    yield from attend(to, case, at)
    if changes_voice:
        line = say("teacher_changed", name=student_name(at.settings, to))
        yield Send(line, route=Route.PRIVATE, priority=Priority.EPISODE, lasting=True)
        for text in state.talk.waiting:
            yield from talk.forward(case, at, text)


def attend(by: str, case: Case, at: Situation) -> Steps[None]:
    """Anything that the holder does shows that they are there."""
    if by == case.holder:
        case.acted_at = at.now
        yield from stop_paging(case)


def look(by: str, state: StudentState, case: Case, at: Situation) -> Steps[None]:
    """From now on, what they write to her is taken to be about this student."""
    if all((each.what, each.by) != ("looked", by) for each in case.log[-3:]):
        case.record(at.now, "looked", by)
    yield from ()


def note(by: str, text: str, state: StudentState, case: Case, at: Situation) -> Steps[None]:
    state.file.add_note(Note(at=at.now, by=by, text=text))
    yield from attend(by, case, at)
    yield Audit(by, "case.note")


def write(by: str, text: str, state: StudentState, case: Case, at: Situation) -> Steps[None]:
    """Writing takes a case that nobody holds. One that is held stays with its holder, who is told."""
    if case.holder in ("", by):
        yield from _give(by, by, state, case, at)
    else:
        name = staff_name(at.settings, by)
        yield TellStaff(case.holder, staff_say("colleague_wrote", number=case.number, name=name))
    words, carried = yield from short_line.carry(state.recent.chats.values(), text, at, "short_by_owl")
    form = "from_person" if case.introduced == by else "from_person_first"
    whom = "relay_to_writer" if by == case.holder else "relay_to_holder"
    labelled = say(form, name=student_name(at.settings, by), text=words, whom=say(whom))
    yield from advance(state, at, Signal.WROTE)
    case.wrote_at, case.introduced, case.waiting_since = at.now, by, 0
    state.talk.hear_teacher(text)
    state.file.add_note(Note(at=at.now, by=by, text=text, sent=True, id=at.cause.id, delivery="waiting"))
    receipt = f"{case.number} {at.cause.id} {by}"
    yield Send(labelled, MessageKind.HUMAN, Route.PRIVATE, Priority.EPISODE, receipt=receipt, carries=carried)
    waiting = staff_say("delivery_waiting", number=case.number)
    yield TellStaff(by, waiting, held=(_slow(at.cause.id), at.now + SLOW_SECONDS))
    yield Audit(by, "case.write")


def follow_receipt(event: Delivered, state: StudentState, case: Case, at: Situation) -> Steps[None]:
    delivery, message = _delivery(event), _parts(event.receipt)[1]
    if found := next((each for each in state.file.notes if message and each.id == message), None):
        if found.delivery == "sent":
            return
        found.delivery, found.way = delivery, event.way
    yield from report_delivery(event)
    if delivery == "sent":
        if not case.first_word_at and case.paged_at:
            yield Measure(FIRST_WORD_SECONDS, at.now - case.paged_at)
        case.first_word_at, case.unreachable = case.first_word_at or at.now, False
    elif delivery == "failed":
        case.introduced = ""
        if all(
            each.delivery == "failed" for each in state.file.notes if each.sent and each.at >= case.talk_since
        ):
            yield from advance(state, at, Signal.UNREACHED)


def report_delivery(event: Delivered) -> Steps[None]:
    """The writer hears of it even if the case has been closed since."""
    (number, message, by), delivery = _parts(event.receipt), _delivery(event)
    line = (
        event.way
        if f"delivery_{event.way}" in staff_say
        else "unopened"
        if delivery == "waiting"
        else delivery
    )
    yield Carried(_slow(message))
    yield TellStaff(by, staff_say(f"delivery_{line}", number=number))
    if delivery != "sent":
        yield Undelivered(by)


def _parts(receipt: str) -> list[str]:
    """The case, the message and its writer. Format 1 began with the case alone."""
    return [*receipt.split(" ", 2), "", ""][:3]


def _delivery(event: Delivered) -> Delivery:
    if event.outcome is Outcome.UNKNOWN:
        return "unconfirmed" if event.cause.capabilities.writes_first and event.way != "held" else "waiting"
    return "sent" if event.outcome is Outcome.SENT else "failed"


def _slow(message: str) -> str:
    return f"slow-{message}"


def hand_back(by: str, state: StudentState, case: Case, at: Situation) -> Steps[None]:
    if case.holder not in ("", by):
        raise HeldByAnother(case.holder)
    yield from advance(state, at, Signal.HANDED_BACK)
    yield from attend(by, case, at)
    yield Audit(by, "case.hand_back")


def close(
    by: str,
    outcomes: Sequence[CaseOutcome],
    text: str,
    state: StudentState,
    case: Case,
    at: Situation,
    *,
    remind_at: float = 0,
    seen: float = math.inf,
) -> Steps[None]:
    """`seen` is when the student was last heard from, on the page that they are looking at."""
    if max(case.updated, state.file.last_heard() if case.waiting_since else 0) > seen:
        raise Changed(seen)
    case.remind_at = remind_at
    if case.holder not in ("", by):
        name = staff_name(at.settings, by)
        yield TellStaff(case.holder, staff_say("closed_by_colleague", number=case.number, name=name))
    if text:
        state.file.add_note(Note(at=at.now, by=by, text=text))
    yield from stop_paging(case)
    yield from advance(state, at, Signal.CLOSED)
    case.handler, case.updated, case.outcomes = by, at.now, list(dict.fromkeys(outcomes))
    case.record(at.now, "closed", by)
    state.trend.signs = {}
    if CaseOutcome.FALSE_ALARM in outcomes:
        state.trend.case_on = ""
    for chat in state.recent.chats.values():
        chat.leave_crisis()
    yield Audit(by, "case.close", ",".join(case.outcomes))


def reopen(by: str, file: CaseFile, state: StudentState, case: Case, at: Situation) -> Steps[None]:
    state.file, case.outcomes, case.remind_at, case.seen, case.alarmed_at = file, [], 0, [], 0
    case.record(at.now, "reopened", by)
    yield from _give(by, by, state, case, at)
    yield Audit(by, "case.reopen")


def open_for(
    by: str, written: float, finding: Evidence | None, state: StudentState, case: Case, at: Situation
) -> Steps[None]:
    """For a student who raised no alarm. They are told nothing until someone writes."""
    if finding and all(each.at != written for each in state.file.triggers):
        state.file.add_trigger(written, finding)
    if not case.holder:
        yield from _give(by, by, state, case, at)
    yield Audit(by, "case.open")
