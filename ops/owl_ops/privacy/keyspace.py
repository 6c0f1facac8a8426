"""Reads keys of every type as plain values, trusting no index."""

from collections.abc import AsyncIterator, Callable
from typing import Any, Literal, NamedTuple

from redis.asyncio import Redis

from owl_core import clock

PAGE_KEYS = 200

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
    """A page at a time, so that a running system is not held up. Keys that have gone are left out."""
    for start in range(0, len(wanted), PAGE_KEYS):
        page = wanted[start : start + PAGE_KEYS]
        async with redis.pipeline(transaction=False) as pipe:
            for name in page:
                pipe.type(name)
            typed = [each for each in zip(page, await pipe.execute(), strict=True) if each[1] in _READS]
            for name, kind in typed:
                _READS[kind](pipe, name)
                pipe.pttl(name)
            now, answers = clock.now(), await pipe.execute()
        for (name, kind), value, ttl in zip(typed, answers[::2], answers[1::2], strict=True):
            if ttl != -2 and value is not None:
                yield Stored(name, kind, _plain(kind, value), None if ttl < 0 else now + ttl / 1000)


def _plain(kind: str, value: Any) -> Any:
    return dict(value) if kind in ("zset", "stream") else sorted(value) if kind == "set" else value
