"""The outcome of admitting a message or obeying a command, and how a limit is explained."""

from dataclasses import dataclass, replace

from owl_core.clock import DAY, HOUR, MINUTE
from owl_core.contracts.events import Action, Alarm, Handling, Origin, Priority, Route
from owl_core.store.rate_limits import Window
from owl_safety.cases.episode import StudentState
from owl_safety.cases.hotline_texts import trimmed
from owl_safety.context import Context
from owl_safety.effects import Measure, Publish, Steps
from owl_safety.limits.turned_away import TurnedAway
from owl_safety.lines import say
from owl_safety.metrics import TURNED_AWAY

FIXED_PER_MINUTE = 20
SURGE_STUDENTS, SURGE_SECONDS = 10, 10 * MINUTE
_NO_SURGE = ("global_per_minute", "redis_full", "muted")
"""The first two have alarms of their own."""
TOLD_ONCE_SECONDS = {
    "too_long": MINUTE,
    "global_per_minute": MINUTE / 2,
    "redis_full": MINUTE,
    "loop": HOUR,
    "user_per_day": 10 * MINUTE,
    "daily_minutes": 6 * HOUR,
    "blocked": DAY,
}
"""Or until she answers the person again. Any other limit is explained once a minute regardless.

Where a line says when to come back, its period is shorter than that, so whoever does as it says gets a word.
"""


@dataclass(frozen=True)
class Verdict:
    action: Action = Action.SKIP
    care: Handling = Handling()  # noqa: RUF009 (frozen)
    number: int = 0
    reply: str = ""
    reason: str = ""
    """Why code answers it, and not the model."""
    route: Route = Route.CHAT
    priority: Priority = Priority.ORDINARY
    not_before: float = 0
    limited: bool = False
    plain: bool = False
    """A command, a keyword or a consent answer: nothing for the small model to read."""
    asked: bool = False
    """For a person."""
    appointment: bool = False
    """They ask for a talk, with no hurry."""
    relayed: bool = False
    """It goes to the teacher who is talking with the student."""
    choices: tuple[str, ...] = ()

    def with_notes(self, notes: tuple[str, ...]) -> "Verdict":
        return replace(self, care=self.care.model_copy(update={"notes": (*self.care.notes, *notes)}))


def turn_away(
    state: StudentState,
    context: Context,
    reason: str,
    route: Route = Route.CHAT,
    *,
    priority: Priority = Priority.SPARE,
    quietly: bool = False,
    **facts: object,
) -> Steps[Verdict]:
    yield Measure(TURNED_AWAY.labels(reason))
    yield TurnedAway(reason)
    yield from _watch_for_a_surge(state, context, reason)
    first = not quietly and state.activity.first_in(
        TOLD_ONCE_SECONDS.get(reason, MINUTE), reason, context.now
    )
    reply, plain = trimmed(state, say(reason, **facts)) if first else "", reason in ("loop", "commands")
    return Verdict(reply=reply, reason=reason, route=route, priority=priority, limited=True, plain=plain)


def _watch_for_a_surge(state: StudentState, context: Context, reason: str) -> Steps[None]:
    if reason in _NO_SURGE or not state.activity.first_in(SURGE_SECONDS, "turned_away", context.now):
        return
    if (yield from context.claim(Window("turned_away", "all", SURGE_STUDENTS, SURGE_SECONDS))).full:
        yield Publish(Alarm(cause=Origin(), name="turned_away"))


def forget_explanations(state: StudentState) -> None:
    """After an answer, the next limit is explained afresh."""
    for reason in TOLD_ONCE_SECONDS:
        state.activity.told.pop(reason, None)


def too_many_fixed(context: Context) -> Steps[bool]:
    """Fixed answers cost no tokens, but a flood of them would get the account banned by QQ."""
    window = Window("fixed", context.cause.person, FIXED_PER_MINUTE, MINUTE)
    return (yield from context.claim(window)).full is not None
