"""Reads that remember what they saw, and the single conditional commit that ends every handler."""

import asyncio
import functools
import hashlib
import random
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from enum import StrEnum
from importlib.resources import files
from typing import Any, TypeVar

from pydantic_core import to_json
from redis.asyncio import Redis
from redis.exceptions import NoScriptError

from owl_core import clock
from owl_core.clock import DAY, HOUR
from owl_core.contracts.events import Erased, Event, Origin, new_id
from owl_core.contracts.records import REVISION_CHARS, Key, R, Record, index_key, stream_key, tombstone_key
from owl_core.store.batching import Batcher
from owl_core.store.connection import connect, is_outage
from owl_core.store.durability import Durability
from owl_core.store.steps import is_well_formed
from owl_core.store.timers import TIMER_EVENTS, TIMERS, TimerPump

TOMBSTONE_TTL = 400 * DAY
LONGEST_DATED_TTL = 31 * DAY
PASSING_CHANNEL_TTL = HOUR
MAX_CONFLICTS = 50
OUTAGE_PAUSE_SECONDS = 0.25
RECENT_COMMITS = "owl:commits"
MAX_RECENT_COMMITS = 2000
"""Far more than are made between a lost reply and the retry."""

T = TypeVar("T")

_COMMIT = files("owl_core.store").joinpath("commit.lua").read_text("utf-8")


class Result(StrEnum):
    DONE = "done"
    CONFLICT = "conflict"
    """A key that was read has changed. Nothing happened; run the work again."""
    TWIN = "twin"
    """Someone else had already acknowledged the entry. Nothing happened."""
    ERASED = "erased"
    """The commit would have stored words from before an erasure. Only the acknowledgement happened."""


class Contention(Exception):
    """The keys that a piece of work reads kept changing under it."""


class Store:
    def __init__(self, url: str) -> None:
        self.url = url
        self.redis: Redis = connect(url)
        self.timers = TimerPump(self.redis)
        self.durability = Durability(self.redis)
        self._batcher = Batcher(self.redis)

    async def __aenter__(self) -> "Store":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.redis.aclose()

    async def read(self, key: Key[R]) -> R | None:
        return await Transaction(self, Origin()).load(key)

    async def transact(
        self,
        cause: Origin,
        work: Callable[["Transaction"], Awaitable[T]],
        *,
        entry: tuple[str, str, str] | None = None,
        patient: bool = False,
    ) -> T:
        """Runs `work`, then commits what it planned; again from the start if its reads went stale.

        `entry` (stream key, group, id) makes the commit depend on acknowledging it. A patient commit
        waits out an outage, so that work already paid for is not repeated.
        """
        for conflicts in range(MAX_CONFLICTS):
            tx = Transaction(self, cause, entry)
            result = None
            try:
                value = await work(tx)
                result = await (through_outages(tx.commit) if patient else tx.commit())
            finally:
                if result is not Result.DONE and tx.otherwise:
                    await tx.otherwise()
            if result is not Result.CONFLICT:
                return value
            await asyncio.sleep(random.uniform(0, 0.002 * conflicts))
        raise Contention

    async def publish(self, event: Event) -> None:
        tx = Transaction(self, event.cause)
        tx.publish(event)
        await tx.commit()

    async def publish_once(self, event: Event, mark: Key[Record]) -> None:
        """Publishes `event` only if `mark` is unset, and sets it. Nobody repeats it until that expires."""

        async def publish(tx: Transaction) -> None:
            if await tx.load(mark) is None:
                tx.put(mark, Record())
                tx.publish(event)

        await self.transact(event.cause, publish)

    async def get_many(self, names: list[str]) -> list[Any]:
        return list(await self._batcher.ask("MGET", *names)) if names else []

    async def run_script(self, script: str, *arguments: Any) -> Any:
        """The script must be safe to repeat, since a lost reply is asked for again."""
        try:
            return await self._batcher.ask("EVALSHA", _sha(script), *arguments)
        except NoScriptError:
            return await self._batcher.ask("EVAL", script, *arguments)


@functools.cache
def _sha(script: str) -> str:
    return hashlib.sha1(script.encode(), usedforsecurity=False).hexdigest()


async def through_outages(request: Callable[[], Awaitable[T]]) -> T:
    while True:
        try:
            return await request()
        except Exception as error:
            if not is_outage(error):
                raise
        await asyncio.sleep(OUTAGE_PAUSE_SECONDS)


