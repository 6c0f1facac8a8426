"""Keeps OWL's clock the same in every process and across a restart, and says when the host's has jumped."""

import asyncio
import contextlib
import time

import structlog
from redis.exceptions import RedisError

from owl_core.clock import CLOCK, DAY, JUMP_SECONDS, MINUTE, SKEW_SECONDS, Step
from owl_core.contracts.events import Alarm, Origin
from owl_core.contracts.records import Key, Record
from owl_core.store.transaction import TOMBSTONE_TTL, Store, Transaction

SYNC_SECONDS = 10.0
FIRST_SYNC_SECONDS = 1.0
NOTED_EVERY_SECONDS = 1.0
SHOWN_SECONDS = DAY
ALARMING_SECONDS = MINUTE

log = structlog.get_logger()


class ClockSteps(Record):
    steps: tuple[Step, ...] = ()


class ClockReading(Record):
    at: float


class ClockJump(Record):
    at: float
    seconds: float
    """Negative for a step back."""


STEPS = Key("owl:clock:steps", ClockSteps, TOMBSTONE_TTL)
LATEST = Key("owl:clock:latest", ClockReading, TOMBSTONE_TTL)
LAST_JUMP = Key("owl:clock:jump", ClockJump, SHOWN_SECONDS)


def note_time(tx: Transaction) -> None:
    """With every heartbeat, so that a process which starts later can tell that the host's clock is behind."""
    tx.put(LATEST, ClockReading(at=CLOCK.now()))
    if CLOCK.steps:
        tx.expire(STEPS.name, STEPS.ttl)


class ClockSync:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._read_at: float | None = None

    async def begin(self) -> None:
        """Before any time is read for work. It does not wait for a Redis that is down."""
        with contextlib.suppress(RedisError, TimeoutError):
            async with asyncio.timeout(FIRST_SYNC_SECONDS):
                await self._read()

    async def keep(self) -> None:
        if self._read_at is None or time.monotonic() - self._read_at >= SYNC_SECONDS:
            await self._read()
        CLOCK.now()
        if seconds := CLOCK.unreported_jump:
            await self._store.transact(Origin(), lambda tx: _report(tx, seconds))
            CLOCK.unreported_jump = 0
            log.warning("clock_jumped", seconds=round(seconds))

    async def _read(self) -> None:
        tx = Transaction(self._store, Origin())
        await tx.fetch(STEPS, LATEST)
        CLOCK.adopt((tx.get(STEPS) or ClockSteps()).steps)
        # Only once: two hosts whose clocks differ would otherwise push each other on for ever.
        if self._read_at is None and (latest := tx.get(LATEST)) and latest.at > CLOCK.now() + SKEW_SECONDS:
            CLOCK.catch_up(latest.at + NOTED_EVERY_SECONDS)
        self._read_at = time.monotonic()


async def _report(tx: Transaction, seconds: float) -> None:
    """Every process sees a step back, and the first to record it raises the alarm."""
    known = (await tx.load(STEPS) or ClockSteps()).steps
    CLOCK.adopt(known)
    if CLOCK.lead > (known[-1].lead if known else 0) + JUMP_SECONDS / 2:
        tx.put(STEPS, ClockSteps(steps=tuple(CLOCK.steps)))
        if -seconds >= ALARMING_SECONDS:
            tx.publish(
                Alarm(cause=Origin(), name="clock_back", facts={"minutes": f"{-seconds / MINUTE:.0f}"})
            )
    tx.put(LAST_JUMP, ClockJump(at=CLOCK.now(), seconds=seconds))
