"""Finishes erasures on disk. Safety, which commits them, does this, and so does memory."""

import asyncio

from owl_core.bus.consumer import Subscription
from owl_core.clock import HOUR, MINUTE
from owl_core.contracts.events import Erased, Origin, Stream
from owl_core.contracts.records import Key, Record
from owl_core.runtime.process import Runtime
from owl_core.store import Transaction, through_outages
from owl_core.store.erasure_log import ErasureLog
from owl_core.store.scrubbing import Scrubber

GROUP = "memory"
"""Every service that takes part shares it. Stored streams bear this name."""
ROUTINE_CHECK_SECONDS = 10 * MINUTE
SCRUBBED = Key("owl:memory:scrubbed", Record, 6 * HOUR)


def finish_erasures(runtime: Runtime) -> None:
    """However many services of a process ask for it, the process does it once."""
    if runtime.bus.reads(Stream.ERASURES):
        return
    store, scrubber = runtime.store, Scrubber(runtime.store.redis, runtime.data_dir)

    async def finish(event: Erased, _: Transaction) -> None:
        """The entry stays pending until the files are clean, so a crash half-way loses nothing."""
        if event.person:
            await ErasureLog(runtime.data_dir).copy_from(store, event.person)
        await scrubber.scrub()

    async def scrub_expired_text() -> None:
        """Rewrites Redis's files now and then. The clock is in Redis, so replicas and restarts share it."""
        while True:
            await asyncio.sleep(ROUTINE_CHECK_SECONDS)
            await through_outages(lambda: store.publish_once(Erased(cause=Origin()), SCRUBBED))

    runtime.bus.subscribe(Subscription(Stream.ERASURES, GROUP, {Erased: finish}, concurrency=64))
    runtime.background("routine scrub", scrub_expired_text)
