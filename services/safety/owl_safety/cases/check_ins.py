"""What she says unasked while no person has reached a student, and when: her question, and her check-ins."""

from owl_core.clock import DAY
from owl_core.contracts.events import Priority, Route, WatchDue
from owl_safety.cases.advice import Advice
from owl_safety.cases.case import Case, Paged, Question
from owl_safety.effects import Cancel, Situation, Steps, Timer
from owl_safety.lines import say
from owl_safety.outbox import Send
from owl_safety.receipts import CheckInReceipt
from owl_safety.settings import SafetySettings
from owl_safety.student.state import CRISIS_SECONDS

GAPS = (1, 2, 4)
"""Before each message of one silence, in units of the setting `check_in_seconds`."""
REPLY_SECONDS = 20
"""How long her question waits for a reply to ride with."""


def may_write(case: Case) -> bool:
    """A message for a web page is stored, so none is left for a visitor who has been erased."""
    return not case.watch.stopped and (case.cause.capabilities.writes_first or bool(case.file.entries))


def owe_question(case: Case, now: float, *, cleared: bool = False) -> None:
    """She asks once a day. A question that was asked lightly stands for half an hour, and can turn grave."""
    if (asked := case.question) and now - asked.at < (CRISIS_SECONDS if asked.cleared else DAY):
        asked.cleared &= cleared
    else:
        case.question = Question(at=now, cleared=cleared)


def may_ask(case: Case, now: float) -> bool:
    """The question is owed, and would reach them."""
    question = case.standing_question(now)
    owed = question is not None and question.state == "owed" and not case.watch.emergency
    return owed and may_write(case) and not (case.unreachable or case.talking)


def next_due(case: Case, settings: SafetySettings) -> float:
    """When the watch next has something to do, if the student stays silent. 0 is never."""
    watch, silence = case.watch, settings.check_in_seconds
    writes = case.ringing and may_write(case) and watch.check_ins < len(GAPS)
    check_in = watch.silent_since + GAPS[watch.check_ins] * silence if writes else 0
    others = (due(case, settings) for due in (question_due, farewell_due, answer_due))
    return min(filter(None, (check_in, *others)), default=0)


def farewell_due(case: Case, settings: SafetySettings) -> float:
    """When a possible farewell has waited long enough for the teacher, or for the small model."""
    parted_at, wait = case.watch.parted_at, settings.relay_wait_seconds if case.talking else 0
    return min(filter(None, (parted_at and parted_at + wait, *case.watch.unread.values())), default=0)


def answer_due(case: Case, settings: SafetySettings) -> float:
    """When the holder is told that the student has not answered a teacher at all."""
    since = case.watch.answer_awaited_since
    return since and since + settings.check_in_seconds


def question_due(case: Case, settings: SafetySettings) -> float:
    """When it goes by itself for want of a reply to ride with, or has gone unanswered. 0 is never."""
    watch, question, silence = case.watch, case.question, settings.check_in_seconds
    if not (question and watch.until) or question.cleared or watch.emergency:
        return 0
    if question.state == "asked":
        return question.at + silence  # Talk of other things is no answer, and may hide one.
    return question.at + min(REPLY_SECONDS, silence / 2) if may_ask(case, question.at) else 0


def move_timer(case: Case, set_for: float, at: Situation) -> Steps[None]:
    name, due = f"watch:{case.number}", next_due(case, at.settings)
    if due != set_for:
        yield Timer(name, due, WatchDue(cause=at.nameless, case=case.number)) if due else Cancel(name)


def write(case: Case, at: Situation) -> Steps[None]:
    """One small step, and the truth about staff."""
    watch, steps = case.watch, Advice.on_case(case, at.now).lines("check_in")
    step = steps[watch.written % len(steps)]
    last = say("check_in_last") if watch.check_ins == len(GAPS) - 1 else ""
    watch.check_ins, watch.written, watch.silent_since = watch.check_ins + 1, watch.written + 1, at.now
    if isinstance(case.phase, Paged):
        case.phase.student_told = True
    case.record(at.now, "checked_in")
    yield send(case, f"{step}\n{_truth(case, at)}{last}")


def send(case: Case, text: str) -> Send:
    """Lasting, so that it leaves no record of someone who has been erased."""
    receipt = CheckInReceipt(case.number)
    return Send(text, route=Route.PRIVATE, priority=Priority.EPISODE, receipt=receipt, lasting=True)


def _truth(case: Case, at: Situation) -> str:
    if case.holder:
        return say.in_turn("check_in_taken", case.watch.written - 1)
    if not (at.settings.someone_on_call and at.cause.capabilities.has_students):
        return say("check_in_nobody")
    return say.in_turn("check_in_unanswered", case.watch.written - 1)
