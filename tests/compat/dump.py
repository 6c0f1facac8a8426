"""Redis as readable JSON, and back again with every time in it moved up to the present."""

import json
import re
import time

_EPOCH = re.compile(r"(?<![\w.])[12]\d{9}(?=\.\d|\b)")
_NEAR_SECONDS = 3 * 365 * 86400
_LONG_IDLE_MS = 60_000


async def take(redis):
    taken, keys = time.time(), {}
    for name in sorted(await redis.keys()):
        kind, ttl = await redis.type(name), await redis.pttl(name)
        keys[name] = {"type": kind, "ttl_ms": max(ttl, 0), **await _read(redis, name, kind)}
    return {"taken": taken, "keys": keys}


async def _read(redis, name, kind):
    match kind:
        case "string":
            return {"value": await redis.get(name)}
        case "hash":
            return {"value": await redis.hgetall(name)}
        case "list":
            return {"value": await redis.lrange(name, 0, -1)}
        case "zset":
            return {"value": dict(await redis.zrange(name, 0, -1, withscores=True))}
    groups = {}
    for group in await redis.xinfo_groups(name):
        pending = await redis.xpending_range(name, group["name"], "-", "+", 1000)
        groups[group["name"]] = {
            "read_to": group["last-delivered-id"],
            "pending": {each["message_id"]: each["consumer"] for each in pending},
        }
    return {"value": dict(await redis.xrange(name)), "groups": groups}


async def load(redis, dump, age=0):
    """As if the process that wrote it had been killed `age` seconds ago."""
    shift = round(time.time() - age - dump["taken"])

    def moved(found):
        seconds = int(found[0])
        return str(seconds + shift * (abs(seconds - dump["taken"]) < _NEAR_SECONDS))

    for name, key in json.loads(_EPOCH.sub(moved, json.dumps(dump["keys"], ensure_ascii=False))).items():
        match key["type"]:
            case "string":
                await redis.set(name, key["value"])
            case "hash":
                await redis.hset(name, mapping=key["value"])
            case "list":
                await redis.rpush(name, *key["value"])
            case "zset":
                await redis.zadd(name, key["value"])
            case "stream":
                await _load_stream(redis, name, key, shift)
        if key["ttl_ms"]:
            await redis.pexpire(name, key["ttl_ms"] - age * 1000)


async def _load_stream(redis, name, stream, shift):
    def moved(entry):
        milliseconds, number = map(int, entry.split("-"))
        return f"{milliseconds and milliseconds + shift * 1000}-{number}"

    for entry, fields in stream["value"].items():
        await redis.xadd(name, fields, moved(entry))
    for group, state in stream["groups"].items():
        await redis.xgroup_create(name, group, moved(state["read_to"]), mkstream=True)
        for entry, consumer in state["pending"].items():
            await redis.xclaim(name, group, consumer, 0, [moved(entry)], idle=_LONG_IDLE_MS, force=True)
