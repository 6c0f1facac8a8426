"""Watches Redis's memory and the disk, and tells the admin when either runs short."""

import asyncio
from pathlib import Path

from owl_core.contracts.events import Alarm, Origin
from owl_core.store import Store
from owl_core.store.redis_memory import CHAT_STOPS, HISTORY_GIVES_WAY, memory_use
from owl_memory.erasure.disk_space import disk_space
from owl_memory.erasure.eviction import Evictor
from owl_memory.metrics import REDIS_FULLNESS
from owl_memory.storage import alarm_key


async def watch_redis(store: Store, evictor: Evictor) -> None:
    ratio = (await memory_use(store.redis)).ratio
    REDIS_FULLNESS.set(ratio)
    if ratio >= HISTORY_GIVES_WAY:
        await _alarm(store, "redis_full" if ratio >= CHAT_STOPS else "redis_filling")
        await evictor.make_room()


async def watch_disk(store: Store, data_dir: Path) -> None:
    if (await asyncio.to_thread(disk_space, data_dir)).low:
        await _alarm(store, "disk_low")


async def _alarm(store: Store, name: str) -> None:
    await store.publish_once(Alarm(cause=Origin(), name=name), alarm_key(name))
