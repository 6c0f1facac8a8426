"""Everything that follows from a high level, whoever found it."""

from owl_core.contracts.events import Urgency
from owl_core.contracts.levels import Kind
from owl_safety.cases.opening import report
from owl_safety.lines import say
from owl_safety.policy.case import Evidence
from owl_safety.policy.context import Context
from owl_safety.policy.effects import Hotline, Send, Steps
from owl_safety.policy.state import REPEAT_SECONDS, StudentState


def begin_half_hour(state: StudentState, kind: Kind, now: float) -> bool:
    """Returns whether this is worse than what was known. A group's crisis moves to the private chat."""
    worse = kind.urgency > state.chat.crisis_at(now).urgency
    state.chat.enter_crisis(kind, now)
    state.recent.chat("", now).enter_crisis(kind, now)
    return worse


def respond(
    state: StudentState,
    context: Context,
    finding: Evidence,
    *,
    reply_coming: bool,
    flooding: bool = False,
    asked: bool = False,
) -> Steps[None]:
    """The case, the page and the hotline. Only a flood that brings nothing worse is thinned out."""
    kind, now, chat = finding.kind, context.now, state.chat
    alarming = kind.level.is_crisis
    worse = alarming and begin_half_hour(state, kind, now)
    paged = (alarming or asked) and (
        yield from report(state, context, finding, asked=asked, flooding=flooding)
    )
    thinned = flooding and not worse and now - state.activity.hotline_at < REPEAT_SECONDS
    if owed := context.settings.earns_hotline(kind) and not thinned:
        chat.hotlined.append(context.cause.id)
        state.activity.hotline_at = now
        yield Hotline(kind, paged, after_reply=reply_coming and kind is not Kind.IMMINENT)
    going_private = context.cause.group and (asked or (alarming and (owed or reply_coming)))
    if going_private and now - chat.neutral_at >= REPEAT_SECONDS:  # Each line draws the group's attention.
        chat.neutral_at = now
        yield Send(say("group_neutral"), urgency=Urgency.EPISODE)
