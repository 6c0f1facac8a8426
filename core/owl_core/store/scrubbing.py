"""A deleted key stays in Redis's files until they are rewritten. This rewrites them."""

import asyncio
import contextlib
import time
from pathlib import Path
from typing import Any, Literal, get_args

import structlog
from prometheus_client import Counter
from redis.asyncio import Redis
from redis.exceptions import ResponseError

from owl_core.contracts.events import Origin
from owl_core.contracts.payloads import LASTING, outgoing_key
from owl_core.store.connection import is_outage

PAUSE_SECONDS = 3.0
POLL_SECONDS = 0.05
CONFIRMATION_WAIT_SECONDS = 10.0

Outcome = Literal["done", "forbidden", "failed"]

# With an append-only file, nothing tells whether an old snapshot lies beside it.
_SIGNS_OF_A_SNAPSHOT = ("aof_enabled", "rdb_saves", "rdb_last_load_keys_loaded")

SCRUBS = Counter("owl_erasure_rewrites", "Rewrites of Redis's files", ["outcome"])
for _outcome in get_args(Outcome):
    SCRUBS.labels(_outcome)

log = structlog.get_logger()


class RewriteFailed(Exception):
    """Redis tried, and could not: usually a full disk."""


async def scrub(redis: Redis, data_dir: Path) -> Outcome:
    """Rewrites Redis's files. The outcome is "forbidden" on the many managed servers that refuse this."""
    await _wait_for_confirmation(redis)
    with contextlib.suppress(ResponseError):
        await redis.slowlog_reset()  # It keeps the arguments of slow commands.
    try:
        # A Redis that was killed during a rewrite says, once it is back, that its last one went well.
        run = await _run_id(redis)
        await _rewrite_all(redis, data_dir)
        while run != (run := await _run_id(redis)):
            await _rewrite_all(redis, data_dir)
    except (RewriteFailed, PermissionError):
        return "failed"
    except ResponseError as error:
        if is_outage(error):
            raise
        return "forbidden"
    return "done"


async def _run_id(redis: Redis) -> object:
    return (await redis.info("server")).get("run_id")


async def _rewrite_all(redis: Redis, data_dir: Path) -> None:
    state = await _at_rest(redis)
    left_by_a_crash = await asyncio.to_thread(_half_written, data_dir)
    if state.get("aof_enabled"):
        await _rewrite(redis, "BGREWRITEAOF", "aof_last_bgrewrite_status")
    if any(state.get(sign) for sign in _SIGNS_OF_A_SNAPSHOT) or await _takes_snapshots(redis):
        await _rewrite(redis, "BGSAVE", "rdb_last_bgsave_status")
    for path in left_by_a_crash:
        path.unlink(missing_ok=True)


async def _wait_for_confirmation(redis: Redis) -> None:
    """The confirmation of an erasure holds the account until it is sent, and would be written out again."""
    messages = [
        name async for name in redis.scan_iter(outgoing_key(Origin(), LASTING + "*").name, count=1000)
    ]
    deadline = time.monotonic() + CONFIRMATION_WAIT_SECONDS
    while messages and time.monotonic() < deadline and await redis.exists(*messages):  # noqa: ASYNC110
        await asyncio.sleep(POLL_SECONDS)


def _half_written(data_dir: Path) -> list[Path]:
    """Unfinished files of OWL's private Redis, which it leaves behind if it is killed during a rewrite."""
    return [
        path for shape in ("temp-*.rdb", "temp-rewriteaof-*.aof") for path in data_dir.glob(f"redis/{shape}")
    ]


async def _takes_snapshots(redis: Redis) -> bool:
    try:
        return bool((await redis.config_get("save")).get("save"))
    except ResponseError:
        return True


async def _at_rest(redis: Redis) -> dict[str, Any]:
    """Waits until no rewrite is running. One that began before the deletion would still hold the words."""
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

    def __init__(self, redis: Redis, data_dir: Path) -> None:
        self._redis, self._data_dir = redis, data_dir
        self._turn = asyncio.Lock()
        self._clean_since = -PAUSE_SECONDS

    async def scrub(self) -> None:
        asked = time.monotonic()
        async with self._turn:
            while self._clean_since < asked:
                await asyncio.sleep(self._clean_since + PAUSE_SECONDS - time.monotonic())
                started = time.monotonic()
                outcome = await scrub(self._redis, self._data_dir)
                SCRUBS.labels(outcome).inc()
                (log.info if outcome == "done" else log.error)("redis_files_rewritten", outcome=outcome)
                if outcome == "failed":
                    await asyncio.sleep(PAUSE_SECONDS)
                else:
                    self._clean_since = started
