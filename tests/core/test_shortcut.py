"""A commit that brings back its own entries, for a consumer in the same process."""

import asyncio
import random

import pytest

from owl_core.contracts.events import Origin
from owl_core.runtime import Runtime
from owl_core.store import Transaction, shortcut
from tests.core.test_bus import KEY, alarm, handled, listen
from tests.support.waiting import eventually


async def start(runtime, before=None, **options):
    listen(runtime, before, **options)
    await runtime.start()
    await runtime.bus.ready.wait()


async def holders(store):
    return [each["consumer"] for each in await store.redis.xpending_range(KEY, "g", "-", "+", 100)]


async def test_an_entry_needs_no_read_and_stays_pending_until_its_commit(runtime, store):
    release = asyncio.Event()
    await start(runtime, lambda _: release.wait())
    await runtime.store.publish(alarm("own"))
    assert await holders(store) == [runtime.bus.instance]
    release.set()
    assert await handled(store, 1) == ["own"]
    assert await store.redis.xlen(KEY) == 0


async def test_it_takes_no_more_than_can_start(runtime, store):
    release, running = asyncio.Event(), []

    async def hold(event):
        running.append(event.name)
        await release.wait()

    await start(runtime, hold, concurrency=4)
    await asyncio.gather(*(runtime.store.publish(alarm(str(number))) for number in range(100)))
    await asyncio.sleep(0.3)
    assert running == ["0", "1", "2", "3"]
    assert len(await holders(store)) <= 8
    release.set()
    assert len(await handled(store, 100)) == 100


@pytest.mark.parametrize("seed", range(4))
async def test_order_holds_when_entries_come_both_ways(runtime, seed):
    """The reference is the stream's own order, which each commit also writes to a list."""
    chance, started = random.Random(seed), []

    async def note(event):
        started.append(event.name)
        await asyncio.sleep(chance.choice((0, 0, 0.001)))

    async def write(writer):
        for number in range(150):
            tx, event = Transaction(runtime.store, Origin()), alarm(f"{writer}-{number}")
            tx.command("RPUSH", "written", event.name)
            if chance.random() < 0.7:
                tx.publish(event)
            else:  # As a timer or another process would.
                tx.command("XADD", KEY, "*", "type", event.wire, "event", event.model_dump_json())
            await tx.commit()
            await asyncio.sleep(chance.choice((0, 0, 0.001, 0.003)))

    await start(runtime, note, concurrency=8)
    await asyncio.gather(*map(write, range(3)))
    await handled(runtime.store, 450)
    assert started == await runtime.store.redis.lrange("written", 0, -1)


async def test_what_an_abandoned_commit_took_is_not_left_to_time_out(runtime, store):
    await start(runtime)
    await runtime.store.publish(alarm("first"))
    await handled(store, 1)
    await store.redis.client_pause(300)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(runtime.store.publish(alarm("late")), 0.1)
    assert await asyncio.wait_for(handled(store, 2), 4) == ["first", "late"]


async def test_a_process_that_is_not_reading_leaves_its_entries_to_another(runtime, redis_url, tmp_path):
    active = [True]
    await start(runtime, active=lambda: active[0])
    active[0] = False
    await eventually(lambda: not runtime.store.shortcuts[KEY].open)
    await runtime.store.publish(alarm("theirs"))
    assert runtime.bus.instance not in await holders(runtime.store)
    other = Runtime(redis_url, tmp_path)
    await start(other)
    assert await asyncio.wait_for(handled(other.store, 1), 4) == ["theirs"]
    await other.stop()


async def test_a_commit_stands_when_the_group_is_gone(runtime, store):
    await start(runtime)
    await store.redis.xgroup_destroy(KEY, "g")
    await runtime.store.publish(alarm("kept"))
    assert await handled(store, 1) == ["kept"]


async def test_after_a_long_run_an_entry_is_left_to_the_blocking_read(runtime, store, monkeypatch):
    await start(runtime)
    await runtime.store.publish(alarm("own"))
    await handled(store, 1)
    own = runtime.store.shortcuts[KEY]
    monkeypatch.setattr(shortcut, "LONGEST_RUN_SECONDS", 0.2)
    await asyncio.sleep(0.3)
    assert own.ask(1) is None
    await runtime.store.publish(alarm("read"))
    await handled(store, 2)
    assert own.ask(1)
