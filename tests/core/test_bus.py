import asyncio
import contextlib
import time

import aiohttp
import pytest

from owl_core.bus import consumer
from owl_core.bus.consumer import Subscription
from owl_core.bus.dead_letters import list_dead_letters, remove
from owl_core.contracts.events import Alarm, Origin, Stream
from owl_core.contracts.records import stream_key
from owl_core.runtime import Runtime
from owl_core.settings import HttpSettings
from owl_core.store import Transaction
from tests.support.waiting import eventually

KEY = stream_key(Stream.TO_SAFETY)


def alarm(name, person=""):
    return Alarm(cause=Origin(person=person), name=name)


def listen(runtime, before=None, **options):
    """Subscribes a handler whose only effect, a list entry, is part of its commit."""

    async def handle(event, tx):
        if before:
            await before(event)
        tx.command("RPUSH", "handled", event.name)

    runtime.bus.subscribe(Subscription(Stream.TO_SAFETY, "g", {Alarm: handle}, **options))


async def handled(store, count):
    async def enough():
        names = await store.redis.lrange("handled", 0, -1)
        return names if len(names) >= count else None

    return await eventually(enough)


async def test_entries_from_before_the_first_start_are_handled_and_then_trimmed(runtime, store):
    await store.publish(alarm("early"))
    listen(runtime)
    await runtime.start()
    assert await handled(store, 1) == ["early"]
    assert await store.redis.xlen(KEY) == 0


async def test_one_persons_events_keep_their_order(runtime, store):
    listen(runtime, lambda event: asyncio.sleep(0.02 if event.name == "0" else 0))
    for number in range(40):
        await store.publish(alarm(str(number), "p"))
    await runtime.start()
    assert await handled(store, 40) == [str(number) for number in range(40)]


async def test_prefetch_is_bounded(runtime, store):
    release = asyncio.Event()
    listen(runtime, lambda _: release.wait(), concurrency=4)
    for number in range(100):
        await store.publish(alarm(str(number)))
    await runtime.start()
    await runtime.bus.ready.wait()
    await asyncio.sleep(0.3)
    assert 4 <= (await store.redis.xpending(KEY, "g"))["pending"] <= 8
    release.set()
    assert len(await handled(store, 100)) == 100


async def test_an_abandoned_entry_is_reclaimed_and_its_twin_does_nothing(runtime, store):
    await store.redis.xgroup_create(KEY, "g", "0", mkstream=True)
    await store.publish(alarm("abandoned"))
    [[_, [(entry, _)]]] = await store.redis.xreadgroup("g", "dead", {KEY: ">"})
    await store.redis.xclaim(KEY, "g", "dead", 0, [entry], idle=consumer.ABANDONED_MS)
    listen(runtime)
    await runtime.start()
    await handled(store, 1)

    twin = Transaction(store, Origin(), (KEY, "g", entry))
    twin.command("RPUSH", "handled", "twice")
    assert await twin.commit() == "twin"
    assert await handled(store, 1) == ["abandoned"]


async def test_a_slow_handler_keeps_its_claim(runtime, store, redis_url, tmp_path, monkeypatch):
    monkeypatch.setattr(consumer, "ABANDONED_MS", 1000)
    monkeypatch.setattr("owl_core.bus.reader.TICK_SECONDS", 0.03)
    runs = []

    async def slow(event):
        runs.append(event.name)
        await asyncio.sleep(2.5)

    other = Runtime(redis_url, tmp_path)
    for process in (runtime, other):
        listen(process, slow)
        await process.start()
    await store.publish(alarm("slow"))
    await handled(store, 1)
    await other.stop()
    assert runs == ["slow"]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({b"\xff": b"\xfe"}, "unknown event"),
        ({"type": "Nonsense", "event": "{}"}, "unknown event"),
        ({"type": "Alarm", "event": "{"}, "malformed event"),
        ({"type": "Alarm", "event": '{"v": 2, "cause": {}, "name": "x"}'}, "malformed event"),
    ],
)
async def test_a_poison_entry_is_set_aside_and_the_next_is_served(runtime, store, fields, reason):
    await store.redis.xadd(KEY, fields)
    await store.publish(alarm("good"))
    listen(runtime)
    await runtime.start()
    assert await handled(store, 1) == ["good"]
    assert [letter.reason for letter in await eventually(lambda: list_dead_letters(store))] == [reason]


async def test_a_failing_handler_is_tried_three_times_and_can_be_replayed(runtime, store):
    attempts = []

    async def fail_at_first(event):
        attempts.append(event.name)
        if len(attempts) <= 3:
            raise ValueError("a student's words")

    listen(runtime, fail_at_first)
    await runtime.start()
    await store.publish(alarm("fragile"))
    [letter] = await eventually(lambda: list_dead_letters(store))
    assert (letter.reason, len(attempts)) == ("ValueError", 3)
    await remove(store, letter, replay=True)
    assert await handled(store, 1) == ["fragile"]
    assert await list_dead_letters(store) == []


async def test_an_entry_that_keeps_killing_its_process_is_set_aside(runtime, store):
    await store.redis.xgroup_create(KEY, "g", "0", mkstream=True)
    await store.publish(alarm("fatal"))
    [[_, [(entry, _)]]] = await store.redis.xreadgroup("g", "dead", {KEY: ">"})
    await store.redis.xclaim(KEY, "g", "dead", 0, [entry], idle=60_000, retrycount=consumer.MAX_DELIVERIES)
    listen(runtime)
    await runtime.start()
    assert (await eventually(lambda: list_dead_letters(store)))[0].reason == "delivered too often"


