"""When a message will not be screened or answered in time, she says so and gives the hotline."""

import asyncio
import contextlib
import time
from collections.abc import Iterable

import structlog

from owl_core.events import Cause, LetterKind, Outcome, Route
from owl_core.payloads import STALE_SECONDS, Letter, said_key, unscreened_key
from owl_core.runtime import Runtime
from owl_core.store import Transaction
from owl_gateway.channel import Away, Channel, Parcel, Priority
from owl_gateway.metrics import OUTAGE_LINES
from owl_gateway.recent import Recent
from owl_gateway.storage import unanswered_key
from owl_gateway.tasks import Tasks
from owl_gateway.text import lines

UNSCREENED_SECONDS = 10.0
REDIS_DOWN_SECONDS = 2.0
"""A restart that is over sooner only delays the answer."""
POLL_SECONDS = 0.5
SWEEP_SIZE = 200
MAX_CHATS = 10_000

log = structlog.get_logger()


class OutageWatch:
    def __init__(self, runtime: Runtime, channel: Channel) -> None:
        self._store, self._bus, self._channel = runtime.store, runtime.bus, channel
        self._unanswered: Recent[tuple[Cause, str]] = Recent(STALE_SECONDS, MAX_CHATS)
        self._told: Recent[bool] = Recent(channel.outage_gap_seconds, MAX_CHATS)
        self._queued: set[str] = set()
        self._sends = Tasks(MAX_CHATS)
        self._redis_seen = time.monotonic()
        runtime.resources.push_async_callback(self._sends.close)
        runtime.every(POLL_SECONDS, "unscreened messages", self._sweep)
        runtime.every(POLL_SECONDS, "messages stranded by Redis", self._check_redis)

    def expect(self, cause: Cause, account: str) -> None:
        self._unanswered.put(cause.id, (cause, account))

    def answered(self, messages: Iterable[str]) -> None:
        for message in messages:
            self._unanswered.pop(message)

    def apologise(self, cause: Cause, account: str, reason: str) -> None:
        """Needs no Redis."""
        self._sends.start(self._tell(cause, account, reason))

    async def _check_redis(self) -> None:
        if not self._bus.unreachable:
            self._redis_seen = time.monotonic()
        elif time.monotonic() - self._redis_seen >= REDIS_DOWN_SECONDS:
            for cause, account in self._unanswered.pop_all():
                if time.time() - cause.at < REDIS_DOWN_SECONDS:
                    self.expect(cause, account)
                else:
                    self.apologise(cause, account, "redis_down")

    async def _sweep(self) -> None:
        """An id leaves the set only after its line has gone, so a restart in between loses nothing."""
        if not self._channel.online:
            return
        key, cutoff = unscreened_key(self._channel.name), time.time() - UNSCREENED_SECONDS
        overdue = [str(id_) for id_ in await self._store.redis.zrangebyscore(key, 0, cutoff, 0, SWEEP_SIZE)]
        if not overdue:
            return
        tx = Transaction(self._store, Cause())
        await tx.fetch(peek=tuple(map(unanswered_key, overdue)))
        causes = [found.cause for message in overdue if (found := tx.get(unanswered_key(message)))]
        if causes:
            await tx.fetch(peek=tuple(map(said_key, causes)))
        chats = [(cause, said.account) for cause in causes if (said := tx.get(said_key(cause)))]
        await asyncio.gather(*(self._tell(cause, account, "unscreened") for cause, account in chats))
        tx.command("ZREM", key, *overdue)
        await tx.commit()

    async def _tell(self, cause: Cause, account: str, reason: str) -> None:
        chat = f"{account}:{cause.group}" if self._channel.outage_gap_seconds else cause.id
        if chat in self._queued or self._told.get(chat):
            return
        # In private first: nobody has read the message, and it may be a crisis.
        letter = Letter(account=account, text=lines("outage"))
        parcel = Parcel(cause, letter, LetterKind.FIXED, Route.PRIVATE_ELSE_CHAT, Priority.OUTAGE)
        self._queued.add(chat)
        try:
            outcome = await self._send(parcel)
        finally:
            self._queued.discard(chat)
        self._told.put(chat, True)
        OUTAGE_LINES.labels(reason).inc()
        log.warning("outage_line", message_id=cause.id, reason=reason, outcome=outcome)

    async def _send(self, parcel: Parcel) -> Outcome:
        while True:
            await self._channel.turn(parcel.priority)
            with contextlib.suppress(Away):
                return await self._channel.send(parcel)
