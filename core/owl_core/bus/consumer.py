"""What happens to the entries of one stream: claims, order, retries and dead letters."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import structlog
from prometheus_client import Counter, Gauge, Histogram
from pydantic import ValidationError
from redis.exceptions import ResponseError

from owl_core.bus.dead_letters import set_aside
from owl_core.bus.look_ahead import LookAhead, Pressing, person_in
from owl_core.bus.slots import Slots
from owl_core.concurrency import KeyedLocks
from owl_core.contracts.events import EVENT_TYPES, Event, Origin
from owl_core.contracts.records import stream_key
from owl_core.store import Store, Transaction, through_outages
from owl_core.store.shortcut import Entry, Shortcut, entries_in
from owl_core.store.transaction import PASSING_CHANNEL_TTL

ABANDONED_MS = 8000
MAX_ATTEMPTS = 3
RETRY_PAUSE_SECONDS = 0.2
MAX_DELIVERIES = 10
"""An entry that this many processes have died on is taken to be what kills them."""
GONE_CONSUMER_MS = 3_600_000

Handler = Callable[[Any, Transaction], Awaitable[None]]

_BUCKETS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 5, 10, 30, 60)
HANDLED = Histogram(
    "owl_handler_seconds", "Time from taking an entry to its commit", ["stream"], buckets=_BUCKETS
)
ERRORS = Counter("owl_handler_errors", "Handler attempts that raised", ["stream"])
DEAD = Counter("owl_dead_letters", "Entries set aside", ["stream"])
RECLAIMED = Counter("owl_reclaimed", "Entries taken over from a consumer that went away", ["stream"])
BACKLOG = Gauge("owl_stream_backlog", "Entries not yet acknowledged", ["stream"])
LAG = Gauge("owl_stream_lag_seconds", "Age of the oldest entry not yet acknowledged", ["stream"])

log = structlog.get_logger()


def by_person(event: Event) -> str:
    return event.cause.person


@dataclass(frozen=True)
class Subscription:
    stream: str
    group: str
    handlers: Mapping[type[Event], Handler]
    concurrency: int = 16
    lane: Callable[[Event], str] | None = by_person
    """Within a process and group, events of one lane run one at a time, in order. "" is no lane."""
    pressing: Pressing | None = None
    """Asked only while there is a backlog."""
    gather_seconds: float = 0
    """For work that nobody waits for: the pause after a short read, so that the next one holds more."""
    active: Callable[[], bool] = lambda: True
    """While this is false, the process reads nothing, and offers what it had taken to others."""


class Consumer:
    def __init__(self, store: Store, subscription: Subscription, name: str, lanes: KeyedLocks) -> None:
        self.subscription, self.name = subscription, name
        self.key, self.group = stream_key(subscription.stream), subscription.group
        self._store, self._lanes = store, lanes
        self._label = ":".join(subscription.stream.split(":")[:2])
        self.slots = Slots(subscription.concurrency, self._serve)
        self.reader_name = f"{name}:reader"
        self.shortcut = Shortcut(
            self.key, self.group, name, self.reader_name, self.slots.room, self.slots.accept
        )
        if not subscription.gather_seconds:
            store.shortcuts[self.key] = self.shortcut
        self._ahead = subscription.pressing and LookAhead(store, self.key, subscription.pressing)
        self._looking = False
        self._handled = HANDLED.labels(self._label)
        for counter in (ERRORS, DEAD, RECLAIMED):
            counter.labels(self._label)

    @property
    def passing(self) -> bool:
        return self._label != self.subscription.stream

    async def create_group(self) -> None:
        """At 0, so that entries published before the first start are read."""
        redis = self._store.redis
        if await redis.exists(self.key) and self.group in {
            g["name"] for g in await redis.xinfo_groups(self.key)
        }:
            return  # Asked first because a full Redis refuses XGROUP CREATE even for a group that exists.
        try:
            await redis.xgroup_create(self.key, self.group, id="0", mkstream=True)
        except ResponseError as error:
            if "BUSYGROUP" not in str(error):
                raise

    async def take_read(self, entries: list[Entry]) -> None:
        if self.shortcut.awaited:  # A commit may be bringing earlier ones.
            await through_outages(lambda: self._store.after_commits("PING"))
        await through_outages(self.recover)
        self.shortcut.note_read(entries[-1][0])
        await self.slots.take(entries)

    async def recover(self) -> None:
        """Fetches what commits took for this consumer and did not bring, before anything later starts."""
        shortcut, held, ask = self.shortcut, self.slots.held, self._store.after_commits
        while shortcut.in_doubt:
            misses, most = shortcut.misses, len(held) + self.subscription.concurrency * 4
            pending = await ask("XPENDING", self.key, self.group, "-", "+", most, self.name)
            if ids := [entry_id for entry_id, *_ in pending if entry_id not in held]:
                self.slots.accept(entries_in(await ask("XCLAIM", self.key, self.group, self.name, 0, *ids)))
            shortcut.recovered = max(shortcut.recovered, misses)

    async def keep_claims(self) -> None:
        await self._set_idle(list(self.slots.held), 0)

    async def leave(self) -> None:
        if self.passing:
            await self._store.redis.delete(self.key)
        else:
            self.slots.held.clear()
            await self.offer_unfinished()

    async def offer_unfinished(self) -> None:
        """Makes what this consumer took and gave up look abandoned, so that another takes it at once."""
        most = self.subscription.concurrency * 4
        pending: list[Any] = []
        for name in (self.name, self.reader_name):
            pending += await self._store.redis.xpending_range(self.key, self.group, "-", "+", most, name)
        given_up = [
            item["message_id"]
            for item in pending
            if item["message_id"] not in self.slots.held and item["time_since_delivered"] < ABANDONED_MS
        ]
        # Giving them up in good order shows that they kill nobody, so their deliveries are counted afresh.
        await self._set_idle(given_up, ABANDONED_MS, deliveries=1)

    async def reclaim(self) -> None:
        redis = self._store.redis
        # A backlog alone keeps up to twice the concurrency held, and must not starve what is older.
        room = self.subscription.concurrency * 3 - len(self.slots.held)
        if room <= 0:
            return
        pending: Any = await redis.xpending_range(self.key, self.group, "-", "+", room, idle=ABANDONED_MS)
        if not pending:
            return
        deliveries = {item["message_id"]: item["times_delivered"] for item in pending}
        claimed: Any = await redis.xclaim(self.key, self.group, self.name, ABANDONED_MS, list(deliveries))
        alive = []
        for entry_id, fields in claimed:
            if entry_id is not None and deliveries[entry_id] >= MAX_DELIVERIES:
                await self._bury(entry_id, fields, "delivered too often")
            elif entry_id is not None:
                alive.append((entry_id, fields))
        RECLAIMED.labels(self._label).inc(len(alive))
        self.slots.accept(alive)

    def look_ahead(self) -> None:
        if self._ahead and not self._looking and len(self.slots.held) >= self.subscription.concurrency // 2:
            self._looking = True
            self.slots.start(self._take_pressing(self._ahead))

    async def _take_pressing(self, ahead: LookAhead) -> None:
        """A forced claim makes an entry pending before its turn. The commit deletes it from the queue."""
        try:
            async for ids in ahead.pressing_entries():
                claimed: Any = ids and await self._store.redis.xclaim(
                    self.key, self.group, self.name, 0, list(ids), force=True
                )
                entries = [entry for entry in claimed if entry[0] is not None]
                people = {person_in(fields) for _, fields in entries}
                earlier = [
                    each for each in self.slots.waiting.items() if people and person_in(each[1]) in people
                ]
                await self.slots.take([*earlier, *entries], first=True)
        except Exception:
            log.exception("look_ahead_failed", stream=self._label)
        finally:
            self._looking = False

    async def measure(self) -> None:
        async with self._store.redis.pipeline(transaction=False) as pipe:
            pipe.xlen(self.key)
            pipe.xrange(self.key, count=1)
            pipe.xinfo_consumers(self.key, self.group)
            if self.passing:
                pipe.expire(self.key, int(PASSING_CHANNEL_TTL))
            length, oldest, consumers, *_ = await pipe.execute()
        BACKLOG.labels(self._label).set(length)
        LAG.labels(self._label).set(entry_age(oldest[0][0]) if oldest else 0)
        for other in consumers:
            own = other["name"] in (self.name, self.reader_name)
            if not (own or other["pending"]) and other["idle"] > GONE_CONSUMER_MS:
                await self._store.redis.xgroup_delconsumer(self.key, self.group, other["name"])

    async def _set_idle(self, ids: list[Any], idle_ms: int, deliveries: int | None = None) -> None:
        if ids:
            await self._store.redis.xclaim(
                self.key, self.group, self.name, 0, ids, idle=idle_ms, retrycount=deliveries, justid=True
            )

    async def _serve(self, entry_id: str, fields: dict[str, str]) -> None:
        started = time.perf_counter()
        if reason := await self._handle(entry_id, fields):
            await self._bury(entry_id, fields, reason)
        self._handled.observe(time.perf_counter() - started)

    async def _handle(self, entry_id: str, fields: dict[str, str]) -> str:
        """Returns why the entry must be set aside, or "" once it is committed."""
        shape = EVENT_TYPES.get(fields.get("type", ""))
        if shape is None or shape not in self.subscription.handlers:
            return "unknown event"
        try:
            event = shape.model_validate_json(fields.get("event", ""))
        except ValidationError:
            return "malformed event"
        structlog.contextvars.bind_contextvars(message_id=event.cause.id, stream=self._label)
        lane = self.subscription.lane(event) if self.subscription.lane else ""
        async with self._lanes.hold(f"{self.group}:{lane}") if lane else nullcontext():
            return await self._attempt(event, self.subscription.handlers[shape], entry_id)

    async def _attempt(self, event: Event, handler: Handler, entry_id: str) -> str:
        def run() -> Awaitable[None]:
            entry = (self.key, self.group, entry_id)
            return self._store.transact(event.cause, lambda tx: handler(event, tx), entry=entry, patient=True)

        reason = ""
        for attempt in range(MAX_ATTEMPTS):
            try:
                if attempt:
                    await asyncio.sleep(RETRY_PAUSE_SECONDS * attempt)
                await through_outages(run)
            except Exception as error:
                ERRORS.labels(self._label).inc()
                log.exception("handler_failed", attempt=attempt + 1)
                reason = type(error).__name__
            else:
                return ""
        return reason

    async def _bury(self, entry_id: str, fields: dict[str, str], reason: str) -> None:
        tx = Transaction(self._store, Origin(), (self.key, self.group, entry_id))
        set_aside(tx, self.subscription.stream, fields, reason)
        tx.after(DEAD.labels(self._label).inc)
        tx.after(lambda: log.error("dead_letter", entry=entry_id, stream=self._label, reason=reason))
        await through_outages(tx.commit)


def entry_age(entry_id: str) -> float:
    return max(0.0, time.time() - int(entry_id.partition("-")[0]) / 1000)
