"""What a policy for a student's message knows, besides the student's own state."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from owl_core.contracts.backlog import SendBacklog
from owl_core.contracts.spend import Spend
from owl_core.personas import Persona
from owl_core.store.rate_limits import Grant, Window
from owl_safety.effects import Plan, Situation, Steps
from owl_safety.settings import InForce, Merging


@dataclass(frozen=True)
class Claim:
    """One use of some rate windows. It counts as granted until `Context.grants` says otherwise."""

    windows: tuple[Window, ...]
    wait_until: float = 0

    async def apply(self, plan: Plan) -> None:
        """There is nothing to commit: runner.py has settled it while the policy was deciding."""


@dataclass(frozen=True)
class Context(Situation):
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
