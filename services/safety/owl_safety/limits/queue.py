"""A turn's place in the queue, which follows the limits and what the channel can send."""

from dataclasses import dataclass

from owl_core.clock import DAY, MINUTE
from owl_core.contracts.events import Alarm, Origin, Requeued
from owl_core.contracts.payloads import STALE_SECONDS
from owl_core.store.overrides import EVERYONE
from owl_core.store.rate_limits import Grant, Window
from owl_safety.cases.episode import StudentState
from owl_safety.context import Context
from owl_safety.effects import Measure, Plan, Publish, Steps
from owl_safety.metrics import TURN_WAIT
from owl_safety.student import bursts

SHARED, OWN = "global_per_minute", "user_per_minute"
ANSWER_SECONDS = 20.0
"""What a turn is allowed, after its wait, for the model and the gate."""
REPLY_SHARE_OF_SENDS = 0.9
CROWDED_SECONDS = 30.0
WAITING = "owl:safety:rate:waiting"
"""The causes of the turns that wait, by their places."""


@dataclass(frozen=True)
class Waiting:
    place: float

    async def apply(self, plan: Plan) -> None:
        plan.tx.command("ZADD", WAITING, self.place, plan.at.cause.model_dump_json())
        plan.tx.command("ZREMRANGEBYSCORE", WAITING, "-inf", plan.at.now)
        plan.tx.expire(WAITING, STALE_SECONDS)


def reserve_turn(context: Context) -> Steps[tuple[str, float]]:
    """The name of the limit that refuses it, or "" and the time of its place."""
    cause, queues = context.cause, _queues(context)
    daily = Window("user_per_day", cause.person, context.limits.personal.user_per_day, DAY)
    full, place, waits_in = Grant(everyones := queues[-1])
    if (spare := STALE_SECONDS - ANSWER_SECONDS - context.backlog.seconds) > 0:
        full, place, waits_in = yield from context.claim(daily, *queues, wait_until=cause.at + spare)
    if full == everyones:
        yield from _alarm(context, "overloaded")
    if full:
        return full.name, 0
    if place:
        yield Waiting(place)
    if waits_in == everyones:
        yield Measure(TURN_WAIT, place - context.now)
        if place - context.now >= CROWDED_SECONDS:
            yield from _alarm(context, "crowded")
    return "", place


def requeue(state: StudentState, context: Context) -> Steps[None]:
    """The turn has given its place back. It takes one under the limits now in force, if that is sooner."""
    burst = next((each for each in state.chat.bursts if context.cause.id in each.ids), None)
    if burst is None:
        return
    grant = yield from context.claim(*_queues(context), wait_until=context.now + DAY)
    if grant.at < burst.not_before:
        burst.not_before = grant.at
        yield Waiting(grant.at)
        opens = max(grant.at, bursts.gathered_at(burst, burst, context.merging))
        yield Publish(Requeued(cause=context.cause, messages=tuple(burst.ids), not_before=opens))


def _queues(context: Context) -> list[Window]:
    """Everyone's comes last."""
    limits, seconds = context.limits, context.backlog.seconds_per_send
    sendable = max(1, int(REPLY_SHARE_OF_SENDS * MINUTE / seconds)) if seconds else 0
    rate = min(filter(None, (limits.totals[EVERYONE].global_per_minute, sendable)), default=0)
    return [
        Window(OWN, context.cause.person, limits.personal.user_per_minute, MINUTE, queue=True),
        *(
            Window(SHARED, scope, caps.global_per_minute, MINUTE, queue=True)
            for scope, caps in limits.totals.items()
            if scope != EVERYONE
        ),
        Window(SHARED, EVERYONE, rate, MINUTE, queue=True),
    ]


def _alarm(context: Context, name: str) -> Steps[None]:
    if not (yield from context.claim(Window("alarm", name, 1, MINUTE))).full:
        yield Publish(Alarm(cause=Origin(), name=name))
