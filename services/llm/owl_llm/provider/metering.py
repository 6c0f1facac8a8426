"""Puts every paid call on the ledger, even one that a crash cuts off."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass

from owl_core.contracts.events import Origin, Purpose, Tokens, Usage, new_id
from owl_core.store import Store, Transaction, through_outages

CUT_OFF_AFTER_SECONDS = 60.0
LAST_WORD_SECONDS = 1.0


@dataclass
class MeteredCall:
    """Unless told otherwise, a call is taken to have been charged an unknown amount."""

    tokens: Tokens | None = None
    charged: bool = True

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
        """The last that was asked for a reply."""

    @contextlib.asynccontextmanager
    async def call(self, purpose: Purpose, model: str) -> AsyncIterator[MeteredCall]:
        """Leaves a timer that reports the call as unknown, and replaces it with the truth afterwards."""
        usage = Usage(
            cause=self.cause, attempt=new_id(), at=time.time(), model=model, purpose=purpose, tokens=None
        )
        timer = f"usage:{usage.attempt}"
        before = Transaction(self._store, self.cause)
        before.schedule(timer, usage.at + CUT_OFF_AFTER_SECONDS, usage)
        await through_outages(before.commit)
        call = MeteredCall()
        self.chat_model = model if purpose is Purpose.CHAT else self.chat_model
        try:
            yield call
        finally:
            self.total += call.tokens or Tokens()
            after = Transaction(self._store, self.cause)
            after.cancel(timer)
            if call.charged or call.tokens:
                after.publish(usage.model_copy(update={"tokens": call.tokens}))
            await _record(after)


async def _record(tx: Transaction) -> None:
    """A cancelled caller waits only briefly for Redis; the timer still stands if this fails."""
    task = asyncio.current_task()
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(LAST_WORD_SECONDS if task and task.cancelling() else None):
            await through_outages(tx.commit)
