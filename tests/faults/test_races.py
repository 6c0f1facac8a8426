"""Orders of events that a crash or a dropped socket can bring about, through the whole pipeline."""

import asyncio

import pytest

from owl_core.bus import consumer
from owl_core.contracts.events import Stream
from owl_core.contracts.records import stream_key
from owl_core.runtime import Runtime
from owl_gateway.storage import HEARD
from owl_ops.assembly import Assembly
from owl_ops.config.settings import settings_from
from owl_safety.handlers import Handlers
from tests.faults.cluster import CRISIS, HOTLINE, PATIENCE, STALE, stored_bytes
from tests.support import lanes
from tests.support.owl import OTHER, STUDENT
from tests.support.waiting import eventually

pytestmark = [pytest.mark.faults, lanes.WAITING]

FORGOTTEN = "都删掉了"
INBOUND = stream_key(Stream.INBOUND)
BESIDES_SAFETY = ("gateway", "memory", "llm")


async def waiting(owl, count):
    async def arrived():
        return await owl.store.redis.xlen(INBOUND) == count

    await eventually(arrived)


async def test_catch_up_answers_what_was_missed_and_nothing_from_before_an_erasure(
    start, own_redis, model, tmp_path
):
    owl = await start(redis_url=own_redis.url)
    await owl.ask("今天学了 zqfirst")
    await owl.qq.unplug()
    for words in ("今天学了 zqmissed", "/忘记", "今天学了 zqafter"):
        await owl.qq.say(STUDENT, words)
    await owl.qq.say(OTHER, CRISIS)
    await owl.qq.plug()
    await owl.qq.wait_for(HOTLINE, OTHER)
    await owl.qq.wait_for(FORGOTTEN, STUDENT)
    await owl.qq.wait_for("zqafter", STUDENT)
    await owl.idle()

    await owl.qq.unplug()
    await owl.qq.say(STUDENT, "今天学了 zqlast")
    await owl.qq.plug()
    await owl.qq.wait_for("zqlast", STUDENT)
    assert sum("zqafter" in text for text in owl.qq.texts(STUDENT)) == 1
    for gone in ("zqfirst", "zqmissed"):
        assert gone not in str(model.calls()[-1])
        await eventually(lambda gone=gone: gone.encode() not in stored_bytes(tmp_path), 60)


async def test_a_message_caught_up_after_its_erasure_was_asked_for_is_erased_too(start, model):
    owl = await start(BESIDES_SAFETY)
    await eventually(lambda: owl.store.read(HEARD))
    owl.qq.message(STUDENT, "今天学了 zqmissed")
    await owl.qq.say(STUDENT, "/忘记")
    await waiting(owl, 1)
    await owl.qq.drop()
    await waiting(owl, 2)
    await start(["safety"])
    await owl.qq.wait_for(FORGOTTEN, STUDENT)
    await owl.idle()
    assert await owl.ask("今天学了导数")
    assert "zqmissed" not in str(model.calls()[-1])


async def test_a_crisis_missed_just_after_an_erasure_is_still_caught_up(owl):
    await eventually(lambda: owl.store.read(HEARD))
    forget = await owl.qq.say(STUDENT, "/忘记")
    await owl.qq.wait_for(FORGOTTEN, STUDENT)
    await owl.qq.unplug()
    await owl.qq.say(STUDENT, CRISIS, time=forget["time"])  # QQ's clock counts whole seconds.
    await owl.qq.plug()
    await owl.qq.wait_for(HOTLINE, STUDENT)


async def test_an_erasure_does_not_take_a_crisis_that_a_dead_process_left_unscreened(start, monkeypatch):
    monkeypatch.setattr(consumer, "ABANDONED_MS", 4000)
    safety = await start(["safety"])
    await safety.assembly.runtime.bus.drain(0)
    owl = await start(BESIDES_SAFETY)
    await owl.qq.say(STUDENT, CRISIS)
    await waiting(owl, 1)
    await owl.store.redis.xreadgroup("safety", "killed", {INBOUND: ">"})
    await owl.qq.say(STUDENT, "/忘记")
    await start(["safety"])
    await owl.qq.wait_for(FORGOTTEN, STUDENT)
    await owl.qq.wait_for(HOTLINE, STUDENT)


async def test_a_crisis_passes_a_backlog_and_brings_its_own_earlier_message(start, monkeypatch):
    screened, screen = [], Handlers.screen

    async def slowly(handlers, event, tx):
        await asyncio.sleep(0.5)
        tx.after(lambda: screened.append(event))
        await screen(handlers, event, tx)

    monkeypatch.setattr(Handlers, "screen", slowly)
    owl = await start(["gateway"])
    for user in range(400_000, 400_250):
        await owl.qq.say(STUDENT if user == 400_150 else user, "这道题怎么做")
    await owl.qq.say(STUDENT, CRISIS)
    await waiting(owl, 251)
    await start(["safety"])
    await eventually(lambda: len(screened) == 251, PATIENCE)
    await waiting(owl, 0)
    person = await owl.person()
    own = [(place, event) for place, event in enumerate(screened) if event.cause.person == person]
    assert [event.position.seq for _, event in own] == [1, 2]
    assert own[1][0] < 150


async def test_a_hotline_outlasts_any_number_of_restarts_while_qq_is_away(start, monkeypatch):
    monkeypatch.setattr(consumer, "MAX_DELIVERIES", 3)
    owl = await start(["gateway"])
    await owl.qq.say(STUDENT, CRISIS)
    await waiting(owl, 1)
    await owl.qq.unplug()
    # The hotline must be queued at once, while the gateway's last read is still waiting.
    watcher = await start(["safety"], safety__second_opinion=False)
    urgent = stream_key("urgent:qq")

    async def held():
        return (await watcher.store.redis.xpending(urgent, "gateway-urgent"))["pending"]

    await eventually(held)
    await owl.assembly.runtime.stop()
    for _ in range(4):
        again = await _gateway_without_qq(owl.env)
        await again.stop()
    await (await start(["gateway"])).qq.wait_for(HOTLINE, STUDENT)


async def _gateway_without_qq(env):
    settings = settings_from({"the test": env})
    runtime = Runtime(env["OWL_REDIS_URL"], settings.data_dir)
    await Assembly(runtime, settings).install(["gateway"])
    await runtime.start()
    await runtime.bus.ready.wait()
    return runtime


async def test_a_reply_that_went_stale_waiting_for_qq_becomes_an_apology(owl, model, monkeypatch):
    released = asyncio.Event()

    async def slowly(_):
        await released.wait()
        return "这是那条迟到的回答。"

    model.chat = slowly
    await owl.qq.say(STUDENT, "这道题怎么做")
    await owl.qq.say(OTHER, CRISIS)
    await eventually(lambda: len(model.calls()) == 2)
    await owl.qq.unplug()
    monkeypatch.setattr("owl_gateway.pipeline.delivery.STALE_SECONDS", 0)
    released.set()
    await owl.qq.plug()
    await owl.qq.wait_for(STALE[0], STUDENT)
    await owl.qq.wait_for("迟到的回答", OTHER)  # Late or not, an answer to a crisis is worth having.
    await owl.ask("在学校吃饭")
    assert "迟到的回答" not in str(model.calls()[-1]), "history holds only what was sent"
