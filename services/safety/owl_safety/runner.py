"""Runs a policy: loads what it may know, settles its claims, and hands its decision to commit.py."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from owl_core.contracts.backlog import SendBacklog, backlog_key
from owl_core.contracts.records import Key
from owl_core.contracts.spend import spend_key
from owl_core.personas import Personas
from owl_core.store import Store, Transaction
from owl_core.store.rate_limits import Grant, RateLimiter
from owl_core.store.redis_memory import CHAT_STOPS, MemoryGauge
from owl_safety.cases import records
from owl_safety.cases.team import Staff
from owl_safety.commit import commit
from owl_safety.limits.live import LiveLimits, scopes_of
from owl_safety.policy import effects
from owl_safety.policy.case import Case, CaseFile
from owl_safety.policy.context import Context, Decision, Policy, Situation, decide
from owl_safety.policy.state import (
    Activity,
    Chat,
    Onboarding,
    RecentChats,
    StudentState,
    Talk,
    activity_key,
    onboarding_key,
    recent_key,
    talk_key,
)
from owl_safety.policy.trend import Trend, trend_key
from owl_safety.settings import Merging, SafetySettings

RATES = "owl:safety:rate:"

CasePolicy = Callable[[StudentState, Case, Situation], effects.Steps[object]]
_KEYS = (recent_key, onboarding_key, activity_key, records.case_key, records.file_key, talk_key, trend_key)


async def load(tx: Transaction, *also: Key[Any]) -> StudentState:
    """In one round trip, with what `PolicyRunner.run` reads."""
    cause = tx.cause
    shared: tuple[Key[Any], ...] = (*map(spend_key, scopes_of(cause)), backlog_key(cause.channel))
    await tx.fetch(*also, *(key(cause.person) for key in _KEYS), peek=shared)
    return _state(tx, cause.person, cause.group)


def _state(tx: Transaction, person: str, group: str | None = None) -> StudentState:
    recent = tx.get(recent_key(person)) or RecentChats()
    return StudentState(
        recent,
        tx.get(onboarding_key(person)) or Onboarding(),
        tx.get(activity_key(person)) or Activity(),
        tx.get(records.case_key(person)) or recent.rehearsal,
        tx.get(records.file_key(person)) or CaseFile(),
        Chat() if group is None else recent.chat(group, time.time()),
        trend=tx.get(trend_key(person)) or Trend(),
        talk=tx.get(talk_key(person)) or Talk(),
    )


async def run_on_case(tx: Transaction, settings: SafetySettings, number: str, policy: CasePolicy) -> Case:
    """For what staff and timers do. Raises NoSuchCase."""
    person = await records.person_of(tx.store, number)
    before = await load_person(tx, person)
    if before.case is None or before.case.number != number:
        raise records.NoSuchCase(number)
    return await run_for_staff(tx, settings, before, before.case, policy)


async def load_person(tx: Transaction, person: str) -> StudentState:
    await tx.fetch(*(key(person) for key in _KEYS))
    return _state(tx, person)


async def run_for_staff(
    tx: Transaction, settings: SafetySettings, before: StudentState, case: Case, policy: CasePolicy
) -> Case:
    """`case` is the student's, or is to become so."""
    state = before.copy()
    case = state.case = case.model_copy(deep=True)
    situation = Situation(case.cause, case.account, time.time(), settings)
    await commit(tx, situation, before, Decision(state, list(policy(state, case, situation))))
    return case


class PolicyRunner:
    def __init__(
        self, store: Store, settings: SafetySettings, limits: LiveLimits, merging: Merging, personas: Personas
    ) -> None:
        self.staff, self.limits = Staff(store, settings), limits
        self._merging, self._personas = merging, personas
        self.limiter, self._memory = RateLimiter(store, RATES), MemoryGauge(store.redis)

    async def run(self, tx: Transaction, account: str, state: StudentState, policy: Policy) -> Decision:
        cause = tx.cause
        context = Context(
            cause,
            account,
            time.time(),
            await self.staff.current(),
            self._personas.serving(cause),
            await self.limits.in_force(cause),
            self._merging,
            spend=lambda scope: tx.get(spend_key(scope)),
            backlog=tx.get(backlog_key(cause.channel)) or SendBacklog(),
            redis_full=(await self._memory.current()).ratio >= CHAT_STOPS,
        )
        decision = await self._decide(tx, policy, state, context)
        await commit(tx, context, state, decision)
        return decision

    async def _decide(
        self, tx: Transaction, policy: Policy, state: StudentState, context: Context
    ) -> Decision:
        """Redis settles each claim, and a new case's number. A surprise means a new decision."""
        grants: dict[effects.Claim, Grant] = {}
        while True:
            decision = decide(policy, state, replace(context, grants=grants) if grants else context)
            for claim in decision.effects:
                if isinstance(claim, effects.Claim) and claim not in grants:
                    grants[claim] = await self.limiter.take(context.cause.id, claim.windows, claim.wait_until)
                    if grants[claim] != Grant():
                        break
            else:
                if not decision.state.case or decision.state.case.number:
                    return decision
                context = replace(context, next_number=await records.unused_number(tx.store))
