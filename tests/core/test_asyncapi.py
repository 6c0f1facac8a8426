"""The table of streams in docs/bus.md says what the AsyncAPI description does."""

import json
import re
from pathlib import Path

import aiohttp

from tests.support.owl import environment, running

MANUAL = Path(__file__).parents[2] / "docs/bus.md"


async def description(owl):
    async with aiohttp.ClientSession() as http, http.get(f"{owl.http}/asyncapi.json") as response:
        return await response.json()


def events_of(channel, document):
    (reference,) = channel["messages"].values()
    message = document["components"]["messages"][reference["$ref"].rpartition("/")[2]]
    payload = document["components"]["schemas"][message["payload"]["$ref"].rpartition("/")[2]]
    return set(re.findall(r'schemas/(\w+)Entry"', json.dumps(payload)))


async def test_the_manual_lists_every_stream_with_its_group_and_its_events(owl):
    document = await description(owl)
    described = {
        channel["address"]: (channel["bindings"]["redis"]["groupName"], events_of(channel, document))
        for channel in document["channels"].values()
    }
    rows = re.findall(r"(?m)^\| `(.+?)` \| `(.+?)` \| (.+?) \|", MANUAL.read_text("utf-8"))
    assert described == {
        f"owl:stream:{stream.replace('CHANNEL', 'qq')}": (group, set(re.findall(r"\w+", events)))
        for stream, group, events in rows
    }
    assert "priority" in document["components"]["schemas"]["Outbound"]["properties"]


async def test_the_description_does_not_say_where_redis_is(redis_url, model):
    async with running(environment(redis_url, model), ["memory"]) as owl:
        servers = (await description(owl))["servers"]
    assert [server["host"] for server in servers.values()] == ["redis"]
