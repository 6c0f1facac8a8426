"""Reads streams with faststream, and keeps its subscribers alive through Redis restarts and failovers."""

import asyncio
import contextlib
import time
from collections.abc import Mapping
from typing import Any, Self

import structlog
from faststream import AckPolicy
from faststream.message import StreamMessage
from faststream.redis import RedisBroker, RedisSentinelBroker, StreamSub
from redis.asyncio.retry import Retry
from redis.backoff import ConstantBackoff
from redis.exceptions import RedisError

from owl_core.bus.consumer import Consumer, Entry, Subscription
from owl_core.concurrency import KeyedLocks, cancel_all
from owl_core.contracts.events import new_id
from owl_core.store import Store
from owl_core.store.connection import SOCKET_OPTIONS, SentinelAddress

BATCH = 16
BLOCK_MS = 1000
TICK_SECONDS = 0.5
TICKS_PER_ROUND = 4

log = structlog.get_logger()


class _Unprefixed(StreamSub):
    def add_prefix(self, prefix: str) -> Self:
        """faststream deep-copies the subscription here on every read, to add a prefix that we never set."""
        return self


class Bus:
    def __init__(self, store: Store) -> None:
        self.instance = new_id()
        self.ready = asyncio.Event()
        """Set while Redis answers and every subscriber is reading."""
        self._store = store
        self._broker = _broker(store.url)
        self._lanes = KeyedLocks()
        self._readers: dict[Consumer, Any] = {}
        self._paused: set[Consumer] = set()
        self._draining = False
        self._woken = asyncio.Event()
        self.unreachable = False

    def subscribe(self, subscription: Subscription) -> None:
        consumer = Consumer(self._store, subscription, self.instance, self._lanes)
        stream = _Unprefixed(
            consumer.key,
            group=consumer.group,
            consumer=consumer.name,
            batch=True,
            max_records=min(BATCH, subscription.concurrency),
            polling_interval=BLOCK_MS,
        )
        reader = self._broker.subscriber(
            stream=stream, ack_policy=AckPolicy.MANUAL, parser=_keep_raw, decoder=_entries, no_reply=True
        )

        async def take(entries: list[Entry]) -> None:
            await consumer.take(entries)
            if subscription.gather_seconds and len(entries) < BATCH:
                await asyncio.sleep(subscription.gather_seconds)

        reader(take)
        self._readers[consumer] = reader

    @property
    def healthy(self) -> bool:
        return self.ready.is_set() and all(
            reader.running or consumer in self._paused for consumer, reader in self._readers.items()
        )

    def wake(self) -> None:
        """For when a subscription has become active."""
        self._woken.set()

    async def run(self) -> None:
        """faststream leaves a subscriber dead when its group is gone, and spins on a read-only server."""
        client: Any = await self._broker.connect()
        client.xgroup_create = _already_made
        tick = 0
        while True:
            try:
                await self._tend(whole_round=tick % TICKS_PER_ROUND == 0)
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
            await cancel_all(tasks)
            await asyncio.sleep(0)

    async def close(self) -> None:
        await self._broker.stop()
        with contextlib.suppress(RedisError):
            for consumer in self._readers:
                await consumer.leave()

    def _tasks(self) -> set[asyncio.Task[None]]:
        return {task for consumer in self._readers for task in consumer.tasks}

    async def _tend(self, *, whole_round: bool) -> None:
        await self._store.redis.delete("owl:nothing")  # A write, so that a full disk or a replica shows.
        for consumer, reader in list(self._readers.items()):
            reading = not self._draining and await self._keep_reading(consumer, reader)
            if reading:
                consumer.look_ahead()
            if whole_round:
                await consumer.keep_claims()
                await consumer.measure()
            if whole_round and reading and not self._draining:
                await consumer.reclaim()
        self.unreachable = False
        if not self.ready.is_set() and not self._draining:
            log.info("bus_ready")
            self.ready.set()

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
            await _start(reader)
        self._paused.discard(consumer)
        return True

    async def _stop_reading(self) -> None:
        await asyncio.gather(*(reader.stop() for reader in self._readers.values() if reader.running))


async def _already_made(**_: object) -> None:
    """faststream creates its group at every start. A full Redis refuses, and could then never be drained."""


async def _start(reader: Any) -> None:
    try:
        await reader.start()
    except TimeoutError:
        raise RedisError("no answer") from None


def _broker(url: str) -> RedisBroker:
    # Reconnecting here is far quicker than faststream's fixed five seconds of back-off.
    options: dict[str, Any] = SOCKET_OPTIONS | {
        "apply_types": False,
        "logger": None,
        "graceful_timeout": 0.1,
        "retry": Retry(ConstantBackoff(0.2), 5),
    }
    del options["protocol"]  # To faststream this word means the URL's scheme.
    if address := SentinelAddress.parse(url):
        master: dict[str, Any] = {"sentinels": address.sentinels, "sentinel_master_name": address.master}
        return RedisSentinelBroker(**options, **master, **address.login)
    return RedisBroker(url, **options)


async def _keep_raw(batch: Mapping[str, Any]) -> StreamMessage[Any]:
    """faststream's own parser would fail a whole batch for one poison entry."""
    return StreamMessage(raw_message=batch, body=b"", correlation_id="-", message_id="-")


async def _entries(message: StreamMessage[Any]) -> list[Entry]:
    batch = message.raw_message
    return [
        (entry_id.decode(), {_text(name): _text(value) for name, value in fields.items()})
        for entry_id, fields in zip(batch["message_ids"], batch["data"], strict=True)
    ]


def _text(raw: bytes) -> str:
    return raw.decode(errors="replace")