async def test_stopping_finishes_running_handlers(store, redis_url, tmp_path):
    started = asyncio.Event()

    async def slow(_):
        started.set()
        await asyncio.sleep(0.5)

    runtime = Runtime(redis_url, tmp_path)
    listen(runtime, slow)
    await runtime.start()
    await store.publish(alarm("running"))
    await started.wait()
    await runtime.stop()
    assert await store.redis.lrange("handled", 0, -1) == ["running"]


async def test_stopping_ends_a_handler_that_swallows_a_cancellation(store, redis_url, tmp_path):
    started = asyncio.Event()

    async def stubborn(_):
        started.set()
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.sleep(60)
        await asyncio.sleep(60)

    runtime = Runtime(redis_url, tmp_path)
    listen(runtime, stubborn)
    await runtime.start()
    await store.publish(alarm("stuck"))
    await started.wait()
    await asyncio.wait([stopping := asyncio.create_task(runtime.stop(drain_seconds=0))], timeout=20)
    assert stopping.done()
    assert await store.redis.xlen(KEY) == 1


async def test_a_timer_fires_once_and_a_cancelled_one_never(runtime, store):
    tx = Transaction(store, Origin())
    tx.schedule("cancelled", time.time(), alarm("cancelled"))
    tx.cancel("cancelled")
    tx.schedule("kept", time.time() + 0.2, alarm("kept"))
    tx.schedule("hastened", time.time() + 999, alarm("hastened"))
    tx.hasten("hastened")
    await tx.commit()
    listen(runtime)
    await runtime.start()
    assert await handled(store, 2) == ["hastened", "kept"]
    assert await store.redis.keys("owl:timers*") == []


@pytest.mark.parametrize("data", ["kept", "lost"])
async def test_health_fails_while_redis_is_down_and_reading_resumes(own_redis, tmp_path, data):
    runtime = Runtime(own_redis.url, tmp_path)
    listen(runtime)
    port = await runtime.start(HttpSettings(port=0))
    async with aiohttp.ClientSession() as http:

        async def health_is(status):
            async with http.get(f"http://127.0.0.1:{port}/healthz") as response:
                return response.status == status

        await eventually(lambda: health_is(200))
        own_redis.kill()
        await eventually(lambda: health_is(503))
        if data == "lost":
            own_redis.options = ()
        own_redis.start()
        await runtime.store.publish(alarm("after"))
        assert await handled(runtime.store, 1) == ["after"]
        await eventually(lambda: health_is(200))
    await runtime.stop()


async def test_a_subscriber_whose_group_is_deleted_is_unhealthy_until_revived(runtime, store):
    listen(runtime)
    await runtime.start()
    await runtime.bus.ready.wait()
    await asyncio.sleep(0.1)
    await store.redis.xgroup_destroy(KEY, "g")
    await eventually(lambda: runtime.faults() == ["bus"])
    await store.publish(alarm("after"))
    assert await handled(store, 1) == ["after"]
    await eventually(lambda: runtime.faults() == [])


async def test_a_process_that_starts_on_a_full_redis_drains_it(own_redis, tmp_path):
    runtime = Runtime(own_redis.url, tmp_path)
    await runtime.store.redis.xgroup_create(KEY, "g", "0", mkstream=True)
    await runtime.store.publish(alarm("waiting"))
    await runtime.store.redis.config_set("maxmemory", 1)
    listen(runtime)
    await runtime.start()
    assert await handled(runtime.store, 1) == ["waiting"]
    await eventually(lambda: not runtime.faults())  # The entry may be handled before the first round ends.
    await runtime.stop()


async def test_a_pressing_entry_takes_the_next_slot_behind_its_persons_earlier_one(runtime, store):
    started, permits = [], asyncio.Semaphore(0)

    async def hold(event):
        started.append(event.name)
        await permits.acquire()

    async def pressing(events):
        return {event.cause.person for event in events if event.name == "crisis"}

    for number in range(150):
        await store.publish(alarm(str(number), "p" if number == 7 else str(number)))
    await store.publish(alarm("crisis", "p"))
    listen(runtime, hold, concurrency=4, pressing=pressing)
    await runtime.start()
    await runtime.bus.ready.wait()

    async def claimed():
        return (await store.redis.xpending(KEY, "g"))["pending"] == 9

    await eventually(claimed)
    await asyncio.sleep(0.1)
    for _ in range(151):
        permits.release()
    await handled(store, 151)
    assert started[4] == "7"
    assert started.index("crisis") < 20


async def test_nothing_starts_once_the_time_to_drain_is_over(runtime, store):
    started = []

    async def slow(event):
        started.append(event.name)
        await asyncio.sleep(60)

    await store.redis.xgroup_create(KEY, "g", "0", mkstream=True)
    for number in range(6):
        await store.publish(alarm(str(number)))
    [[_, entries]] = await store.redis.xreadgroup("g", "dead", {KEY: ">"})
    await store.redis.xclaim(KEY, "g", "dead", 0, list(dict(entries)), idle=consumer.ABANDONED_MS)
    listen(runtime, slow, concurrency=2)
    await runtime.start()
    await eventually(lambda: len(started) == 2)
    await runtime.bus.drain(0)
    assert started == ["0", "1"]
