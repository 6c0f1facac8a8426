import asyncio
import time

import pytest

from owl_core.contracts.events import Origin
from owl_core.store import Transaction
from owl_gateway.channels.onebot import catch_up
from owl_gateway.storage import HEARD, Heard
from tests.support.napcat import BOT, NapCat, failed, ok
from tests.support.waiting import eventually


@pytest.fixture(autouse=True)
def patient_head_start(monkeypatch):
    monkeypatch.setattr(catch_up, "HEAD_START_SECONDS", 20)
    monkeypatch.setattr(catch_up, "RETRY_SECONDS", (0.05, 0.05))


def ago(seconds):
    return int(time.time() - seconds)


async def last_heard(rig, seconds_ago):
    tx = Transaction(rig.store, Origin())
    tx.put(HEARD, Heard(first=1, last=ago(seconds_ago)))
    await tx.commit()


async def come_back(rig, qq):
    """Returns once the catch-up is over."""
    before = await rig.store.read(HEARD)

    async def noted():
        return await rig.store.read(HEARD) != before

    await qq.plug()
    await eventually(noted)


async def test_missed_private_messages_come_once_in_order_and_before_live_ones(rig, qq):
    caught_up = rig.counter("messages", type="caught_up")
    await qq.say(111, "断线前")
    await rig.events(at_least=1)
    await qq.unplug()
    await qq.say(111, "一")
    await qq.recall(await qq.say(111, "撤回了"))
    qq.message(BOT, "她自己说的", target_id=111)
    await qq.say(111, "群里的", 555)
    await qq.say(111, "二")
    qq.script("get_recent_contact", lambda _: asyncio.sleep(0.1))
    await qq.plug()
    await qq.say(111, "三")
    assert await rig.texts(4) == ["断线前", "一", "二", "三"]
    times = [event.cause.at for event in await rig.events()]
    assert times == sorted(set(times))
    await qq.unplug()
    await come_back(rig, qq)
    assert (len(await rig.events()), caught_up()) == (4, 2)


async def test_messages_sent_while_the_gateway_was_down_are_caught_up(rig, qq):
    await qq.unplug()
    await rig.stop()
    await qq.say(111, "有人吗")
    await rig.start()
    await qq.plug()
    assert await rig.texts(1) == ["有人吗"]


async def test_messages_sent_during_a_logout_are_caught_up(rig, qq):
    await qq.offline()
    qq.message(111, "有人吗")
    await qq.online()
    assert await rig.texts(1) == ["有人吗"]


async def test_history_from_before_the_first_connection_is_never_answered(rig):
    await rig.start()
    qq = NapCat(rig.url, rig.token)
    qq.message(111, "装机之前的", time=ago(60))
    async with qq:
        await eventually(lambda: rig.store.read(HEARD))
        await qq.unplug()
        await qq.say(111, "新的")
        await come_back(rig, qq)
    assert await rig.texts(1) == ["新的"]


async def test_nothing_comes_back_from_before_an_erasure(rig, qq):
    cause = await rig.cause_of(qq, 111)
    await qq.unplug()
    await last_heard(rig, 600)
    await qq.say(111, "之前", time=ago(200))
    await rig.erase(cause.model_copy(update={"at": ago(100)}))
    await qq.say(111, "同一秒", time=ago(101))
    await qq.say(111, "之后")
    await come_back(rig, qq)
    assert await rig.texts(2) == ["在吗", "之后"]


async def test_slow_history_does_not_hold_a_live_message_or_outlive_its_erasure(rig, qq, monkeypatch):
    monkeypatch.setattr(catch_up, "HEAD_START_SECONDS", 0.05)
    released = asyncio.Event()

    async def slowly(_):
        await released.wait()

    await qq.unplug()
    await qq.say(111, "秘密")
    qq.script("get_friend_msg_history", slowly)
    await qq.plug()
    forget = await rig.cause_of(qq, 111)
    released.set()
    assert await rig.texts(2) == ["在吗", "秘密"]
    await rig.erase(forget)
    assert await rig.said(2) == [None, None]


@pytest.mark.parametrize(("minutes", "expected"), [(0, []), (60, ["半小时前"])])
async def test_catch_up_reaches_no_further_than_its_window(rig, minutes, expected):
    qq = await rig.connect(catch_up_minutes=minutes)
    await qq.unplug()
    await last_heard(rig, 86_400)
    await qq.say(111, "两小时前", time=ago(7200))
    await qq.say(111, "半小时前", time=ago(1800))
    await come_back(rig, qq)
    assert await rig.texts(0) == expected


async def test_a_catch_up_that_is_cut_short_is_done_again(rig, qq):
    await qq.unplug()
    await last_heard(rig, 3000)
    await qq.say(111, "五十分钟前", time=ago(2990))
    qq.script("get_friend_msg_history", lambda _: qq.drop())
    await qq.plug()
    assert await rig.texts(1) == ["五十分钟前"]


@pytest.mark.parametrize("action", ["get_recent_contact", "get_friend_msg_history"])
@pytest.mark.parametrize(
    "result", [failed("不支持", 1404), ok([7, {"peerUin": []}]), ok({"messages": [7, {}]})]
)
async def test_live_messages_flow_when_history_is_unavailable(rig, qq, action, result):
    await qq.unplug()
    await qq.say(111, "错过的")
    qq.script(action, always=result)
    await come_back(rig, qq)
    await qq.say(111, "新的")
    assert await rig.texts(1) == ["新的"]


@pytest.mark.parametrize("action", ["get_recent_contact", "get_friend_msg_history"])
async def test_a_catch_up_that_fails_is_tried_again(rig, qq, action):
    await qq.unplug()
    await qq.say(111, "错过的")
    qq.script(action, failed(), failed())
    await come_back(rig, qq)
    assert await rig.texts(1) == ["错过的"]
