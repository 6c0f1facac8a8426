"""What a policy knows besides the student's state, and how one is run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from owl_core.contracts.backlog import SendBacklog
from owl_core.contracts.events import Origin
from owl_core.contracts.spend import Spend
from owl_core.personas import Persona
from owl_core.store.rate_limits import Grant, Window
from owl_safety.policy.effects import Claim, Effect, Publish, Steps, T
from owl_safety.policy.state import StudentState
from owl_safety.settings import InForce, Merging, SafetySettings


@dataclass(frozen=True)
class Situation:
    """The student, and the time."""

    cause: Origin
    account: str
    now: float
    settings: SafetySettings


@dataclass(frozen=True)
class Context(Situation):
    """Enough to admit a message."""

    persona: Persona
    limits: InForce
    merging: Merging
    spend: Callable[[str], Spend | None] = lambda _: None
    """By scope, as it was loaded. Most policies never ask."""
    backlog: SendBacklog = field(default_factory=SendBacklog)
    redis_full: bool = False
    grants: Mapping[Claim, Grant] = field(default_factory=dict)
    next_number: str = ""
    """For a new case."""

    def claim(self, *windows: Window, wait_until: float = 0) -> Steps[Grant]:
        yield (claim := Claim(windows, wait_until))
        return self.grants.get(claim, Grant())


class Decision(NamedTuple):
    state: StudentState
    effects: list[Effect]

    def published(self, shape: type[T]) -> list[T]:
        events = (effect.event for effect in self.effects if isinstance(effect, Publish))
        return [event for event in events if isinstance(event, shape)]


Policy = Callable[[StudentState, Context], Steps[object]]


def decide(policy: Policy, state: StudentState, context: Context) -> Decision:
    """Reads no clock and no Redis. The policy works on a copy, so `state` stays as it was."""
    state = state.copy()
    state.chat = state.recent.chat(context.cause.group, context.now)
    return Decision(state, list(policy(state, context)))
