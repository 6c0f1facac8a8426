"""What is added to a case's record whether it is open or closed, and what is done only after closing."""

from typing import assert_never

from owl_core.contracts.events import Alarm, Origin
from owl_safety.audit import Audit
from owl_safety.cases import paging, talk
from owl_safety.cases.case import Case, Held, Reader, Talking
from owl_safety.cases.events import (
    AfterwardsEvent,
    FollowedUp,
    GuardianAnswered,
    Look,
    Note,
    RecordEvent,
    Remind,
    Reopen,
    Reported,
)
from owl_safety.cases.file import Words
from owl_safety.cases.messages import TellTeacher, address_of
from owl_safety.cases.staff_side import attend, slow_notice
from owl_safety.effects import Measure, Publish, Situation, Steps
from owl_safety.lines import staff_say
from owl_safety.metrics import FIRST_WORD_SECONDS
from owl_safety.outbox import Withdraw
from owl_safety.student.state import CRISIS_SECONDS


def add(case: Case, event: RecordEvent, at: Situation) -> Steps[None]:
    match event:
        case Look(by, warned_of):
            reader = case.readers.get(by, Reader())
            if at.now - reader.looked_at >= CRISIS_SECONDS:
                reader = Reader()
                case.record(at.now, "looked", by)
            case.readers[by] = Reader(
                place=case.heard, looked_at=at.now, warned_of=warned_of or reader.warned_of
            )
            yield Audit(by, "case.view", case.number)
        case Note(by, text, id_):
            case.file.add(Words(at=at.now, role="note", text=text, by=by, id=id_))
            yield from attend(case, by, at)
            yield Audit(by, "case.note", case.number)
        case GuardianAnswered(by, answer, text):
            if text:
                case.file.add(Words(at=at.now, role="note", text=text, by=by))
            case.record(at.now, "guardian", by, guardian=answer)
            yield Audit(by, "case.guardian", case.number, answer)
        case Reported():
            yield from _note_delivery(case, event, at)
        case _:
            assert_never(event)


def afterwards(case: Case, event: AfterwardsEvent, at: Situation) -> Steps[None]:
    match event:
        case Reopen(by):
            case.phase, case.lately = Held(holder=by, acted_at=at.now), []
            case.record(at.now, "reopened", by)
            yield Audit(by, "case.reopen", case.number)
        case Remind(by, day):
            case.record(at.now, "follow_up_set", by, remind_at=day)
            yield Audit(by, "case.remind", case.number)
        case FollowedUp(by, text):
            if text:
                case.file.add(Words(at=at.now, role="note", text=text, by=by))
            case.record(at.now, "followed_up", by)
            yield Audit(by, "case.follow_up", case.number)
        case _:
            assert_never(event)


def _note_delivery(case: Case, event: Reported, at: Situation) -> Steps[None]:
    if message := case.file.find(event.receipt.message):
        if message.delivery == "sent":
            return
        message.delivery, message.way = event.delivery, event.way
    yield from tell_writer(event)
    if event.delivery == "sent":
        case.unreachable = False
        if not message or message.at >= case.watch.since:
            yield from paging.reach(case, at, confirmed=False)
        if not case.first_word_at:
            case.record(at.now, "first_word")
            if case.paged_at:
                yield Measure(FIRST_WORD_SECONDS, at.now - case.paged_at)
    elif event.delivery == "failed" and isinstance(phase := case.phase, Talking):
        phase.writer = ""
        if all(each.delivery == "failed" for each in case.file.of("teacher") if each.at >= phase.since):
            yield from talk.end(case, phase)  # The student never learnt that a talk had begun.


def tell_writer(event: Reported) -> Steps[None]:
    """Needs no case, so the writer hears of it even if the case is gone."""
    receipt, line = event.receipt, f"delivery_{event.way}"
    if line not in staff_say:
        line = "delivery_unopened" if event.delivery == "waiting" else f"delivery_{event.delivery}"
    yield Withdraw(slow_notice(receipt.message))
    yield TellTeacher(receipt.writer, staff_say(line, number=receipt.case))
    if event.delivery != "sent" and not address_of(receipt.writer):
        yield Publish(Alarm(cause=Origin(), name="message_undelivered", facts={"number": receipt.case}))
