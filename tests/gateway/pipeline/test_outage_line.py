import asyncio
import signal
import time

import pytest

from owl_core.contracts.events import MessageKind
from owl_core.contracts.payloads import unscreened_key
from owl_core.store import redis_memory
from owl_gateway.pipeline import intake, outage, refused
from owl_gateway.pipeline.deadline import within
from owl_gateway.text import lines
from tests.support.napcat import failed
from tests.support.waiting import eventually

LINE = lines("outage")
UNSCREENED = unscreened_key("qq")


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    monkeypatch.setattr(outage, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(outage, "REDIS_DOWN_SECONDS", 0.05)


async def swept(rig):
    async def empty():
        return not await rig.store.redis.zcard(UNSCREENED)

    await eventually(empty)


def test_the_line_names_every_number():
    assert [number for number in ("12356", "12355", "110", "120") if number not in LINE] == []


async def test_with_redis_down_each_chat_is_told_once_and_in_private_first(fragile, own_redis, monkeypatch):
    monkeypatch.setattr(intake, "ACCEPT_SECONDS", 0.1)
    qq = await fragile.connect()
    turned_down = fragile.counter("messages", type="refused")
    qq.script("send_private_msg", always=lambda params: failed() if params["user_id"] == 333 else None)
    own_redis.kill()
    for user, group in ((111, None), (111, None), (111, None), (222, 555), (333, 555)):
        await qq.say(user, "在吗", group)
    await eventually(lambda: turned_down() == 5 and len(qq.sent) >= 3)
    assert sorted((sent.user, sent.group, sent.text) for sent in qq.sent) == [
        (111, None, LINE),
        (222, None, LINE),
        (333, 555, LINE),
    ]
    monkeypatch.setattr(intake, "ACCEPT_SECONDS", 20)
    own_redis.start()
    await qq.say(111, "好了吗")
    heard = [(said.account, said.fragment.text) for said in await fragile.said(6)]
    assert [text for account, text in heard if account == "111"] == ["在吗"] * 3 + ["好了吗"]
    assert len(heard) == 6


async def test_what_is_kept_for_redis_is_bounded_and_catch_up_finds_the_rest(fragile, own_redis, monkeypatch):
    monkeypatch.setattr(intake, "ACCEPT_SECONDS", 0.1)
    monkeypatch.setattr(refused, "MAX_MESSAGES", 1)
    qq = await fragile.connect()
    handed_in = fragile.counter("messages", type="handed_in")
    own_redis.kill()
    for user in (111, 222):
        await qq.say(user, f"我是 {user}")
        await qq.wait_for(LINE, user=user)
    own_redis.start()
    assert await fragile.texts(2) == ["我是 111", "我是 222"]
    assert handed_in() == 1


async def test_a_redis_that_hangs_earns_the_line_for_a_whole_crowd(fragile, own_redis, monkeypatch):
    monkeypatch.setattr(intake, "ACCEPT_SECONDS", 0.3)
    qq = await fragile.connect()
    own_redis.process.send_signal(signal.SIGSTOP)
    for user in range(1, 101):
        await qq.say(user, "在吗")
    try:
        await eventually(lambda: len(qq.sent) == 100, timeout=4.5)
    finally:
        own_redis.process.send_signal(signal.SIGCONT)


async def test_a_redis_past_its_reserve_refuses_new_messages_but_finishes_old_ones(fragile, monkeypatch):
    monkeypatch.setattr(redis_memory, "LEAST_RESERVE_BYTES", 0)
    monkeypatch.setattr(redis_memory, "REFRESH_SECONDS", 0)
    qq = await fragile.connect()
    cause = await fragile.cause_of(qq, 111)
    monkeypatch.setattr(intake, "ACCEPT_SECONDS", 0.1)
    await fragile.store.redis.config_set("maxmemory", 1)
    await qq.say(222, "在吗")
    await qq.wait_for(LINE, user=222)
    assert len(await fragile.events()) == 1
    await fragile.settled(await fragile.post(cause, 111, "我在"))
    assert qq.texts(user=111) == ["我在"]


async def test_only_a_message_that_safety_has_not_screened_earns_the_line(rig, qq, monkeypatch):
    screened = await rig.cause_of(qq, 111)
    await rig.store.redis.zrem(UNSCREENED, screened.id)
    await rig.erase(await rig.cause_of(qq, 333))
    for _ in range(2):
        await rig.cause_of(qq, 222)
    monkeypatch.setattr(outage, "UNSCREENED_SECONDS", 0)
    await swept(rig)
    assert [(sent.user, sent.text) for sent in qq.sent] == [(222, LINE)]


async def test_the_unscreened_watch_survives_a_restart_and_waits_for_qq(rig, qq, monkeypatch):
    await rig.cause_of(qq, 111)
    await qq.unplug()
    await rig.stop()
    monkeypatch.setattr(outage, "UNSCREENED_SECONDS", 0)
    await rig.start()
    await qq.plug()
    await swept(rig)
    assert qq.texts(user=111) == [LINE]


async def test_losing_redis_tells_those_still_waiting_and_lets_a_held_hotline_go(fragile, own_redis):
    qq = await fragile.connect()
    answered, _, in_danger = [await fragile.cause_of(qq, user) for user in (111, 222, 333)]
    await fragile.settled(await fragile.post(answered, 111, "我在", answers=(answered.id,)))
    hotline = await fragile.post(in_danger, 333, "热线在这里", MessageKind.HOTLINE, due=time.time() + 1)
    await fragile.taken(hotline)
    await asyncio.sleep(0.2)  # Nothing outside the handler shows that it has read its letter.
    own_redis.kill()
    await qq.wait_for(LINE, user=222)
    await qq.wait_for("热线在这里", user=333)
    assert qq.texts(user=111) == ["我在"]


async def test_a_stall_of_the_process_is_not_taken_for_an_outage(store):
    async def after_a_stall():
        time.sleep(0.55)
        return await store.redis.ping()

    assert await within(0.5, after_a_stall)
