"""Runs a policy for a student's message: loads what it may know, settles its claims, and commits."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from owl_core import clock
from owl_core.contracts.backlog import SendBacklog, backlog_key
from owl_core.contracts.records import Key
from owl_core.contracts.spend import spend_key
from owl_core.personas import Personas
from owl_core.store import Store, Transaction
from owl_core.store.rate_limits import Grant, RateLimiter
from owl_core.store.redis_memory import CHAT_STOPS, MemoryGauge
from owl_safety.cases import episode, team
from owl_safety.cases.episode import StudentState
from owl_safety.cases.store import unused_number
from owl_safety.context import Claim, Context
from owl_safety.effects import Effect, Publish, Steps, T
from owl_safety.limits.live import LiveLimits, scopes_of
from owl_safety.settings import Merging, SafetySettings

RATES = "owl:safety:rate:"

Policy = Callable[[StudentState, Context], Steps[object]]


class Decision(NamedTuple):
    state: StudentState
    effects: list[Effect]

    def published(self, shape: type[T]) -> list[T]:
        events = (effect.event for effect in self.effects if isinstance(effect, Publish))
        return [event for event in events if isinstance(event, shape)]


def run_policy(policy: Policy, state: StudentState, context: Context) -> Decision:
    """Reads no clock and no Redis. The policy changes `state`, which the decision then holds."""
    state.chat = state.recent.chat(context.cause.group, context.now)
    episode.keep_manner(state, context)
    return Decision(state, [*episode.check_holder(state, context), *policy(state, context)])


async def load(tx: Transaction, *also: Key[Any]) -> StudentState:
    """In one round trip, with all that `PolicyRunner.run` reads."""
    cause = tx.cause
    shared: tuple[Key[Any], ...] = (*map(spend_key, scopes_of(cause)), backlog_key(cause.channel), *team.KEYS)
    return await episode.load(tx, cause.person, *also, peek=shared, group=cause.group)


class PolicyRunner:
    def __init__(
        self, store: Store, settings: SafetySettings, limits: LiveLimits, merging: Merging, personas: Personas
    ) -> None:
        self.settings, self.limits = settings, limits
        self._merging, self._personas = merging, personas
        self.limiter, self._memory = RateLimiter(store, RATES), MemoryGauge(store.redis)

    def staffed(self, tx: Transaction) -> SafetySettings:
        """The settings with everyone who was on the staff at `load`."""
        return team.fetched(tx, self.settings)

    async def run(self, tx: Transaction, account: str, state: StudentState, policy: Policy) -> Decision:
        cause = tx.cause
        context = Context(
            cause,
            account,
            clock.now(),
            self.staffed(tx),
            self._personas.serving(cause),
            await self.limits.in_force(cause),
            self._merging,
            spend=lambda scope: tx.get(spend_key(scope)),
            backlog=tx.get(backlog_key(cause.channel)) or SendBacklog(),
            redis_full=(await self._memory.current()).ratio >= CHAT_STOPS,
        )
        decision = await self._settle(tx, policy, context)
        await episode.commit(tx, context, state, *decision)
        return decision

    async def _settle(self, tx: Transaction, policy: Policy, context: Context) -> Decision:
        """Redis settles each claim, and a new case's number. A surprise means that the policy runs again."""
        grants: dict[Claim, Grant] = {}
        while True:
            state = episode.fetched(tx, context.cause.person)
            decision = run_policy(policy, state, replace(context, grants=grants))
            for claim in decision.effects:
                if isinstance(claim, Claim) and claim not in grants:
                    grants[claim] = await self.limiter.take(context.cause.id, claim.windows, claim.wait_until)
                    if grants[claim] != Grant():
                        break
            else:
                if not decision.state.case or decision.state.case.number:
                    return decision
                context = replace(context, next_number=await unused_number(tx.store))
