import asyncio
import contextlib

import aiohttp
import pytest
from aiohttp import web

from owl_core.errors import StartupError
from owl_core.runtime import Runtime, connections
from owl_core.settings import HttpSettings
from tests.support import floods


async def until_closed(reader):
    with contextlib.suppress(ConnectionResetError):
        assert await reader.read() == b""


async def ask(port):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(b"GET /metrics HTTP/1.1\r\nHost: owl\r\n\r\n")
    return reader, writer


@pytest.fixture
async def port(runtime):
    async def count(request):
        return web.Response(text=str(len(await request.read())))

    runtime.web.router.add_post("/api/chat", count)
    return await runtime.start(HttpSettings(port=0))


@pytest.mark.parametrize("limit", ["MAX_CONNECTIONS", "MAX_UNFINISHED"])
async def test_past_the_limit_the_longest_silent_makes_room(port, monkeypatch, limit):
    monkeypatch.setattr(connections, limit, 2)
    async with floods.flood(port, floods.silence, 2) as (first, second), asyncio.timeout(10):
        reader, writer = await ask(port)
        assert (await reader.readline()).startswith(b"HTTP/1.1 200")
        await until_closed(first)
        assert not second.at_eof()
        writer.close()


async def test_long_requests_are_read_in_turn_and_one_that_stalls_loses_its_turn(port, monkeypatch):
    monkeypatch.setattr(connections, "LONG_AT_ONCE", 1)
    async with floods.flood(port, floods.unfinished_message, 1) as (stalled,), asyncio.timeout(10):
        await asyncio.sleep(0.1)
        async with floods.flood(port, floods.long_message, 3) as waiting:
            answers = asyncio.gather(*(each.read() for each in waiting))
            reader, writer = await ask(port)
            assert (await reader.readline()).startswith(b"HTTP/1.1 200")
            assert not answers.done()
            size = len(floods.long_message(0).partition(b"\r\n\r\n")[2])
            assert all(answer.endswith(b"%d" % size) for answer in await answers)
            await until_closed(stalled)
            writer.close()


async def test_one_connection_serves_many_long_requests(port):
    async with aiohttp.ClientSession() as http:
        for size in (50_000, 10, 20_000, 70_000, 30_000):
            async with http.post(f"http://127.0.0.1:{port}/api/chat", data=b"x" * size) as answer:
                assert await answer.text() == str(size) if size < 65_536 else answer.status == 413


async def test_a_port_that_is_taken_is_named(runtime, redis_url, tmp_path):
    port = await runtime.start(HttpSettings(port=0))
    second = Runtime(redis_url, tmp_path)
    with pytest.raises(StartupError, match=f"{port}.*already in use.*OWL_HTTP__PORT"):
        await second.start(HttpSettings(port=port))
    await second.stop(drain_seconds=0)
