"""Puts every paid call on the ledger, even one that a crash cuts off."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass

from owl_core import clock
from owl_core.contracts.events import Origin, Purpose, Tokens, Usage, new_id
from owl_core.store import Store, Transaction, through_outages

CUT_OFF_AFTER_SECONDS = 60.0
LAST_WORD_SECONDS = 1.0


@dataclass
class MeteredCall:
    """Unless told otherwise, a call is taken to have been charged an unknown amount."""

    tokens: Tokens | None = None
    charged: bool = True
    last: bool = False
    """True if no call follows this one, so that the handler's own commit can record it."""

    def used(self, tokens: Tokens) -> None:
        self.tokens = tokens

    def free(self) -> None:
        """The request never arrived, or was turned away before any work was done."""
        self.charged = False


class Meter:
    """Meters the calls made for one cause."""

    def __init__(self, store: Store, cause: Origin) -> None:
        self._store, self.cause = store, cause
        self.total = Tokens()
        self.chat_model = ""
        """The model that was last asked for a reply."""
        self._in_handler = False
        self._unrecorded: list[tuple[Usage, bool]] = []
        """Finished calls, each with whether it was charged."""

    @classmethod
    @contextlib.contextmanager
    def in_handler(cls, tx: Transaction) -> Iterator["Meter"]:
        """Records the last call in the handler's own commit, or by itself if that does not take effect."""
        meter = cls(tx.store, tx.cause)
        meter._in_handler, tx.otherwise = True, meter._record
        try:
            yield meter
        finally:
            meter._in_handler = False  # A call that outlives the handler records itself.
        _plan_records(tx, meter._unrecorded)

    @contextlib.asynccontextmanager
    async def call(
        self, purpose: Purpose, model: str, at_most: Tokens | None = None
    ) -> AsyncIterator[MeteredCall]:
        """Leaves a timer that reports the call as unknown, and replaces it with the truth afterwards."""
        usage = Usage(
            cause=self.cause,
            attempt=new_id(),
            at=clock.now(),
            model=model,
            purpose=purpose,
            tokens=None,
            at_most=at_most,
        )
        before, finished = Transaction(self._store, self.cause), list(self._unrecorded)
        _plan_records(before, finished)
        before.schedule(f"usage:{usage.attempt}", usage.at + CUT_OFF_AFTER_SECONDS, usage)
        await through_outages(before.commit)
        self._unrecorded = [each for each in self._unrecorded if each not in finished]
        call = MeteredCall()
        self.chat_model = model if purpose is Purpose.CHAT else self.chat_model
        try:
            yield call
        finally:
            self.total += call.tokens or Tokens()
            charged = call.charged or call.tokens is not None
            self._unrecorded.append((usage.model_copy(update={"tokens": call.tokens}), charged))
            if not (call.last and self._in_handler):
                await self._record()

    async def _record(self) -> None:
        """A cancelled caller waits only briefly for Redis; the timer still stands if this fails."""
        tx, task = Transaction(self._store, self.cause), asyncio.current_task()
        _plan_records(tx, self._unrecorded)
        self._unrecorded = []
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(LAST_WORD_SECONDS if task and task.cancelling() else None):
                await through_outages(tx.commit)


def _plan_records(tx: Transaction, calls: list[tuple[Usage, bool]]) -> None:
    for usage, charged in calls:
        tx.cancel(f"usage:{usage.attempt}")
        if charged:
            tx.publish(usage)
