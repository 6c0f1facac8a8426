"""A turn's place in the queue, which follows the limits and what the channel can send."""

from owl_core.clock import DAY, MINUTE
from owl_core.contracts.backlog import SendBacklog, backlog_key
from owl_core.contracts.events import Alarm, Origin
from owl_core.contracts.payloads import STALE_SECONDS
from owl_core.store.overrides import EVERYONE
from owl_safety.limits.live import InForce
from owl_safety.limits.rates import Window
from owl_safety.metrics import TURN_WAIT
from owl_safety.policy.visit import Visit

SHARED = "global_per_minute"
ANSWER_SECONDS = 20.0
"""What a turn is allowed, after its wait, for the model and the gate."""
REPLY_SHARE_OF_SENDS = 0.9
BUSY_LINES_PER_MINUTE = 60
CROWDED_SECONDS = 30.0


async def reserve_turn(visit: Visit, limits: InForce) -> tuple[str, float]:
    """The name of the limit that refuses it, or "" and the time of its place."""
    cause, own, backlog = visit.cause, limits.personal, _backlog(visit)
    windows = [
        Window("user_per_day", cause.person, own.user_per_day, DAY),
        Window("user_per_minute", cause.person, own.user_per_minute, MINUTE),
        *(
            Window(SHARED, scope, caps.global_per_minute, MINUTE)
            for scope, caps in limits.totals.items()
            if scope != EVERYONE
        ),
    ]
    rates = (limits.totals[EVERYONE].global_per_minute, _replies_per_minute(backlog))
    queue = Window(SHARED, EVERYONE, min(filter(None, rates), default=0), MINUTE)
    spare = STALE_SECONDS - ANSWER_SECONDS - backlog.seconds
    full, place = (
        await visit.desk.rates.queue(cause.id, windows, queue, cause.at + spare) if spare > 0 else (queue, 0)
    )
    if full is queue:
        await _alarm(visit, "overloaded")
    elif place:
        visit.tx.after(lambda: TURN_WAIT.observe(place - visit.now))
        if place - visit.now >= CROWDED_SECONDS:
            await _alarm(visit, "crowded")
    return full.name if full else "", place


async def may_say_busy(visit: Visit) -> bool:
    """A crowd that is turned away must not be owed more lines than a paced channel can send."""
    window = Window("busy_lines", visit.cause.channel, BUSY_LINES_PER_MINUTE, MINUTE)
    return not _backlog(visit).seconds_per_send or not await visit.desk.rates.take(visit.cause.id, [window])


def _backlog(visit: Visit) -> SendBacklog:
    return visit.tx.get(backlog_key(visit.cause.channel)) or SendBacklog()


def _replies_per_minute(backlog: SendBacklog) -> int:
    seconds = backlog.seconds_per_send
    return max(1, int(REPLY_SHARE_OF_SENDS * MINUTE / seconds)) if seconds else 0


async def _alarm(visit: Visit, name: str) -> None:
    if not await visit.desk.rates.take(visit.cause.id, [Window("alarm", name, 1, MINUTE)]):
        visit.tx.publish(Alarm(cause=Origin(), name=name))
