"""Redis's memory and the disk, as `owl status` and `owl doctor` judge them."""

import asyncio
import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from redis.exceptions import ResponseError

from owl_core.store import Store
from owl_core.store.redis_memory import CHAT_STOPS, HISTORY_GIVES_WAY, memory_use
from owl_memory.admin import disk_space, was_short_of_memory
from owl_ops.health.backups import REDIS_LOST
from owl_ops.language import tr, translatable
from owl_safety.admin import redis_lost_at

Status = Literal["ok", "warn", "fail"]
MB = 2**20
_MEMORY = {
    "warn": translatable(
        ". Filling: old history has had to give way within the hour. Raise `maxmemory`; see docs/deploy.md."
    ),
    "fail": translatable(". FULL: ordinary chat is paused. Raise `maxmemory`; see docs/deploy.md."),
}
_DISK = {
    "warn": translatable(". Filling: free some space on the data folder's disk."),
    "fail": translatable(". FULL: free some space on the data folder's disk now."),
}


@dataclass(frozen=True)
class StorageHealth:
    redis_status: Status
    redis_used_bytes: int
    redis_limit_bytes: int
    """0 when Redis has none, or will not say."""
    redis_writes_failing: bool
    disk_status: Status
    disk_free_bytes: int
    disk_total_bytes: int
    redis_lost: bool = False

    @property
    def failing(self) -> bool:
        return any(status == "fail" for status, _, _ in self.findings())

    def findings(self) -> list[tuple[Status, str, str]]:
        limit = f"{self.redis_limit_bytes / MB:.0f} MB" if self.redis_limit_bytes else tr("no known limit")
        memory = tr("{used} MB used of {limit}", used=f"{self.redis_used_bytes / MB:.1f}", limit=limit)
        disk = tr(
            "{free} MB free of {all} MB",
            free=f"{self.disk_free_bytes // MB:,}",
            all=f"{self.disk_total_bytes // MB:,}",
        )
        findings = [
            (
                self.redis_status,
                translatable("Redis memory"),
                memory + tr(_MEMORY.get(self.redis_status, "")),
            ),
            (self.disk_status, translatable("disk"), disk + tr(_DISK.get(self.disk_status, ""))),
        ]
        if self.redis_writes_failing:
            text = tr("FAILING: Redis cannot write its append-only file. Free some space on its disk.")
            findings.append(("fail", translatable("Redis files"), text))
        if self.redis_lost:
            findings.append(("fail", translatable("Redis data"), tr(REDIS_LOST)))
        return findings


async def storage_health(store: Store, data_dir: Path) -> StorageHealth:
    memory, disk = await memory_use(store.redis), await asyncio.to_thread(disk_space, data_dir)
    # Eviction takes the ratio back under the mark within a second, so the ratio alone would hide it.
    filling = memory.ratio >= HISTORY_GIVES_WAY or await was_short_of_memory(store)
    return StorageHealth(
        redis_status=_status(filling=filling, full=memory.ratio >= CHAT_STOPS),
        redis_used_bytes=memory.used,
        redis_limit_bytes=memory.limit,
        redis_writes_failing=await _writes_failing(store),
        disk_status=_status(filling=disk.low, full=disk.full),
        disk_free_bytes=disk.free,
        disk_total_bytes=disk.total,
        redis_lost=bool(await redis_lost_at(store)),
    )


def _status(*, filling: bool, full: bool) -> Status:
    return "fail" if full else "warn" if filling else "ok"


async def _writes_failing(store: Store) -> bool:
    with contextlib.suppress(ResponseError):  # A managed Redis may withhold INFO.
        info = await store.redis.info("persistence")
        outcomes = (info.get("aof_last_write_status"), info.get("aof_last_bgrewrite_status"))
        return bool(info.get("aof_enabled")) and "err" in outcomes
    return False
