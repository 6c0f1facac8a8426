"""Plugs memory into a process."""

import asyncio
from functools import partial

from owl_core.bus.consumer import Subscription
from owl_core.clock import HOUR, MINUTE
from owl_core.contracts import events
from owl_core.contracts.events import Origin, Stream
from owl_core.contracts.records import Key, Record
from owl_core.runtime import Runtime
from owl_core.store import Transaction, through_outages
from owl_memory.erasure import capacity
from owl_memory.erasure.eviction import Evictor
from owl_memory.erasure.scrubbing import Scrubber
from owl_memory.settings import MemorySettings
from owl_memory.turns import handlers

GROUP = "memory"
REDIS_CHECK_SECONDS = 1
DISK_CHECK_SECONDS = 15
ROUTINE_CHECK_SECONDS = 10 * MINUTE
SCRUBBED = Key("owl:memory:scrubbed", Record, 6 * HOUR)


async def install(runtime: Runtime, settings: MemorySettings) -> None:
    scrubber = Scrubber(runtime.store.redis, runtime.data_dir)

    async def finish_erasure(_: events.Erased, __: Transaction) -> None:
        """The entry stays pending until the files are clean, so a crash half-way loses nothing."""
        await scrubber.scrub()

    async def scrub_expired_text() -> None:
        """Rewrites Redis's files now and then. The clock is in Redis, so replicas and restarts share it."""
        while True:
            await asyncio.sleep(ROUTINE_CHECK_SECONDS)
            await through_outages(lambda: runtime.store.publish_once(events.Erased(cause=Origin()), SCRUBBED))

    subscriptions = [
        Subscription(
            Stream.SCREENED,
            GROUP,
            {
                events.Screened: partial(handlers.take_message, settings),
                events.Typing: partial(handlers.take_typing, settings),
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
        Subscription(Stream.ERASURES, GROUP, {events.Erased: finish_erasure}, concurrency=64),
    ]
    for subscription in subscriptions:
        runtime.bus.subscribe(subscription)
    runtime.background("routine scrub", scrub_expired_text)
    evictor = Evictor(runtime.store, settings)
    runtime.every(REDIS_CHECK_SECONDS, "redis memory", partial(capacity.watch_redis, runtime.store, evictor))
    runtime.every(DISK_CHECK_SECONDS, "disk", partial(capacity.watch_disk, runtime.store, runtime.data_dir))
