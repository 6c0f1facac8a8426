"""The one function that changes a case.

It is total. Every `match` here and in the modules that it calls ends in `assert_never`, so mypy refuses a new
phase or event until each pair has been given an answer, even where that answer is to do nothing.
"""

from typing import assert_never

from owl_core.contracts.events import WatchDue
from owl_safety.cases import check_ins, paging, record_keeping, staff_side, student_side, watch
from owl_safety.cases.case import Case, Closed, OpenPhase
from owl_safety.cases.events import (
    AfterwardsEvent,
    CaseEvent,
    IsClosed,
    IsOpen,
    PagingEvent,
    RecordEvent,
    Restored,
    StaffEvent,
    StudentEvent,
    WatchEvent,
)
from owl_safety.effects import Effect, Situation, Steps


def decide(case: Case, event: CaseEvent, at: Situation) -> tuple[Case, list[Effect]]:
    """The case after the event, and what must be done. The given case is left as it was. Raises a Refusal."""
    # The timer follows from the case, so that no event can forget to move it.
    set_for = 0 if isinstance(event, WatchDue | Restored) else check_ins.next_due(case, at.settings)
    case = case.model_copy(deep=True)
    if isinstance(event, RecordEvent):
        steps = record_keeping.add(case, event, at)
    elif isinstance(case.phase, Closed):
        if not isinstance(event, AfterwardsEvent):
            raise IsClosed(case.number)
        steps = record_keeping.afterwards(case, event, at)
    elif isinstance(event, AfterwardsEvent):
        raise IsOpen(case.number)
    else:
        steps = _while_open(case, case.phase, event, at)
    return case, [*steps, *check_ins.move_timer(case, set_for, at)]


def _while_open(
    case: Case, phase: OpenPhase, event: StudentEvent | WatchEvent | PagingEvent | StaffEvent, at: Situation
) -> Steps[None]:
    if isinstance(event, StudentEvent):
        return student_side.follow(case, phase, event, at)
    if isinstance(event, WatchEvent):
        return watch.follow(case, phase, event, at)
    if isinstance(event, PagingEvent):
        return paging.follow(case, phase, event, at)
    if isinstance(event, StaffEvent):
        return staff_side.follow(case, phase, event, at)
    assert_never(event)
