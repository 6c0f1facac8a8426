"""Planting markers, and looking for them without the product's own search."""

import contextlib
import secrets

import redis

from owl_core.contracts.records import stream_key
from owl_ops.privacy.rights import identify
from owl_ops.privacy.search import search
from tests.support.waiting import eventually

PERSON, NEIGHBOUR = 731000001, 7310000012


def marker():
    """Letters only, because a run of digits would be refused as a fact."""
    return "".join(secrets.choice("ghjkqvwxyz") for _ in range(12))


def uncompressed(url):
    with redis.Redis.from_url(url) as client:
        client.config_set("rdbcompression", "no")


def traces(url, folder, *words):
    """The keys and files that hold any of the words. Redis must be `uncompressed`."""
    with redis.Redis.from_url(url) as client:
        places = {name.decode(): name + (client.dump(name) or b"") for name in client.scan_iter()}
    for path in folder.rglob("*"):
        with contextlib.suppress(FileNotFoundError):
            places[path.name] = path.read_bytes() if path.is_file() else b""
    return sorted(place for place, data in places.items() if any(word.encode() in data for word in words))


async def scrubbed(store):
    async def nothing_pending():
        return not await store.redis.xlen(stream_key("erasures"))

    await eventually(nothing_pending, timeout=60)


async def verify(store, folder, *texts, account=PERSON):
    return await search(folder, store, *await identify(store, str(account)), texts)
