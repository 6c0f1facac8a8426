"""All use of faststream. Two things here go past its public API, and tests fail if an upgrade moves them."""

import asyncio
from collections.abc import Mapping
from typing import Any, Self

from faststream import AckPolicy
from faststream.message import StreamMessage
from faststream.redis import RedisBroker, RedisSentinelBroker, StreamSub
from redis.asyncio.retry import Retry
from redis.backoff import ConstantBackoff

from owl_core.bus.consumer import Consumer
from owl_core.store.connection import SOCKET_OPTIONS, SentinelAddress
from owl_core.store.shortcut import Entry

BATCH = 16
BLOCK_MS = 1000


class _Unprefixed(StreamSub):
    def add_prefix(self, prefix: str) -> Self:
        """faststream deep-copies the subscription here on every read, to add a prefix that we never set."""
        return self


async def connect(broker: RedisBroker) -> None:
    async def already_made(**_: object) -> None:
        """faststream creates its group at every start. A full Redis refuses, and could never be drained."""

    client: Any = await broker.connect()
    client.xgroup_create = already_made


def subscribe(broker: RedisBroker, consumer: Consumer) -> Any:
    subscription = consumer.subscription
    stream = _Unprefixed(
        consumer.key,
        group=consumer.group,
        consumer=consumer.reader_name,
        batch=True,
        max_records=min(BATCH, subscription.concurrency),
        polling_interval=BLOCK_MS,
    )
    reader = broker.subscriber(
        stream=stream, ack_policy=AckPolicy.MANUAL, parser=_keep_raw, decoder=_entries, no_reply=True
    )

    async def take(entries: list[Entry]) -> None:
        await consumer.take_read(entries)
        if subscription.gather_seconds and len(entries) < BATCH:
            await asyncio.sleep(subscription.gather_seconds)

    reader(take)
    return reader


def make_broker(url: str) -> RedisBroker:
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
