"""Passing a student's words to the teacher who holds their case."""

from owl_core.contracts.events import RelayDue
from owl_safety.cases.advance import RELAY_TIMER, timer
from owl_safety.lines import staff_say
from owl_safety.policy.case import Case
from owl_safety.policy.context import Situation
from owl_safety.policy.effects import Steps, TellStaff, Timer
from owl_safety.policy.state import StudentState

_NO_HEADER = str.maketrans("【】", "[]")


def header(number: str) -> str:
    """Begins a relayed message, so that a teacher who quotes it is known to answer this student."""
    return staff_say("relay_header", number=number)


def plain(text: str) -> str:
    """A student's words cannot pass for a header or a page."""
    return text.translate(_NO_HEADER)


def forward(case: Case, at: Situation, text: str) -> Steps[None]:
    if at.settings.words_over_qq:
        yield TellStaff(case.handler, f"{header(case.number)}{plain(text)}", words=True)
    elif not case.waiting_since:
        yield TellStaff(case.handler, staff_say("relay_wordless", number=case.number))


def await_teacher(state: StudentState, case: Case, at: Situation, text: str) -> Steps[None]:
    """Her answer, if one is needed, joins a group's conversation only if all of it was said there."""
    talk = state.talk
    talk.group = at.cause.group if not talk.waiting or talk.group == at.cause.group else ""
    talk.wait(text)
    case.waiting_since = case.waiting_since or at.now
    due = RelayDue(cause=at.cause.model_copy(update={"group": talk.group}))
    yield Timer(timer(RELAY_TIMER, case), case.wrote_at + at.settings.relay_wait_seconds, due)
