"""How the service uses the ledger: on one thread, in batches, and retrying while the disk is unusable."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import structlog

from owl_billing.ledger.calls import Call
from owl_billing.ledger.database import (
    LEDGER_FILE,
    Ledger,
    LedgerDamaged,
    LedgerError,
    LedgerUnavailable,
    connect,
    explained,
)
from owl_billing.ledger.upkeep import mend_ledger
from owl_core.bus.consumer import entry_age

GATHER_SECONDS = 0.25
"""A batch is written once its first call was published this long ago, so a backlog never waits."""
LOCK_WAIT_SECONDS = 1.0
RETRY_PAUSE_SECONDS = 0.25

T = TypeVar("T")

log = structlog.get_logger()


class Bookkeeper:
    def __init__(self, data_dir: Path, stopping: asyncio.Event) -> None:
        self._data_dir, self._stopping = data_dir, stopping
        self._path = data_dir / LEDGER_FILE
        self._thread = ThreadPoolExecutor(1, "ledger")
        self._ledger: Ledger | None = None
        self._waiting: list[tuple[Call, str, asyncio.Future[int]]] = []
        self._due = asyncio.Event()
        self._stuck = self._file = 0
        self.was_damaged = False
        """Until staff have been told."""

    def healthy(self) -> bool:
        return not self._stuck

    async def open(self) -> None:
        """Refuses only a newer OWL's ledger. Neither damage nor the disk may keep OWL from starting."""
        try:
            await self._once(lambda _: None)
        except (LedgerUnavailable, LedgerDamaged) as error:
            log.error("ledger_unavailable", error=str(error))

    async def close(self) -> None:
        if self._ledger:
            await self._once(Ledger.close)
        self._thread.shutdown(wait=False)

    async def ask(self, job: Callable[[Ledger], T], *, give_up: asyncio.Event | None = None) -> T:
        """Runs `job` on the ledger's thread, again and again while the disk is full or locked."""
        stuck = False
        try:
            while True:
                try:
                    return await self._once(job)
                except (LedgerUnavailable, LedgerError) as error:
                    if not self._stuck:
                        log.error("ledger_unavailable", error=str(error))
                    self._stuck += not stuck
                    stuck = True
                    if give_up and give_up.is_set():
                        raise
                await asyncio.sleep(RETRY_PAUSE_SECONDS)
        finally:
            self._stuck -= stuck

    async def record(self, call: Call, entry: str) -> int:
        """Returns once the call is on disk, with what this entry added (see Ledger.record)."""
        loop = asyncio.get_running_loop()
        written: asyncio.Future[int] = loop.create_future()
        self._waiting.append((call, entry, written))
        deadline = loop.call_later(max(0.0, GATHER_SECONDS - entry_age(entry)), self._due.set)
        try:
            return await written
        finally:
            deadline.cancel()

    async def run(self) -> None:
        while True:
            await self._due.wait()
            self._due.clear()
            if self._waiting:
                await self._write_waiting()

    async def _write_waiting(self) -> None:
        batch, self._waiting = self._waiting, []
        calls = [(call, entry) for call, entry, _ in batch]
        try:
            added = await self.ask(lambda ledger: ledger.record(calls), give_up=self._stopping)
            for (*_, written), units in zip(batch, added, strict=True):
                if not written.done():
                    written.set_result(units)
        except (LedgerUnavailable, LedgerError):
            log.warning("ledger_left_pending", calls=len(calls))
        finally:
            for *_, written in batch:
                written.cancel()  # A cancelled handler leaves its entry pending, to be delivered again.

    async def _once(self, job: Callable[[Ledger], T]) -> T:
        def attempt() -> T:
            with explained(self._path):
                if self._ledger and self._file != self._file_now():  # Another process has mended it.
                    self._disconnect()
                if not self._ledger:
                    self._ledger, self._file = connect(self._data_dir, LOCK_WAIT_SECONDS), self._file_now()
                return job(self._ledger)

        def work() -> T:
            try:
                return attempt()
            except LedgerDamaged as error:
                self._disconnect()
                if mend_ledger(self._data_dir):
                    log.error("ledger_mended", error=str(error))
                    self.was_damaged = True
                return attempt()

        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    def _file_now(self) -> int:
        return self._path.stat().st_ino if self._path.exists() else 0

    def _disconnect(self) -> None:
        if ledger := self._ledger:
            self._ledger = None
            ledger.close()
