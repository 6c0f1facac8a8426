"""Keeps a process's subscribers alive through Redis restarts and failovers."""

import asyncio
import contextlib
import time
from functools import cached_property
from typing import Any

import structlog
from redis.exceptions import RedisError

from owl_core.bus.consumer import Consumer, Subscription
from owl_core.concurrency import KeyedLocks, cancel_all
from owl_core.contracts.events import new_id
from owl_core.store import Store

TICK_SECONDS = 0.5
TICKS_PER_ROUND = 4
TICKS_PER_TIDYING = 1200

log = structlog.get_logger()


class Bus:
    def __init__(self, store: Store) -> None:
        from owl_core.bus import broker  # Heavy, and most commands read no stream.

        self.instance = new_id()
        self.ready = asyncio.Event()
        """Set while Redis answers and every subscriber is reading."""
        self._store = store
        self._faststream = broker
        self._broker = broker.make_broker(store.url)
        self._lanes = KeyedLocks()
        self._readers: dict[Consumer, Any] = {}
        self._paused: set[Consumer] = set()
        self._draining = False
        self._woken = asyncio.Event()
        self.unreachable = False

    def subscribe(self, subscription: Subscription) -> None:
        consumer = Consumer(self._store, subscription, self.instance, self._lanes)
        self._readers[consumer] = self._faststream.subscribe(self._broker, consumer)

    def reads(self, stream: str) -> bool:
        return any(consumer.subscription.stream.startswith(stream) for consumer in self._readers)

    @property
    def healthy(self) -> bool:
        return self.ready.is_set() and all(
            reader.running or consumer in self._paused for consumer, reader in self._readers.items()
        )

    @cached_property
    def description(self) -> Any:
        """The AsyncAPI document for the streams that this process reads."""
        return self._faststream.describe(self._broker)

    def wake(self) -> None:
        """For when a subscription has become active."""
        self._woken.set()

    async def run(self) -> None:
        """Watches over the subscribers.

        Left alone, one would stay dead once its group is gone, and would spin on a read-only server.
        """
        await self._broker.connect()
        tick = 0
        while True:
            try:
                await self._tend(tick)
            except RedisError as error:
                if not self.unreachable:
                    log.error("redis_unavailable", error=type(error).__name__)
                self.unreachable = True
                self.ready.clear()
                await self._stop_reading()
            tick += 1
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(TICK_SECONDS):
                    await self._woken.wait()
            self._woken.clear()

    async def settle(self, seconds: float) -> None:
        """Waits until this process's streams are empty, so that a short-lived one leaves no work behind."""
        keys = [consumer.key for consumer in self._readers]
        count = "local n = 0 for _, key in ipairs(KEYS) do n = n + redis.call('XLEN', key) end return n"
        with contextlib.suppress(TimeoutError, RedisError):
            async with asyncio.timeout(seconds):
                while await self._store.redis.eval(count, len(keys), *keys):  # noqa: ASYNC110
                    await asyncio.sleep(0.02)

    async def drain(self, seconds: float) -> None:
        """Lets running handlers finish, then offers what is left to other consumers at once."""
        self._draining = True
        await self._stop_reading()
        deadline = time.monotonic() + seconds
        while (tasks := self._tasks()) and time.monotonic() < deadline and not self.unreachable:
            await asyncio.wait(tasks, timeout=TICK_SECONDS)
        while tasks := self._tasks():  # A task that was taking entries may have started more.
            for consumer in self._readers:
                consumer.slots.give_up(consumer.slots.waiting)
            await cancel_all(tasks)
            await asyncio.sleep(0)

    async def close(self) -> None:
        await self._broker.stop()
        with contextlib.suppress(RedisError):
            for consumer in self._readers:
                await consumer.leave()

    def _tasks(self) -> set[asyncio.Task[None]]:
        return {task for consumer in self._readers for task in consumer.slots.tasks}

    async def _tend(self, tick: int) -> None:
        await self._store.redis.delete("owl:nothing")  # A write, so that a full disk or a replica shows.
        for consumer, reader in list(self._readers.items()):
            if not self._draining and await self._keep_reading(consumer, reader):
                consumer.look_ahead()
            if tick % TICKS_PER_TIDYING == 0:
                await consumer.tidy()
        if self._readers and tick % TICKS_PER_ROUND == 0:
            await self._look_after_entries()
        self.unreachable = False
        if not self.ready.is_set() and not self._draining:
            log.info("bus_ready")
            self.ready.set()

    async def _look_after_entries(self) -> None:
        """One command finds the streams that hold anything. An empty one needs no more."""
        firsts: Any = await self._store.redis.xread({consumer.key: 0 for consumer in self._readers}, count=1)
        oldest = {key: entries[0][0] for key, entries in firsts}
        for consumer in list(self._readers):
            await consumer.keep_claims()
            await consumer.measure(oldest.get(consumer.key))
            if consumer.key in oldest and consumer not in self._paused and not self._draining:
                await consumer.reclaim()

    async def _keep_reading(self, consumer: Consumer, reader: Any) -> bool:
        if not reader.running:
            await consumer.create_group()
        if not consumer.subscription.active():
            self._paused.add(consumer)
            if reader.running:
                await reader.stop()
            await consumer.offer_unfinished()
            return False
        if not reader.running:
            await consumer.keep_claims()
            if consumer in self._paused:
                await consumer.offer_unfinished()
            await consumer.reclaim()
            await consumer.tidy()
            await _start(reader)
        self._paused.discard(consumer)
        return True

    async def _stop_reading(self) -> None:
        await asyncio.gather(*(reader.stop() for reader in self._readers.values() if reader.running))


async def _start(reader: Any) -> None:
    try:
        await reader.start()
    except TimeoutError:
        raise RedisError("no answer") from None
