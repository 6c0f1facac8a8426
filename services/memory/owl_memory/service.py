"""Plugs memory into a process."""

import asyncio
import contextlib
from functools import partial

from redis.exceptions import ResponseError

from owl_core import events
from owl_core.consumer import Subscription
from owl_core.events import Cause, Stream
from owl_core.records import HOUR, MINUTE, Key, Record
from owl_core.runtime import Runtime
from owl_core.store import Store, Transaction, through_outages
from owl_memory import handlers
from owl_memory.metrics import REDIS_FULLNESS
from owl_memory.scrubbing import Scrubber
from owl_memory.settings import MemorySettings

GROUP = "memory"
MEASURE_SECONDS = 15
ROUTINE_CHECK_SECONDS = 10 * MINUTE
SCRUBBED = Key("owl:memory:scrubbed", Record, 6 * HOUR)


async def _ask_for_routine_scrub(tx: Transaction) -> None:
    if await tx.load(SCRUBBED) is None:
        tx.put(SCRUBBED, Record())
        tx.publish(events.Erased(cause=tx.cause))


async def install(runtime: Runtime, settings: MemorySettings) -> None:
    scrubber = Scrubber(runtime.store.redis, runtime.data_dir)

    async def finish_erasure(_: events.Erased, __: Transaction) -> None:
        """The entry stays pending until the files are clean, so a crash half-way loses nothing."""
        await scrubber.scrub()

    async def scrub_expired_text() -> None:
        """The clock is in Redis, so that restarts do not put it off and replicas do not repeat it."""
        while True:
            await asyncio.sleep(ROUTINE_CHECK_SECONDS)
            await through_outages(lambda: runtime.store.transact(Cause(), _ask_for_routine_scrub))

    subscriptions = [
        Subscription(
            Stream.SCREENED,
            GROUP,
            {
                events.Screened: partial(handlers.take_message, settings),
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
    runtime.every(MEASURE_SECONDS, "redis memory", partial(_measure_redis, runtime.store))


async def _measure_redis(store: Store) -> None:
    with contextlib.suppress(ResponseError):  # A managed Redis may withhold INFO.
        info = await store.redis.info("memory")
        REDIS_FULLNESS.set(info["used_memory"] / info["maxmemory"] if info.get("maxmemory") else 0)
