"""Opening a student's case, or adding to the one that is open."""

from owl_core.clock import MINUTE
from owl_core.contracts.levels import Kind, Level
from owl_core.text import shorten
from owl_safety.policy.case import Case, Evidence, Trigger
from owl_safety.policy.context import Context
from owl_safety.policy.effects import ListInDigest, Page, Steps
from owl_safety.policy.state import REPEAT_SECONDS, StudentState

MAX_TRIGGER_CHARS = 1000


def report(
    state: StudentState, context: Context, finding: Evidence, *, asked: bool = False, flooding: bool = False
) -> Steps[bool]:
    """Returns whether someone is being paged. A flood adds no page to a fresh one that is unanswered."""
    cause, now, kind, known = context.cause, context.now, finding.kind, state.case
    if not cause.capabilities.has_students:
        return False
    case = state.case = known or Case(
        number="",
        person=cause.person,
        channel=cause.channel,
        account=context.account,
        opened=now,
        updated=now,
    )
    rose = known is not None and kind.level.rank > case.kind.level.rank
    graver = kind.urgency > case.kind.urgency or (case.kind, kind) == (Kind.SELF_HARM, Kind.SUICIDE)
    if graver:
        case.kind = kind
    case.channel, case.updated, case.asked = cause.channel, now, case.asked or asked
    case.group = cause.group or case.group
    case.contact = state.onboarding.consent.contact or case.contact
    text = shorten(finding.text, MAX_TRIGGER_CHARS)
    state.file.triggers.append(Trigger(at=now, kind=kind, reason=finding.reason, text=text))

    asked_anew = asked and (state.activity.first_in(MINUTE, "sos", now) or not case.awaiting_since)
    urgent = kind.level is Level.CRITICAL or kind.is_abuse or rose or asked_anew
    just_paged = case.awaiting_since and now - state.activity.paged_at < REPEAT_SECONDS
    if not urgent:
        case.state = "open"
        yield ListInDigest()
    elif graver or not (flooding and just_paged):
        yield Page(kind, first=not case.awaiting_since)
        state.activity.paged_at, case.state, case.awaiting_since = now, "open", case.awaiting_since or now
    return (urgent or asked) and context.settings.someone_on_call
