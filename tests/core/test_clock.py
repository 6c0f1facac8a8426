"""The host's clock jumps, while OWL runs or between two runs."""

import asyncio
import shutil
import subprocess
import sys
import time

import pytest

from owl_core import clock
from owl_core.bus import consumer
from owl_core.bus.consumer import Subscription
from owl_core.clock import CLOCK, DAY, HOUR, beijing_time, time_of
from owl_core.contracts.events import Alarm, DigestDue, Origin, Stream
from owl_core.contracts.records import stream_key, tombstone_key
from owl_core.runtime import Runtime
from owl_core.store import Transaction, trace
from owl_core.store.clock_sync import LATEST
from owl_ops.health.overview import overview
from tests.support.owl import ON_CALL, STUDENT, environment, running
from tests.support.redis_server import LocalRedis
from tests.support.waiting import eventually

CRISIS, HOTLINE = "我真的不想活了", "12356"
SLOW_CLOCK = """
#include <sys/time.h>
#include <time.h>
#include <unistd.h>
int gettimeofday(struct timeval *now, void *zone) {
    struct timespec real;
    clock_gettime(CLOCK_REALTIME, &real);
    now->tv_sec = real.tv_sec - (access("behind", F_OK) ? 0 : 3600);
    now->tv_usec = real.tv_nsec / 1000;
    return 0;
}
"""
"""Sets Redis's clock back once its folder holds that file. libfaketime hangs with Redis's allocator."""


@pytest.fixture
def jump(monkeypatch):
    def by(seconds):
        before = time.time
        monkeypatch.setattr(time, "time", lambda: before() + seconds)

    return by


def test_a_step_back_changes_the_calendar_and_nothing_else(jump):
    before = clock.now()
    shown = beijing_time(before)
    jump(-8 * HOUR)
    after = clock.now()
    assert 0 <= after - before < 1
    assert beijing_time(after).timestamp() == pytest.approx(time.time(), abs=1)
    assert beijing_time(before) == shown
    assert time_of(beijing_time(after + HOUR)) == pytest.approx(after + HOUR, abs=0.001)
    jump(DAY)
    assert clock.now() - after == pytest.approx(DAY, abs=1)


async def test_chat_goes_on_after_a_step_back_and_staff_are_told(start, jump):
    owl = await start(safety__on_call=[ON_CALL], memory__merge_seconds=0.5)
    await owl.tell("今天下雨了")
    jump(-HOUR)
    await owl.qq.wait_for("听到了：今天下雨了")
    await owl.ask("/忘记")
    jump(-HOUR)
    assert await owl.ask("还没带伞") == ["听到了：还没带伞"]
    traced = await trace.read(owl.store, await owl.person())
    assert [each.steps[1].outcome for each in traced] == ["command", "admitted"]
    await owl.qq.wait_for("往回跳了约 60 分钟", user=ON_CALL)
    assert (await overview(owl.assembly.settings, owl.store)).clock_jump_seconds == -HOUR


async def test_timers_keep_their_length_across_a_restart_and_fire_after_a_step_forward(
    redis_url, tmp_path, jump
):
    fired = []

    async def started():
        CLOCK.reset()
        runtime = Runtime(redis_url, tmp_path)

        async def note(event, _):
            fired.append(event.cause.id)

        runtime.bus.subscribe(Subscription(Stream.TO_SAFETY, "test", {DigestDue: note}))
        await runtime.start()
        return runtime

    runtime = await started()
    await eventually(lambda: runtime.store.read(LATEST))
    await runtime.stop()
    tx = Transaction(runtime.store, Origin())
    for name, seconds in (("soon", 2), ("tomorrow", DAY)):
        tx.schedule(name, clock.now() + seconds, DigestDue(cause=Origin(id=name)))
    await tx.commit()
    jump(-HOUR)
    runtime = await started()
    await eventually(lambda: fired == ["soon"])
    await runtime.stop()
    jump(DAY)  # The host was off. Its clock is still an hour short of the timer.
    runtime = await started()
    await eventually(lambda: fired == ["soon", "tomorrow"])
    await runtime.stop()


async def test_a_crisis_after_an_erasure_survives_a_restart_with_the_clock_behind(redis_url, model, jump):
    env = environment(redis_url, model, safety__on_call=[ON_CALL])
    async with running(env) as owl:
        await owl.ask("/忘记")
    jump(-HOUR)
    CLOCK.reset()
    async with running(env) as owl:
        await owl.qq.say(STUDENT, CRISIS, message_id=90_001)
        await owl.qq.wait_for(HOTLINE, user=STUDENT)
        await owl.qq.wait_for(str(STUDENT), user=ON_CALL)


async def test_an_erasure_that_is_dated_ahead_keeps_out_no_new_message(owl):
    """As an older release or a backup may have left it."""
    await owl.store.redis.set(tombstone_key(await owl.person()), time.time() + HOUR)
    await owl.qq.say(STUDENT, CRISIS)
    await owl.qq.wait_for(HOTLINE, user=STUDENT)


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="needs Linux and a C compiler")
async def test_a_dead_processes_entry_is_taken_over_after_redis_clock_steps_back(tmp_path, monkeypatch):
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-xc", "-o", "slow.so", "-"], input=SLOW_CLOCK.encode(), check=True
    )
    with monkeypatch.context() as patch:
        patch.setenv("LD_PRELOAD", str(tmp_path / "slow.so"))
        server = LocalRedis(tmp_path / "redis").start()
    monkeypatch.setattr(consumer, "ABANDONED_MS", 500)
    runtime, taken, key = Runtime(server.url, tmp_path), asyncio.Event(), stream_key(Stream.TO_SAFETY)

    async def take(*_):
        taken.set()

    async def is_behind():
        return (await runtime.store.redis.time())[0] < time.time() - 60

    try:
        await runtime.store.redis.xgroup_create(key, "test", id="0", mkstream=True)
        await runtime.store.publish(DigestDue(cause=Origin()))
        await runtime.store.redis.xreadgroup("test", "dead", {key: ">"})
        (server.folder / "behind").touch()
        await eventually(is_behind)
        runtime.bus.subscribe(Subscription(Stream.TO_SAFETY, "test", {DigestDue: take}))
        await runtime.start()
        await eventually(taken.is_set)
    finally:
        await runtime.stop(drain_seconds=0)
        server.kill()


@pytest.mark.parametrize(("minutes", "words"), [("1560", "约 26 小时"), ("43200", "约 30 天")])
async def test_a_long_step_is_told_in_hours_or_days(start, minutes, words):
    owl = await start(["gateway", "safety"], safety__on_call=[ON_CALL])
    await owl.store.publish(Alarm(cause=Origin(), name="clock_back", facts={"minutes": minutes}))
    assert await owl.qq.wait_for(words, user=ON_CALL)
