"""A deleted key stays in Redis's files until they are rewritten. This rewrites them."""

import asyncio
import contextlib
import time
from typing import Any

import structlog
from redis.asyncio import Redis
from redis.exceptions import ResponseError

from owl_core.connection import is_outage
from owl_memory.metrics import SCRUBS

PAUSE_SECONDS = 3.0
POLL_SECONDS = 0.05

log = structlog.get_logger()


class RewriteFailed(Exception):
    """Redis tried, and could not: usually a full disk."""


async def scrub(redis: Redis) -> bool:
    """Returns False if this Redis forbids it, as many managed ones do."""
    with contextlib.suppress(ResponseError):
        await redis.slowlog_reset()  # It keeps the arguments of slow commands.
    try:
        state = await _at_rest(redis)
        if state.get("aof_enabled"):
            await _rewrite(redis, "BGREWRITEAOF", "aof_last_bgrewrite_status")
        if state.get("aof_enabled") or state.get("rdb_saves") or await _takes_snapshots(redis):
            await _rewrite(redis, "BGSAVE", "rdb_last_bgsave_status")
    except ResponseError as error:
        if is_outage(error):
            raise
        return False
    return True


async def _takes_snapshots(redis: Redis) -> bool:
    try:
        return bool((await redis.config_get("save")).get("save"))
    except ResponseError:
        return True


async def _at_rest(redis: Redis) -> dict[str, Any]:
    """A rewrite that began before the deletion would still hold the words, so it does not count."""
    busy = ("aof_rewrite_in_progress", "aof_rewrite_scheduled", "rdb_bgsave_in_progress")
    while True:
        state: dict[str, Any] = await redis.info("persistence")
        if not any(state.get(name) for name in busy):
            return state
        await asyncio.sleep(POLL_SECONDS)


async def _rewrite(redis: Redis, command: str, status: str) -> None:
    while True:
        await _at_rest(redis)
        try:
            await redis.execute_command(command)  # type: ignore[no-untyped-call]
            break
        except ResponseError as error:
            if "Can't execute" in str(error):
                raise RewriteFailed from None
            if not any(race in str(error) for race in ("in progress", "child process")):
                raise
    if (await _at_rest(redis)).get(status) != "ok":
        raise RewriteFailed


class Scrubber:
    """Many erasures share one rewrite, as long as it starts after them."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._turn = asyncio.Lock()
        self._clean_since = -PAUSE_SECONDS

    async def scrub(self) -> None:
        asked = time.monotonic()
        async with self._turn:
            while self._clean_since < asked:
                await asyncio.sleep(self._clean_since + PAUSE_SECONDS - time.monotonic())
                started = time.monotonic()
                try:
                    outcome = "done" if await scrub(self._redis) else "forbidden"
                    self._clean_since = started
                except RewriteFailed:
                    outcome = "failed"
                    await asyncio.sleep(PAUSE_SECONDS)
                SCRUBS.labels(outcome).inc()
                (log.info if outcome == "done" else log.error)("redis_files_rewritten", outcome=outcome)
