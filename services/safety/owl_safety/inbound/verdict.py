"""The outcome of admitting a message or obeying a command, and how a limit is explained."""

from dataclasses import dataclass

from owl_core.clock import DAY, HOUR, MINUTE
from owl_core.contracts.events import Action, Handling, Route, Urgency
from owl_safety.limits.rates import Window
from owl_safety.lines import say
from owl_safety.metrics import TURNED_AWAY
from owl_safety.policy.visit import Visit

FIXED_PER_MINUTE = 20
TOLD_ONCE_SECONDS = {
    "too_long": MINUTE,
    "global_per_minute": 10 * MINUTE,
    "redis_full": 10 * MINUTE,
    "loop": HOUR,
    "user_per_day": 6 * HOUR,
    "daily_minutes": 6 * HOUR,
    "blocked": DAY,
}
"""Or until she answers the person again. Any other limit is explained once a minute regardless."""


@dataclass(frozen=True)
class Verdict:
    action: Action = Action.SKIP
    care: Handling = Handling()  # noqa: RUF009 (frozen)
    number: int = 0
    reply: str = ""
    route: Route = Route.CHAT
    urgency: Urgency = Urgency.ORDINARY
    not_before: float = 0
    limited: bool = False
    plain: bool = False
    """A command, a keyword or a consent answer: nothing for the small model to read."""
    asked: bool = False
    """For a person."""


def turn_away(
    visit: Visit,
    reason: str,
    route: Route = Route.CHAT,
    *,
    urgency: Urgency = Urgency.SPARE,
    quietly: bool = False,
    **facts: object,
) -> Verdict:
    visit.tx.after(TURNED_AWAY.labels(reason).inc)
    first = not quietly and visit.activity.first_in(TOLD_ONCE_SECONDS.get(reason, MINUTE), reason, visit.now)
    reply = say(reason, **facts) if first else ""
    return Verdict(
        reply=reply, route=route, urgency=urgency, limited=True, plain=reason in ("loop", "commands")
    )


def forget_explanations(visit: Visit) -> None:
    """Silence that follows an answer would be a riddle, so the next limit is explained afresh."""
    for reason in TOLD_ONCE_SECONDS:
        visit.activity.told.pop(reason, None)


async def too_many_fixed(visit: Visit) -> bool:
    """Fixed answers cost no tokens, but a flood of them would get the account banned by QQ."""
    window = Window("fixed", visit.cause.person, FIXED_PER_MINUTE, MINUTE)
    return await visit.desk.rates.take(visit.cause.id, [window]) is not None


def urgency_for(visit: Visit) -> Urgency:
    """Of her answer to this person."""
    return Urgency.EPISODE if visit.recent.in_crisis(visit.now) else Urgency.ORDINARY


def discreet_route(visit: Visit) -> Route:
    """During a crisis that began in a group, nothing about it is said in front of the group."""
    return Route.PRIVATE_ELSE_CHAT if visit.cause.group and visit.crisis_here else Route.CHAT
