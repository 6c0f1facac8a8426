"""When a message will not be screened or answered in time, she says so and gives the hotline."""

import asyncio
import time
from collections.abc import Iterable
from typing import Any, NamedTuple

import structlog
from cachetools import TTLCache

from owl_core import clock
from owl_core.contracts.commands import asks_to_forget
from owl_core.contracts.events import MessageKind, Origin, Priority, Route
from owl_core.contracts.payloads import STALE_SECONDS, OutgoingMessage, incoming_key, unscreened_key
from owl_core.runtime import Runtime
from owl_core.runtime.heartbeat import live_heartbeats
from owl_core.store import Transaction
from owl_gateway.channel import Away, Channel, Report, SendRequest
from owl_gateway.metrics import OUTAGE_LINES
from owl_gateway.pipeline.tasks import Tasks
from owl_gateway.storage import unanswered_key
from owl_gateway.text import lines

UNSCREENED_SECONDS = 10.0
REDIS_DOWN_SECONDS = 2.0
"""A restart that is over sooner only delays the answer."""
UNANSWERED_SECONDS = 60.0
"""After this, she looks whether the services that would answer, or apologise, are there at all."""
POLL_SECONDS = 0.5
SWEEP_SIZE = 200
MAX_CHATS = 10_000

log = structlog.get_logger()


class Waiting(NamedTuple):
    cause: Origin
    account: str
    forgets: bool = False
    """It is a /忘记, which has a line of its own: the student must know that nothing is erased yet."""


class _Owed(NamedTuple):
    message: Waiting
    reason: str


class OutageWatch:
    def __init__(self, runtime: Runtime, channel: Channel) -> None:
        self._store, self._bus, self._channel = runtime.store, runtime.bus, channel
        self._unanswered: TTLCache[str, Waiting] = TTLCache(MAX_CHATS, STALE_SECONDS)
        self._waited: set[str] = set()
        self._told: TTLCache[str, bool] = TTLCache(MAX_CHATS, channel.outage_gap_seconds)
        self._owed: dict[str, _Owed] = {}
        """By chat. They queue here, so that those which a recovery makes needless cost no send."""
        self._wanted = asyncio.Event()
        self._sending: set[str] = set()
        self._sends = Tasks(MAX_CHATS)
        self._redis_seen = time.monotonic()
        self._next_sweep = 0.0
        runtime.resources.push_async_callback(self._sends.close)
        runtime.background("outage lines", self._send_owed)
        runtime.every(POLL_SECONDS, "unscreened messages", self._sweep)
        runtime.every(POLL_SECONDS, "messages stranded by Redis", self._check_redis)
        runtime.every(UNANSWERED_SECONDS, "messages stranded by a service", self._check_services)

    def expect(self, message: Waiting) -> None:
        self._unanswered[message.cause.id] = message

    def answered(self, messages: Iterable[str]) -> None:
        for message in messages:
            self._unanswered.pop(message, None)

    def apologise(self, message: Waiting, reason: str) -> None:
        """Needs no Redis."""
        chat = self._chat(message)
        if chat not in self._sending and not self._told.get(chat) and len(self._owed) < MAX_CHATS:
            self._owed.setdefault(chat, _Owed(message, reason))
            self._wanted.set()

    def withdraw(self, message: Waiting) -> None:
        """Redis has the message after all, so a line that has yet to go would only mislead."""
        self._owed.pop(self._chat(message), None)

    def _chat(self, message: Waiting) -> str:
        cause, account, forgets = message
        return f"{account}:{cause.group}:{forgets}" if self._channel.outage_gap_seconds else cause.id

    async def _check_redis(self) -> None:
        if not self._bus.unreachable:
            self._redis_seen = time.monotonic()
            self._owed = {chat: owed for chat, owed in self._owed.items() if owed.reason != "redis_down"}
        elif time.monotonic() - self._redis_seen >= REDIS_DOWN_SECONDS:
            with self._unanswered.timer:  # Frozen, so that none expires while they are listed.
                waiting = list(self._unanswered.values())
            for message in waiting:
                if clock.now() - message.cause.at >= REDIS_DOWN_SECONDS:
                    self.answered((message.cause.id,))
                    self.apologise(message, "redis_down")

    async def _check_services(self) -> None:
        overdue, self._waited = self._waited & self._unanswered.keys(), set(self._unanswered)
        if not overdue or self._bus.unreachable:
            return
        running = {name for each in await live_heartbeats(self._store) for name in each.services}
        for message in overdue if {"safety", "memory"} - running else ():
            if waiting := self._unanswered.pop(message, None):
                self.apologise(waiting, "unanswered")

    async def _sweep(self) -> None:
        """An id leaves the set only after its line has gone, so a restart in between loses nothing."""
        if not self._channel.online or time.monotonic() < self._next_sweep:
            return
        key, cutoff = unscreened_key(self._channel.name), clock.now() - UNSCREENED_SECONDS
        oldest: Any = await self._store.redis.zrange(key, 0, SWEEP_SIZE - 1, withscores=True)
        if not oldest:  # No message can be overdue until one has arrived and waited.
            self._next_sweep = time.monotonic() + UNSCREENED_SECONDS / 4
        overdue = [message for message, since in oldest if since <= cutoff]
        self._owed = {
            chat: owed
            for chat, owed in self._owed.items()
            if owed.reason != "unscreened" or owed.message.cause.id in overdue
        }
        tx = Transaction(self._store, Origin())
        await tx.fetch(peek=tuple(map(unanswered_key, overdue)))
        causes = [found.cause for message in overdue if (found := tx.get(unanswered_key(message)))]
        await tx.fetch(peek=tuple(map(incoming_key, causes)))
        done = set(overdue)
        for cause in causes:
            if not (incoming := tx.get(incoming_key(cause))):
                continue
            waiting = Waiting(cause, incoming.account, asks_to_forget(incoming.fragment.text))
            if not self._told.get(self._chat(waiting)):
                self.apologise(waiting, "unscreened")
                # A channel with no gap remembers nothing as told, and sends at once.
                done -= {cause.id} if self._channel.outage_gap_seconds else set()
        if done:
            tx.command("ZREM", key, *done)
            await tx.commit()

    async def _send_owed(self) -> None:
        while await self._wanted.wait():
            if self._owed:
                await self._channel.turn(Priority.OUTAGE)
            if not self._owed:
                self._wanted.clear()
                continue
            chat = next(iter(self._owed))
            self._sending.add(chat)
            self._sends.start(self._tell(chat, self._owed.pop(chat)))
            await asyncio.sleep(0)

    async def _tell(self, chat: str, owed: _Owed) -> None:
        # In private first: nobody has read the message, and it may be a crisis.
        cause, account, forgets = owed.message
        outgoing = OutgoingMessage(account=account, text=lines("outage_forget" if forgets else "outage"))
        route = Route.PRIVATE_ELSE_CHAT
        try:
            answer = await self._channel.send(
                SendRequest(cause, outgoing, MessageKind.FIXED, route, Priority.OUTAGE)
            )
        except Away:
            self._owed.setdefault(chat, owed)
            self._wanted.set()
            return
        finally:
            self._sending.discard(chat)
        self._told[chat] = True
        OUTAGE_LINES.labels(owed.reason).inc()
        log.warning("outage_line", message_id=cause.id, reason=owed.reason, outcome=Report.of(answer).outcome)
