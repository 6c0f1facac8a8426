"""What a policy can ask for.

A policy reads no clock and no Redis. It yields effects, which are plain values that a test can look at, and
each effect knows how to plan itself on the transaction. Those that belong to one subject stand beside it.
"""

from collections.abc import Generator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol, TypeVar

from prometheus_client import Counter, Histogram

from owl_core.contracts.events import Event, Origin
from owl_core.contracts.records import Key, Record
from owl_core.store import Transaction, trace
from owl_safety.settings import SafetySettings


@dataclass(frozen=True)
class Situation:
    """The student, and the time."""

    cause: Origin
    account: str
    now: float
    settings: SafetySettings

    @property
    def nameless(self) -> Origin:
        """The cause of a case's timers, which name no person since the case outlives an erasure."""
        return Origin(id=self.cause.id, at=self.now)


@dataclass
class Plan:
    tx: Transaction
    at: Situation
    unposted: list[Any] = field(default_factory=list)
    """Messages to the student, which outbox.py posts together."""


class Effect(Protocol):
    async def apply(self, plan: Plan) -> None: ...


T = TypeVar("T")
Steps = Generator[Effect, None, T]
"""A step of a policy yields effects, and may return a value."""


@dataclass(frozen=True)
class Put:
    key: Key[Any]
    record: Record | None
    """None deletes the key."""

    async def apply(self, plan: Plan) -> None:
        if self.record:
            plan.tx.put(self.key, self.record)
        else:
            plan.tx.delete(self.key)


@dataclass(frozen=True)
class Erase:
    async def apply(self, plan: Plan) -> None:
        plan.tx.erase()


@dataclass(frozen=True)
class Publish:
    event: Event

    async def apply(self, plan: Plan) -> None:
        plan.tx.publish(self.event)


@dataclass(frozen=True)
class Timer:
    name: str
    due: float = 0
    event: Event | None = None
    """With none, the timer of that name fires now."""

    async def apply(self, plan: Plan) -> None:
        if self.event:
            plan.tx.schedule(self.name, self.due, self.event)
        else:
            plan.tx.hasten(self.name)


@dataclass(frozen=True)
class Cancel:
    timer: str

    async def apply(self, plan: Plan) -> None:
        plan.tx.cancel(self.timer)


@dataclass(frozen=True)
class Traced:
    stage: trace.Stage
    outcome: str
    messages: tuple[str, ...] = ()

    async def apply(self, plan: Plan) -> None:
        trace.note(plan.tx, self.stage, self.outcome, self.messages)


@dataclass(frozen=True)
class Measure:
    metric: Counter | Histogram
    value: float = 1

    async def apply(self, plan: Plan) -> None:
        count = self.metric.inc if isinstance(self.metric, Counter) else self.metric.observe
        plan.tx.after(partial(count, self.value))
