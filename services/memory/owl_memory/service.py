"""Plugs memory into a process."""

import asyncio
from functools import partial

from owl_core import events
from owl_core.consumer import Subscription
from owl_core.events import Stream
from owl_core.records import HOUR
from owl_core.runtime import Runtime
from owl_core.store import Transaction
from owl_memory import handlers
from owl_memory.scrubbing import Scrubber
from owl_memory.settings import MemorySettings

GROUP = "memory"
ROUTINE_SCRUB_SECONDS = 6 * HOUR


async def install(runtime: Runtime, settings: MemorySettings) -> None:
    scrubber = Scrubber(runtime.store.redis)

    async def finish_erasure(_: events.Erased, __: Transaction) -> None:
        """The entry stays pending until the files are clean, so a crash half-way loses nothing."""
        await scrubber.scrub()

    async def scrub_expired_text() -> None:
        while True:
            await asyncio.sleep(ROUTINE_SCRUB_SECONDS)
            await scrubber.scrub()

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
                events.JobDone: partial(handlers.take_result, settings),
                events.ConversationDue: partial(handlers.wake, settings),
            },
        ),
        Subscription(Stream.ERASURES, GROUP, {events.Erased: finish_erasure}, concurrency=64),
    ]
    for subscription in subscriptions:
        runtime.bus.subscribe(subscription)
    runtime.background("routine scrub", scrub_expired_text)
