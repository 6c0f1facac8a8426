import asyncio

import pytest

from owl_core.errors import StartupError
from owl_core.runtime import Runtime, listener
from owl_core.settings import HttpSettings


async def ask(port):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(b"GET /metrics HTTP/1.1\r\nHost: owl\r\n\r\n")
    return reader, writer


async def test_past_the_limit_a_connection_waits_unread_until_there_is_room(runtime, monkeypatch):
    monkeypatch.setattr(listener, "MAX_CONNECTIONS", 2)
    port = await runtime.start(HttpSettings(port=0))
    silent = [(await asyncio.open_connection("127.0.0.1", port))[1] for _ in range(2)]
    reader, writer = await ask(port)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(reader.readline(), 0.5)
    silent[0].close()
    answer = await asyncio.wait_for(reader.read(), 10)
    assert answer.startswith(b"HTTP/1.1 200"), "it was served, and then closed to make room"
    silent[1].close()
    writer.close()


async def test_a_port_that_is_taken_is_named(runtime, redis_url, tmp_path):
    port = await runtime.start(HttpSettings(port=0))
    second = Runtime(redis_url, tmp_path)
    with pytest.raises(StartupError, match=f"{port}.*already in use.*OWL_HTTP__PORT"):
        await second.start(HttpSettings(port=port))
    await second.stop(drain_seconds=0)
