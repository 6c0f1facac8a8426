"""Where and how urgently she answers, and the first-contact notice."""

from owl_core.contracts.events import MessageKind, Priority, Route, StaffStatus
from owl_safety.lines import notice, say
from owl_safety.policy import consent
from owl_safety.policy.case import Phase
from owl_safety.policy.context import Context
from owl_safety.policy.effects import Send, Steps
from owl_safety.policy.state import StudentState


def awaits_consent(state: StudentState, context: Context) -> bool:
    return context.settings.consent and bool(consent.missing(state.onboarding.consent))


def priority_for(state: StudentState, context: Context) -> Priority:
    return Priority.EPISODE if state.recent.in_crisis(context.now) else Priority.ORDINARY


def in_talk(state: StudentState, context: Context) -> bool:
    """This chat's messages go to a teacher. A group that has seen nothing of the crisis stays out of it."""
    return state.phase is Phase.TALKING and _knows_of_it(state, context)


def staff_status(state: StudentState, context: Context) -> StaffStatus:
    """What is true about who has been told."""
    if (case := state.case) is None or not _knows_of_it(state, context):
        return StaffStatus.NO_CASE
    if case.holder:
        return StaffStatus.TAKEN
    if not (context.settings.someone_on_call and context.cause.capabilities.has_students):
        return StaffStatus.NOBODY
    if not case.paged_at:
        return StaffStatus.LISTED
    return StaffStatus.UNANSWERED if case.repeats else StaffStatus.PAGED


def _knows_of_it(state: StudentState, context: Context) -> bool:
    return not context.cause.group or state.chat.knows_of_episode(context.now)


def discreet_route(state: StudentState, context: Context, drafted_in_crisis: bool = False) -> Route:
    """During a crisis that began in a group, nothing about it is said in front of the group."""
    began_here = drafted_in_crisis or state.chat.knows_of_episode(context.now)
    return Route.PRIVATE_ELSE_CHAT if context.cause.group and began_here else Route.CHAT


def give_notice(state: StudentState, context: Context, route: Route = Route.CHAT) -> Steps[None]:
    """A group gets a short label. The whole notice waits for a private chat."""
    onboarding = state.onboarding
    if onboarding.noticed:
        return
    if context.cause.group and route is Route.CHAT:
        if not onboarding.labelled:
            onboarding.labelled = True
            yield Send(say("group_label"), MessageKind.NOTICE)
        return
    onboarding.noticed = True
    text = say("first_notice", notice=notice(context.settings, context.persona.name))
    line = ""
    if awaits_consent(state, context):  # Alone, it would say that their messages already go to the provider.
        text = say(line := consent.ask_next(onboarding.consent), notice=text)
    yield Send(text, MessageKind.NOTICE, route, receipt="first", choices=consent.choices(line))
