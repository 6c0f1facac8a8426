"""Plugs memory into a process."""

from functools import partial

from owl_core.bus.consumer import Subscription
from owl_core.contracts import events
from owl_core.contracts.events import Stream
from owl_core.runtime import Runtime
from owl_core.runtime.erasure import finish_erasures
from owl_memory.erasure import capacity
from owl_memory.erasure.eviction import Evictor
from owl_memory.settings import MemorySettings
from owl_memory.turns import handlers

GROUP = "memory"
REDIS_CHECK_SECONDS = 1
DISK_CHECK_SECONDS = 15


async def install(runtime: Runtime, settings: MemorySettings) -> None:
    subscriptions = [
        Subscription(
            Stream.SCREENED,
            GROUP,
            {
                events.Screened: partial(handlers.take_message, settings),
                events.Typing: partial(handlers.take_typing, settings),
                events.Requeued: partial(handlers.take_place, settings),
                events.Recalled: partial(handlers.take_recall, settings),
            },
        ),
        Subscription(
            Stream.TO_MEMORY,
            GROUP,
            {
                events.Delivered: partial(handlers.take_receipt, settings),
                events.Raised: partial(handlers.take_crisis, settings),
                events.JobDone: partial(handlers.take_result, settings),
                events.ConversationDue: partial(handlers.wake, settings),
            },
        ),
    ]
    for subscription in subscriptions:
        runtime.bus.subscribe(subscription)
    finish_erasures(runtime)
    evictor = Evictor(runtime.store, settings)
    runtime.every(REDIS_CHECK_SECONDS, "redis memory", partial(capacity.watch_redis, runtime.store, evictor))
    runtime.every(DISK_CHECK_SECONDS, "disk", partial(capacity.watch_disk, runtime.store, runtime.data_dir))
