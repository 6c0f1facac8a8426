"""Runs a policy: loads what it may know, settles its claims, and plans its effects on the commit."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

from prometheus_client import Counter

from owl_core.contracts.backlog import SendBacklog, backlog_key
from owl_core.contracts.records import Key
from owl_core.contracts.spend import spend_key
from owl_core.personas import Personas
from owl_core.store import Store, Transaction
from owl_core.store.rate_limits import Grant, RateLimiter
from owl_core.store.redis_memory import CHAT_STOPS, MemoryGauge
from owl_safety import outbox
from owl_safety.cases import paging, records
from owl_safety.limits.live import LiveLimits, scopes_of
from owl_safety.outbound import hotline
from owl_safety.policy import effects
from owl_safety.policy.case import CaseFile
from owl_safety.policy.context import Context, Decision, Policy, decide
from owl_safety.policy.state import (
    Activity,
    Onboarding,
    RecentChats,
    StudentState,
    activity_key,
    onboarding_key,
    recent_key,
)
from owl_safety.risk import near_misses
from owl_safety.settings import Merging, SafetySettings

RATES = "owl:safety:rate:"


async def load(tx: Transaction, *also: Key[Any]) -> StudentState:
    """In one round trip, with what `PolicyRunner.run` reads."""
    cause, person = tx.cause, tx.cause.person
    keys = (recent_key, onboarding_key, activity_key, records.case_key, records.file_key)
    shared: tuple[Key[Any], ...] = (*map(spend_key, scopes_of(cause)), backlog_key(cause.channel))
    await tx.fetch(*also, *(key(person) for key in keys), peek=shared)
    recent = tx.get(recent_key(person)) or RecentChats()
    return StudentState(
        recent,
        tx.get(onboarding_key(person)) or Onboarding(),
        tx.get(activity_key(person)) or Activity(),
        tx.get(records.case_key(person)),
        tx.get(records.file_key(person)) or CaseFile(),
        recent.chat(cause.group, time.time()),
    )


class PolicyRunner:
    def __init__(
        self, store: Store, settings: SafetySettings, limits: LiveLimits, merging: Merging, personas: Personas
    ) -> None:
        self.settings, self.limits, self._merging, self._personas = settings, limits, merging, personas
        self._limiter, self._memory = RateLimiter(store, RATES), MemoryGauge(store.redis)

    async def run(self, tx: Transaction, account: str, state: StudentState, policy: Policy) -> Decision:
        cause = tx.cause
        context = Context(
            cause,
            account,
            time.time(),
            self.settings,
            self._personas.serving(cause),
            await self.limits.in_force(cause),
            self._merging,
            spend={scope: spent for scope in scopes_of(cause) if (spent := tx.get(spend_key(scope)))},
            backlog=tx.get(backlog_key(cause.channel)) or SendBacklog(),
            redis_full=(await self._memory.current()).ratio >= CHAT_STOPS,
        )
        decision = await self._decide(policy, state, context)
        await _commit(tx, context, state, decision)
        return decision

    async def _decide(self, policy: Policy, state: StudentState, context: Context) -> Decision:
        """Rate windows are shared, so each claim is settled in Redis. A surprise means deciding again."""
        grants: dict[effects.Claim, Grant] = {}
        while True:
            decision = decide(policy, state, replace(context, grants=grants))
            for claim in decision.effects:
                if isinstance(claim, effects.Claim) and claim not in grants:
                    grants[claim] = await self._limiter.take(
                        context.cause.id, claim.windows, claim.wait_until
                    )
                    if grants[claim] != Grant():
                        break
            else:
                return decision


async def _commit(tx: Transaction, context: Context, before: StudentState, decision: Decision) -> None:
    state, person = decision.state, context.cause.person
    if state.case and (state.case, state.file) != (before.case, before.file):
        state.case.number = state.case.number or await records.unused_number(tx.store)
        records.save(tx, state.case, state.file)
    sends: list[effects.Send] = []
    for effect in (*decision.effects, effects.Answered(())):
        if isinstance(effect, effects.Send):
            sends.append(effect)
        elif isinstance(effect, effects.Answered):
            outbox.post(tx, context.account, sends, effect)
            sends = []
        else:
            _plan(tx, context, state, effect)
    tx.put(activity_key(person), state.activity)
    if effects.Erase() not in decision.effects:
        tx.put(recent_key(person), state.recent)
        if state.onboarding != before.onboarding:
            tx.put(onboarding_key(person), state.onboarding)


def _plan(tx: Transaction, context: Context, state: StudentState, effect: effects.Effect) -> None:
    match effect:
        case effects.Hotline():
            hotline.issue(tx, context, effect)
        case effects.Page() if state.case:
            paging.page(tx, context.settings, state.case, effect)
        case effects.ListInDigest():
            paging.schedule_digest(tx, context.settings, context.now)
        case effects.KeepForReview(why, kind, text):
            near_misses.keep(tx, why, kind, text)
        case effects.Erase():
            tx.erase()
        case effects.Put(key, record):
            tx.put(key, record) if record else tx.delete(key)
        case effects.Publish(event):
            tx.publish(event)
        case effects.Timer(name, due, event):
            tx.schedule(name, due, event) if event else tx.hasten(name)
        case effects.Measure(metric, value):
            tx.after(partial(metric.inc if isinstance(metric, Counter) else metric.observe, value))
