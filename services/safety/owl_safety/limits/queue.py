"""A turn's place in the queue, which follows the limits and what the channel can send."""

from owl_core.clock import DAY, MINUTE
from owl_core.contracts.events import Alarm, Origin
from owl_core.contracts.payloads import STALE_SECONDS
from owl_core.store.overrides import EVERYONE
from owl_core.store.rate_limits import Grant, Window
from owl_safety.context import Context
from owl_safety.effects import Measure, Publish, Steps
from owl_safety.metrics import TURN_WAIT

SHARED = "global_per_minute"
ANSWER_SECONDS = 20.0
"""What a turn is allowed, after its wait, for the model and the gate."""
REPLY_SHARE_OF_SENDS = 0.9
BUSY_LINES_PER_MINUTE = 60
CROWDED_SECONDS = 30.0


def reserve_turn(context: Context) -> Steps[tuple[str, float]]:
    """The name of the limit that refuses it, or "" and the time of its place."""
    cause, limits, backlog = context.cause, context.limits, context.backlog
    windows = [
        Window("user_per_day", cause.person, limits.personal.user_per_day, DAY),
        Window("user_per_minute", cause.person, limits.personal.user_per_minute, MINUTE, queue=True),
        *(
            Window(SHARED, scope, caps.global_per_minute, MINUTE, queue=True)
            for scope, caps in limits.totals.items()
            if scope != EVERYONE
        ),
    ]
    seconds = backlog.seconds_per_send
    sendable = max(1, int(REPLY_SHARE_OF_SENDS * MINUTE / seconds)) if seconds else 0
    rate = min(filter(None, (limits.totals[EVERYONE].global_per_minute, sendable)), default=0)
    queue = Window(SHARED, EVERYONE, rate, MINUTE, queue=True)
    full, place, waits_in = Grant(queue)
    if (spare := STALE_SECONDS - ANSWER_SECONDS - backlog.seconds) > 0:
        full, place, waits_in = yield from context.claim(*windows, queue, wait_until=cause.at + spare)
    if full == queue:
        yield from _alarm(context, "overloaded")
    if full:
        return full.name, 0
    if waits_in == queue:
        yield Measure(TURN_WAIT, place - context.now)
        if place - context.now >= CROWDED_SECONDS:
            yield from _alarm(context, "crowded")
    return "", place


def may_say_busy(context: Context) -> Steps[bool]:
    """A crowd that is turned away must not be owed more lines than a paced channel can send."""
    window = Window("busy_lines", context.cause.channel, BUSY_LINES_PER_MINUTE, MINUTE)
    return not context.backlog.seconds_per_send or not (yield from context.claim(window)).full


def _alarm(context: Context, name: str) -> Steps[None]:
    if not (yield from context.claim(Window("alarm", name, 1, MINUTE))).full:
        yield Publish(Alarm(cause=Origin(), name=name))