class Transaction:
    """Collects reads and planned writes. The writes happen together, if nothing read has changed."""

    def __init__(self, store: Store, cause: Origin, entry: tuple[str, str, str] | None = None) -> None:
        self.store, self.cause, self.entry = store, cause, entry
        self.refusable = False
        """Set for new work, which a full Redis may turn away."""
        self.durable = False
        """Set for work that a power cut must not undo."""
        self.otherwise: Callable[[], Awaitable[None]] | None = None
        """`Store.transact` runs this if the work fails or its commit does not take effect."""
        self._values: dict[str, str | None] = {}
        self._guards: dict[str, str] = {}
        self._steps: list[list[str]] = []
        self._effects: list[Callable[[], object]] = []
        self._holds_words = False
        self._id = ""

    async def fetch(self, *keys: Key[Any], peek: tuple[Key[Any], ...] = ()) -> None:
        """Reads keys in one round trip for `get`. A later change to a peeked key is no conflict."""
        names = [key.name for key in keys + peek]
        self._values.update(zip(names, await self.store.get_many(names), strict=True))
        for key in keys:
            self._guards.setdefault(key.name, (self._values[key.name] or "")[:REVISION_CHARS])

    def get(self, key: Key[R]) -> R | None:
        value = self._values[key.name]
        return None if value is None else key.shape.model_validate_json(value)

    async def load(self, key: Key[R]) -> R | None:
        await self.fetch(key)
        return self.get(key)

    def put(self, key: Key[R], record: R) -> None:
        ttl = _milliseconds(key.ttl)
        if not key.person:
            self.command("SET", key.name, record.encode(), "PX", ttl)
            return
        self._holds_words = True
        date = self.cause.at if key.dated else 0
        too_old = clock.now() - LONGEST_DATED_TTL
        self.command("KEEP", index_key(key.person), key.name, record.encode(), ttl, date, too_old)

    def delete(self, key: Key[Any]) -> None:
        self.command("DEL", key.name)
        if key.person:
            self.command("ZREM", index_key(key.person), key.name)

    def erase(self) -> None:
        """Deletes all that the person wrote up to the cause, and keeps it from being stored again."""
        person, self.durable = self.cause.person, True
        self.command(
            "ERASE", index_key(person), tombstone_key(person), self.cause.at, _milliseconds(TOMBSTONE_TTL)
        )
        self.publish(Erased(cause=self.cause.follow_up(), person=person))

    def publish(self, event: Event) -> None:
        key = stream_key(event.destination)
        self.command("XADD", key, "*", "type", event.wire, "event", event.model_dump_json())
        if ":" in event.cause.channel and event.stream.endswith(event.cause.channel):
            self.expire(key, PASSING_CHANNEL_TTL)

    def schedule(self, name: str, due: float, event: Event) -> None:
        """Publishes the event at `due`, whichever process is alive then. Replaces a timer of that name."""
        self.command("ZADD", TIMERS, due, name)
        parts = (stream_key(event.destination), event.wire, event.model_dump_json())
        self.command("HSET", TIMER_EVENTS, name, " ".join(parts))
        self.after(lambda: self.store.timers.expect(due))

    def hasten(self, name: str) -> None:
        """Fires a timer now, if there is one."""
        self.command("ZADD", TIMERS, "XX", 0, name)
        self.after(lambda: self.store.timers.expect(0))

    def cancel(self, name: str) -> None:
        self.command("ZREM", TIMERS, name)
        self.command("HDEL", TIMER_EVENTS, name)

    def expire(self, name: str, seconds: float) -> None:
        self.command("PEXPIRE", name, _milliseconds(seconds))

    def command(self, *words: str | float) -> None:
        """Plans a write to a key that holds nobody's words. steps.py lists the forms that it may take."""
        step = list(map(str, words))
        if not is_well_formed(step):
            raise ValueError(f"A commit cannot hold this {step[0]}: see store/steps.py for what it can.")
        self._steps.append(step)

    def after(self, effect: Callable[[], object]) -> None:
        """Runs only if the commit takes effect, so that a retry or a twin counts and logs nothing."""
        self._effects.append(effect)

    async def commit(self) -> Result:
        """Applies all that was planned, or none of it. If Redis refuses a step, this raises its error."""
        if not self._steps and not self.entry:
            return Result.DONE
        if not (self.entry or self._id):  # Kept until the reply comes, so that a retry is known for one.
            self._id = new_id()
        once = self._id and (RECENT_COMMITS, self._id, clock.now(), MAX_RECENT_COMMITS, _milliseconds(DAY))
        plan = {
            "guards": list(self._guards.items()),
            "revision_end": str(REVISION_CHARS - 1),
            "entry": self.entry or False,
            "once": list(map(str, once)) or False,
            "refusable": self.refusable,
            "tombstone": self._holds_words and tombstone_key(self.cause.person),
            "at": str(self.cause.at),
            "steps": self._steps,
        }
        async with self.store.durability.every_write_synced() if self.durable else nullcontext():
            result = Result(await self.store.run_script(_COMMIT, 0, to_json(plan)))
        # Effects refer back to the transaction, which would keep all that it read until a collection.
        effects, self._effects = self._effects, []
        self._id = ""
        if result is Result.DONE:
            for effect in effects:
                effect()
        return result


async def erased_at(store: Store, person: str) -> float:
    """When the person was last erased; 0 if never."""
    return float(await store.redis.get(tombstone_key(person)) or 0)


async def written_between(store: Store, like: Key[Any], cause: Origin, start: float, end: float) -> list[str]:
    """The person's messages between those times that have a key of the same sort as the cause's."""
    prefix = like.name.removesuffix(cause.id)
    keys = map(str, await store.redis.zrangebyscore(index_key(cause.person), f"({start}", f"({end}"))
    return [key.removeprefix(prefix) for key in keys if key.startswith(prefix)]


def _milliseconds(seconds: float) -> int:
    return max(1, round(seconds * 1000))
