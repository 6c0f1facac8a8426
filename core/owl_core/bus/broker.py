"""FastStream's part of the bus: it reads the streams, types their entries and describes them in AsyncAPI.

The acknowledgement and the publishing are ours, because they must happen in one conditional step with
the handler's writes, and FastStream can only do them afterwards or unconditionally.
"""

import asyncio
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any, Self

from faststream import AckPolicy
from faststream.message import StreamMessage
from faststream.redis import RedisBroker, RedisSentinelBroker, StreamSub
from faststream.specification import AsyncAPI
from redis.asyncio.retry import Retry
from redis.backoff import ConstantBackoff
from redis.exceptions import OutOfMemoryError

from owl_core.bus.consumer import Consumer
from owl_core.bus.entries import Entry
from owl_core.store.connection import SOCKET_OPTIONS, SentinelAddress

BATCH = 16
BLOCK_SECONDS = 4
"""How long a read waits in an empty stream. A new entry ends the wait at once."""


class _ReadersRetry(Retry):
    async def call_with_retry(self, *arguments: Any, **options: Any) -> Any:
        """Lets a subscriber start on a full Redis, which could otherwise never be drained.

        A subscriber starts by asking for its group, which a full Redis refuses even though
        `Consumer.create_group` has made it. It sends nothing else that a full Redis would refuse.
        """
        try:
            return await super().call_with_retry(*arguments, **options)
        except OutOfMemoryError:
            return None


class _UnprefixedStream(StreamSub):
    def add_prefix(self, prefix: str) -> Self:
        """Only a router has a prefix, and OWL uses none. FastStream would deep-copy this twice a read."""
        return self


def make_broker(url: str) -> RedisBroker:
    options: dict[str, Any] = {
        "socket_timeout": BLOCK_SECONDS + SOCKET_OPTIONS["socket_timeout"],
        "socket_connect_timeout": SOCKET_OPTIONS["socket_connect_timeout"],
        # Reconnecting here is far quicker than FastStream's fixed five seconds of back-off.
        "retry": _ReadersRetry(ConstantBackoff(0.2), 5),
        "graceful_timeout": 0.1,
        "logger": None,
        "apply_types": False,  # The decoder types the entries, at far less cost than dependency injection.
        "specification_url": "redis://redis",  # The real one may hold a password.
    }
    if address := SentinelAddress.parse(url):
        master: dict[str, Any] = {"sentinels": address.sentinels, "sentinel_master_name": address.master}
        return RedisSentinelBroker(**options, **master, **address.login)
    return RedisBroker(url, **options)


def subscribe(broker: RedisBroker, consumer: Consumer) -> Any:
    subscription = consumer.subscription
    stream = _UnprefixedStream(
        consumer.key,
        group=consumer.group,
        consumer=consumer.name,
        batch=True,
        declare=False,
        max_records=min(BATCH, subscription.concurrency),
        polling_interval=BLOCK_SECONDS * 1000,
    )

    async def decode(message: StreamMessage[Any]) -> list[Entry]:
        batch = message.raw_message
        return consumer.parse(zip(map(_text, batch["message_ids"]), map(_fields, batch["data"]), strict=True))

    subscriber = broker.subscriber(
        stream=stream,
        title=subscription.stream,
        ack_policy=AckPolicy.MANUAL,
        parser=_keep_raw,
        decoder=decode,
        no_reply=True,
    )

    async def take(entries: list[Entry]) -> None:
        await consumer.slots.take(entries)
        if subscription.gather_seconds and len(entries) < BATCH:
            await asyncio.sleep(subscription.gather_seconds)

    take.__annotations__["entries"] = consumer.entries_type  # FastStream documents the stream by it.
    subscriber(take)
    return subscriber


def describe(broker: RedisBroker) -> Any:
    """The AsyncAPI document for the broker's subscribers, ready to be written as JSON."""
    return AsyncAPI(broker, title="OWL", version=version("owl-companion")).to_specification().to_jsonable()


async def _keep_raw(batch: Mapping[str, Any]) -> StreamMessage[Any]:
    """FastStream's own parser would drop the ids, and fail a whole batch for one entry that is not text."""
    return StreamMessage(raw_message=batch, body=b"", correlation_id="-", message_id="-")


def _fields(raw: Mapping[bytes, bytes]) -> dict[str, str]:
    return {_text(name): _text(value) for name, value in raw.items()}


def _text(raw: bytes) -> str:
    return raw.decode(errors="replace")
