"""Reads keys of every type as plain values, trusting no index."""

from collections.abc import AsyncIterator, Callable
from typing import Any, Literal, NamedTuple

from redis.asyncio import Redis

from owl_core import clock

PAGE_KEYS, PAGE_BYTES, PIECE_FIELDS = 200, 2**20, 1000

_SIZES = {"string": "STRLEN", "hash": "HLEN"}
_READS: dict[str, Callable[[Any, str], object]] = {
    "string": lambda pipe, name: pipe.get(name),
    "hash": lambda pipe, name: pipe.hgetall(name),
    "list": lambda pipe, name: pipe.lrange(name, 0, -1),
    "set": lambda pipe, name: pipe.smembers(name),
    "zset": lambda pipe, name: pipe.zrange(name, 0, -1, withscores=True),
    "stream": lambda pipe, name: pipe.xrange(name),
}


class Stored(NamedTuple):
    name: str
    type: Literal["string", "hash", "list", "set", "zset", "stream"]
    value: Any
    """A string, a list, or a dict: of a hash's fields, a sorted set's scores or a stream's entries."""
    expires: float | None


async def names(redis: Redis, pattern: str) -> list[str]:
    return sorted({str(name) async for name in redis.scan_iter(pattern, count=1000)})


async def read(redis: Redis, wanted: list[str]) -> AsyncIterator[Stored]:
    """A little at a time, so that neither this process nor Redis is burdened.

    A large hash comes in several pieces under one name. Keys that have gone are left out.
    """
    for start in range(0, len(wanted), PAGE_KEYS):
        page = wanted[start : start + PAGE_KEYS]
        async with redis.pipeline(transaction=False) as pipe:
            for name in page:
                pipe.type(name)
            typed = [each for each in zip(page, await pipe.execute(), strict=True) if each[1] in _READS]
            for name, kind in typed:
                pipe.execute_command(_SIZES.get(kind, "EXISTS"), name)
            sizes = await pipe.execute(raise_on_error=False)
        batch, held = list[tuple[str, Any]](), 0
        for (name, kind), size in zip(typed, sizes, strict=True):
            if kind == "hash" and isinstance(size, int) and size > PIECE_FIELDS:
                async for piece in _pieces(redis, name):
                    yield piece
                continue
            batch.append((name, kind))
            if (held := held + (size if isinstance(size, int) else 0)) > PAGE_BYTES:
                for stored in await _whole(redis, batch):
                    yield stored
                batch, held = [], 0
        for stored in await _whole(redis, batch):
            yield stored


async def _whole(redis: Redis, typed: list[tuple[str, Any]]) -> list[Stored]:
    async with redis.pipeline(transaction=False) as pipe:
        for name, kind in typed:
            _READS[kind](pipe, name)
            pipe.pttl(name)
        answers = await pipe.execute()
    return [
        Stored(name, kind, _plain(kind, value), _deadline(ttl))
        for (name, kind), value, ttl in zip(typed, answers[::2], answers[1::2], strict=True)
        if ttl != -2 and value is not None
    ]


async def _pieces(redis: Redis, name: str) -> AsyncIterator[Stored]:
    cursor, expires = None, _deadline(await redis.pttl(name))
    while cursor != 0:
        cursor, fields = await redis.hscan(name, cursor or 0, count=PIECE_FIELDS)
        if fields:
            yield Stored(name, "hash", fields, expires)


def _deadline(milliseconds: int) -> float | None:
    return None if milliseconds < 0 else clock.now() + milliseconds / 1000


def _plain(kind: str, value: Any) -> Any:
    return dict(value) if kind in ("zset", "stream") else sorted(value) if kind == "set" else value
