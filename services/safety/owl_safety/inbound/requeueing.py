"""When a limit changes, the turns that wait take their places again, in the order that they had."""

import asyncio

from owl_core import clock
from owl_core.contracts.events import LimitsChanged, Origin, Requeued
from owl_core.store import Store, Transaction
from owl_core.store.rate_limits import Window
from owl_safety.limits import queue
from owl_safety.limits.live import scopes_of
from owl_safety.runner import PolicyRunner, load


async def after_a_start(store: Store) -> None:
    """The settings may have changed while safety was down."""
    if await store.redis.exists(queue.WAITING):
        await store.publish(LimitsChanged(cause=Origin()))


async def empty_the_queues(runner: PolicyRunner, _: LimitsChanged, tx: Transaction) -> None:
    """All give their places back first, since a new place is always behind those that are taken."""
    waiting = await tx.store.redis.zrangebyscore(queue.WAITING, clock.now(), "+inf")
    causes = [Origin.model_validate_json(str(each)) for each in waiting]
    await asyncio.gather(*(runner.limiter.give_back(cause.id, _windows(cause)) for cause in causes))
    for cause in causes:
        tx.publish(Requeued(cause=cause))


async def take_a_place(runner: PolicyRunner, _: Requeued, tx: Transaction) -> None:
    await runner.run(tx, "", await load(tx), queue.requeue)


def _windows(cause: Origin) -> list[Window]:
    shared = (Window(queue.SHARED, scope, 0, 0) for scope in scopes_of(cause))
    return [Window(queue.OWN, cause.person, 0, 0), *shared]
