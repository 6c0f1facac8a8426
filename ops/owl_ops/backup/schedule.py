"""When the nightly backup is due. The work is done by nightly.py, in a process that ends with it."""

import asyncio
import json
import sys
import time
from datetime import timedelta
from typing import TYPE_CHECKING

import structlog

from owl_core import clock
from owl_core.clock import HOUR, MINUTE, beijing_time
from owl_core.contracts.events import Alarm, Origin
from owl_core.contracts.records import Key, Record
from owl_core.store.erasure_log import ErasureLog
from owl_ops.backup.shelf import kept_backups, nightlies, stamp_at
from owl_ops.config.settings import Settings, variables_of

if TYPE_CHECKING:
    from owl_core.runtime import Runtime

FIRST_WAIT_SECONDS = 30.0
"""Start-up is when students' messages have piled up."""
CHECK_SECONDS = 5.0
BETWEEN_ERASURES_SECONDS = 5 * MINUTE
RETRY_SECONDS = HOUR
LONGEST_SECONDS = HOUR
ALARMED = Key("owl:backup:alarmed", Record, 20 * HOUR)
TAKE, FORGET = "take", "forget"

log = structlog.get_logger()


def is_due(settings: Settings, now: float) -> bool:
    """A night that was missed is made up for at once."""
    shown = beijing_time(now)
    night = shown.replace(hour=settings.backup.hour, minute=0, second=0, microsecond=0)
    since = stamp_at(clock.time_of(night if night <= shown else night - timedelta(days=1)))
    done = any(since <= last.stamp <= stamp_at(now) for last in nightlies(settings.backups_dir)[-1:])
    return bool(settings.backup.keep) and not done


class Schedule:
    def __init__(self, runtime: "Runtime", settings: Settings) -> None:
        self._runtime, self._settings = runtime, settings
        self._erasures = ErasureLog(settings.data_dir)
        self._forgotten = 0.0
        self._not_before = {TAKE: time.monotonic() + FIRST_WAIT_SECONDS, FORGET: 0.0}

    async def check(self) -> None:
        if not self._runtime.bus.ready.is_set():
            return
        changed = self._erasures.changed_at()
        if self._may(TAKE) and is_due(self._settings, clock.now()):
            await self._run(TAKE, RETRY_SECONDS)
        elif self._may(FORGET) and changed != self._forgotten and kept_backups(self._settings.backups_dir):
            if await self._run(FORGET, BETWEEN_ERASURES_SECONDS):
                self._forgotten = changed
            else:
                self._not_before[FORGET] = time.monotonic() + RETRY_SECONDS

    def _may(self, job: str) -> bool:
        return time.monotonic() >= self._not_before[job]

    async def _run(self, job: str, pause: float) -> bool:
        self._not_before[job] = time.monotonic() + pause
        store, pipe = self._runtime.store, asyncio.subprocess.PIPE
        given = json.dumps(variables_of(self._settings) | {"OWL_REDIS_URL": store.url}).encode()
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-P", "-m", "owl_ops.backup.nightly", job, stdin=pipe, stdout=pipe
        )
        try:
            faults, _ = await asyncio.wait_for(process.communicate(given), LONGEST_SECONDS)
        except TimeoutError:
            faults = b"it took too long"
        finally:
            if process.returncode is None:
                process.kill()
                await process.wait()
        if process.returncode == 0:
            log.info("backups_kept", job=job)
            return True
        log.error("backup_failed", job=job, faults=faults.decode(errors="replace").strip())
        await store.publish_once(Alarm(cause=Origin(), name="backup_failed"), ALARMED)
        return False


def install(runtime: "Runtime", settings: Settings) -> None:
    runtime.every(CHECK_SECONDS, "backups", Schedule(runtime, settings).check)
