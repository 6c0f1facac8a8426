"""A commit that Redis carried out, and whose reply never came."""

import asyncio
from urllib.parse import urlsplit

import pytest

from owl_core.clock import HOUR
from owl_core.contracts.events import Origin
from owl_core.contracts.records import Key, Record
from owl_core.store import Store


class Tally(Record):
    count: int = 0


TALLY = Key("owl:test:tally", Tally, HOUR)


@pytest.fixture
async def lossy(redis_url):
    """A store behind a proxy that hangs up instead of passing on the next `losses[0]` replies to commits."""
    losses, target = [0], urlsplit(redis_url)

    async def pump(source, sink):
        while data := await source.read(65536):
            if b"done" in data and losses[0]:
                losses[0] -= 1
                break
            sink.write(data)
        sink.close()

    async def serve(reader, writer):
        far_reader, far_writer = await asyncio.open_connection(target.hostname, target.port)
        await asyncio.gather(pump(reader, far_writer), pump(far_reader, writer), return_exceptions=True)

    server = await asyncio.start_server(serve, "127.0.0.1", 0)
    async with Store(f"redis://127.0.0.1:{server.sockets[0].getsockname()[1]}") as store:
        yield store, losses
    server.close()


@pytest.mark.parametrize("lost", [1, 3])
@pytest.mark.parametrize("reads", [False, True])
async def test_its_writes_and_effects_apply_once(lossy, reads, lost):
    (store, losses), effects = lossy, []

    async def work(tx):
        if reads:
            tx.put(TALLY, Tally(count=(await tx.load(TALLY) or Tally()).count + 1))
        tx.command("RPUSH", "owl:test:list", "item")
        tx.after(lambda: effects.append("done"))

    losses[0] = lost
    await store.transact(Origin(), work, patient=True)
    assert losses == [0]
    assert await store.redis.llen("owl:test:list") == 1
    assert effects == ["done"]
    assert await store.read(TALLY) == (Tally(count=1) if reads else None)
