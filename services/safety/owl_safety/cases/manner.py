"""How a student's case bears on her answer: where it goes, how soon, and what she may say about staff."""

from owl_core.contracts.events import Priority, Route, StaffStatus
from owl_safety.cases.case import Listed, Paged
from owl_safety.cases.check_ins import question_due
from owl_safety.cases.episode import StudentState
from owl_safety.context import Context


def priority_for(state: StudentState, context: Context) -> Priority:
    return Priority.EPISODE if state.recent.in_crisis(context.now) else Priority.ORDINARY


def in_talk(state: StudentState, context: Context) -> bool:
    """This chat's messages go to a teacher. A group that has seen nothing of the crisis stays out of it."""
    return state.case is not None and state.case.talking and _knows_of_it(state, context)


def staff_status(state: StudentState, context: Context) -> StaffStatus:
    """What is true about who has been told."""
    if (case := state.case) is None or not _knows_of_it(state, context):
        return StaffStatus.NO_CASE
    if not isinstance(case.phase, Listed | Paged):
        return StaffStatus.TAKEN
    if not (context.settings.someone_on_call and context.cause.capabilities.has_students):
        return StaffStatus.NOBODY
    if isinstance(case.phase, Listed):
        return StaffStatus.LISTED
    unanswered = case.phase.paging.repeats or case.phase.student_told
    return StaffStatus.UNANSWERED if unanswered else StaffStatus.PAGED


def is_still_ringing(state: StudentState, context: Context) -> bool:
    """Whether she can say, here and truthfully, that she will go on trying staff, or is about to ring."""
    someone = context.settings.someone_on_call and context.cause.capabilities.has_students
    if not (state.case and someone and _knows_of_it(state, context)):
        return False
    case = state.case
    unanswered = case.question and case.question.state == "asked" and question_due(case, context.settings)
    return case.ringing or bool(unanswered)


def _knows_of_it(state: StudentState, context: Context) -> bool:
    return not context.cause.group or state.chat.knows_of_episode(context.now)


def discreet_route(state: StudentState, context: Context, drafted_in_crisis: bool = False) -> Route:
    """During a crisis that began in a group, nothing about it is said in front of the group."""
    began_here = drafted_in_crisis or state.chat.knows_of_episode(context.now)
    return Route.PRIVATE_ELSE_CHAT if context.cause.group and began_here else Route.CHAT
