"""What happens to the entries of one stream: claims, order, retries and dead letters."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import structlog
from prometheus_client import Counter, Gauge, Histogram
from pydantic import TypeAdapter
from redis.exceptions import ResponseError

from owl_core import clock
from owl_core.bus.dead_letters import set_aside
from owl_core.bus.entries import Entry, EventEntry, entries_of
from owl_core.bus.look_ahead import LookAhead, Pressing
from owl_core.bus.slots import Slots
from owl_core.concurrency import KeyedLocks
from owl_core.contracts.events import Event, Origin
from owl_core.contracts.records import stream_key
from owl_core.store import Store, Transaction, through_outages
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
        self.entries_type = entries_of(subscription.handlers)
        self._ahead = subscription.pressing and LookAhead(store, self.key, subscription.pressing, self.parse)
        self._looking = False
        self._handled = HANDLED.labels(self._label)
        for counter in (ERRORS, DEAD, RECLAIMED):
            counter.labels(self._label)

    @property
    def passing(self) -> bool:
        """Whether the stream belongs to a channel that ends with its process, such as a terminal."""
        return self._label != self.subscription.stream

    async def create_group(self) -> None:
        """The group starts at 0, so that entries published before the first start are read."""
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
        pending: Any = await self._store.redis.xpending_range(self.key, self.group, "-", "+", most, self.name)
        given_up = [
            item["message_id"]
            for item in pending
            if item["message_id"] not in self.slots.held and item["time_since_delivered"] < ABANDONED_MS
        ]
        # Giving them up in good order shows that they kill nobody, so their deliveries are counted afresh.
        await self._set_idle(given_up, ABANDONED_MS, deliveries=1)

    async def reclaim(self) -> None:
        """Takes over the entries of consumers that have died or given them up."""
        redis = self._store.redis
        # A backlog alone keeps up to twice the concurrency held, and must not starve what is older.
        room = self.subscription.concurrency * 3 - len(self.slots.held)
        if room <= 0:
            return
        await self._redate_claims(room)
        pending: Any = await redis.xpending_range(self.key, self.group, "-", "+", room, idle=ABANDONED_MS)
        if not pending:
            return
        deliveries = {item["message_id"]: item["times_delivered"] for item in pending}
        claimed = await redis.xclaim(self.key, self.group, self.name, ABANDONED_MS, list(deliveries))
        alive = []
        for entry in self.parse(claimed):
            if deliveries[entry.id] >= MAX_DELIVERIES:
                await self._bury(entry, "delivered too often")
            else:
                alive.append(entry)
        RECLAIMED.labels(self._label).inc(len(alive))
        self.slots.accept(alive)

    async def _redate_claims(self, most: int) -> None:
        """After Redis's clock steps back, older claims lie in its future, and would not age until then."""
        redis = self._store.redis
        for owner in (await redis.xpending(self.key, self.group))["consumers"]:
            if owner["name"] != self.name or owner["pending"] > len(self.slots.held):
                pending: Any = await redis.xpending_range(self.key, self.group, "-", "+", most, owner["name"])
                if ids := [item["message_id"] for item in pending if item["time_since_delivered"] <= 0]:
                    await redis.xclaim(self.key, self.group, owner["name"], 0, ids, justid=True)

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
                entries = self.parse(claimed)
                people = {entry.person for entry in entries}
                earlier = [entry for entry in self.slots.waiting.values() if entry.person in people]
                await self.slots.take([*earlier, *entries], first=True)
        except Exception:
            log.exception("look_ahead_failed", stream=self._label)
        finally:
            self._looking = False

    async def measure(self, oldest: str | None) -> None:
        """`oldest` is the id of the stream's first entry, if it has any."""
        BACKLOG.labels(self._label).set(await self._store.redis.xlen(self.key) if oldest else 0)
        LAG.labels(self._label).set(entry_age(oldest) if oldest else 0)

    async def tidy(self) -> None:
        """Forgets consumers that are long gone, and keeps a passing stream from expiring while it is read."""
        redis = self._store.redis
        if self.passing:
            await redis.expire(self.key, int(PASSING_CHANNEL_TTL))
        for other in await redis.xinfo_consumers(self.key, self.group):
            if other["name"] != self.name and not other["pending"] and other["idle"] > GONE_CONSUMER_MS:
                await redis.xgroup_delconsumer(self.key, self.group, other["name"])

    @cached_property
    def _validator(self) -> TypeAdapter[list[Entry]]:
        return TypeAdapter(self.entries_type)

    def parse(self, reply: Any) -> list[Entry]:
        """Types entries, given as pairs of an id and its fields."""
        return self._validator.validate_python([fields | {"id": id_} for id_, fields in reply if id_])

    async def _set_idle(self, ids: list[Any], idle_ms: int, deliveries: int | None = None) -> None:
        if ids:
            await self._store.redis.xclaim(
                self.key, self.group, self.name, 0, ids, idle=idle_ms, retrycount=deliveries, justid=True
            )

    async def _serve(self, entry: Entry) -> None:
        started = time.perf_counter()
        if reason := await self._handle(entry):
            await self._bury(entry, reason)
        self._handled.observe(time.perf_counter() - started)

    async def _handle(self, entry: Entry) -> str:
        """Returns why the entry must be set aside, or "" once it is committed."""
        handlers = self.subscription.handlers
        if not isinstance(entry, EventEntry):
            return "malformed event" if entry.type in {shape.wire for shape in handlers} else "unknown event"
        event = entry.event
        structlog.contextvars.bind_contextvars(message_id=event.cause.id, stream=self._label)
        lane = self.subscription.lane(event) if self.subscription.lane else ""
        async with self._lanes.hold(f"{self.group}:{lane}") if lane else nullcontext():
            return await self._attempt(event, handlers[type(event)], entry.id)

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

    async def _bury(self, entry: Entry, reason: str) -> None:
        stored: Any = await through_outages(lambda: self._store.redis.xrange(self.key, entry.id, entry.id))
        tx = Transaction(self._store, Origin(), (self.key, self.group, entry.id))
        set_aside(tx, self.subscription.stream, stored[0][1] if stored else {}, reason)
        tx.after(DEAD.labels(self._label).inc)
        tx.after(lambda: log.error("dead_letter", entry=entry.id, stream=self._label, reason=reason))
        await through_outages(tx.commit)


def entry_age(entry_id: str) -> float:
    return max(0.0, clock.host_time() - int(entry_id.partition("-")[0]) / 1000)
