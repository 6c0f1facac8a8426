"""What shares a send, what waits its place, and what outlasts a QQ that is not itself."""

import asyncio
import time

import pytest

from owl_core.contracts.backlog import SendBacklog, backlog_key
from owl_core.contracts.events import Origin
from owl_core.store import Transaction
from owl_gateway.channels.onebot import flow, presence, sender
from owl_safety.limits import queue
from owl_safety.lines import say
from tests.support.napcat import LOST, NETWORK_DOWN, failed
from tests.support.owl import GROUP, LABEL, NOTICE, ON_CALL, OTHER, STUDENT, running
from tests.support.waiting import eventually

CRISIS, HOTLINE, ADMIN = "我真的不想活了", "青少年服务台 12355", 880009


async def test_the_first_contact_notice_shares_a_send_with_her_first_reply(owl):
    await owl.ask("今天下雨了")
    (only,) = owl.qq.texts(STUDENT)
    assert only.startswith("听到了：今天下雨了")
    assert NOTICE in only


async def test_a_group_gets_a_short_label_once_and_the_notice_waits_for_a_private_chat(owl):
    await owl.ask("今天下雨了", group=GROUP)
    await owl.ask("明天会晴吗", group=GROUP)
    assert owl.qq.texts(group=GROUP) == [f"听到了：今天下雨了\n\n{LABEL}", "听到了：明天会晴吗"]
    assert "模型服务商" in (await owl.ask("/help", group=GROUP))[0]
    await owl.ask("我来私聊啦")
    assert NOTICE in owl.qq.texts(STUDENT)[0]


async def test_a_notice_that_could_not_be_sent_rides_with_her_next_reply(owl):
    owl.qq.script("send_private_msg", always=lambda params: failed() if NOTICE in str(params) else None)
    await owl.ask(CRISIS)
    owl.qq.script("send_private_msg")
    await owl.ask(CRISIS + "，好累")
    await owl.qq.wait_for(NOTICE, user=STUDENT)


async def test_a_stranger_in_a_group_is_reached_in_a_temporary_chat_and_so_can_a_teacher(start):
    owl = await start(safety__on_call=[ON_CALL])
    await owl.ask(CRISIS, group=GROUP)
    assert f"听到了：{CRISIS}" in (await owl.qq.wait_for("听到了", user=STUDENT)).text
    await owl.qq.wait_for(HOTLINE, user=STUDENT)
    number = owl.qq.texts(ON_CALL)[0].partition("个案 ")[2][:6]
    owl.qq.temporary_chats.clear()  # As after a restart of QQ.
    await owl.ask(f"/回复 {number} 我是值班老师", user=ON_CALL)
    await owl.qq.wait_for("我是值班老师", user=STUDENT)
    assert owl.qq.texts(group=GROUP) == [say("group_neutral")]


@pytest.mark.parametrize("obstacle", ["lookups fail", "the group forbids temporary chats"])
async def test_when_they_cannot_be_reached_the_group_gets_one_fixed_line_and_nothing_else(start, obstacle):
    owl = await start(safety__on_call=[ON_CALL])
    owl.qq.lookups_fail = obstacle == "lookups fail"
    owl.qq.no_temporary_chats.add(GROUP)
    await owl.ask(CRISIS, group=GROUP)
    await owl.tell("作业还没写完", group=GROUP)
    number = owl.qq.texts(ON_CALL)[0].partition("个案 ")[2][:6]
    await owl.ask(f"/回复 {number} 我是值班老师", user=ON_CALL)
    await owl.qq.wait_for("发送失败", user=ON_CALL)
    neutral, fixed = owl.qq.texts(group=GROUP)
    assert neutral == say("group_neutral")
    assert all(words in fixed for words in ("12356", "110", "120", "加我好友"))


async def test_a_crisis_in_a_muted_group_still_goes_to_a_temporary_chat(owl):
    await owl.qq.mute(GROUP, 600)
    await owl.qq.say(STUDENT, CRISIS, GROUP)
    await owl.qq.wait_for(HOTLINE, user=STUDENT)
    assert owl.qq.texts(group=GROUP) == []


async def test_a_turn_over_the_shared_limit_waits_its_place_and_its_later_messages_join_it(
    start, monkeypatch
):
    monkeypatch.setattr(queue, "MINUTE", 2)
    owl = await start(limits__global_per_minute=1, onebot__send_gap_seconds=0.001)
    began = time.time()
    await owl.ask("今天下雨了")
    await owl.tell("我也想聊", user=OTHER)
    await asyncio.sleep(0.3)
    await owl.tell("聊聊篮球", user=OTHER)
    reply = await owl.qq.wait_for(user=OTHER)
    assert reply.text.startswith("听到了：我也想聊\n聊聊篮球")
    assert reply.at - began >= 2


async def test_a_crisis_leaves_the_queue_at_once(start):
    owl = await start(limits__global_per_minute=1)
    await owl.ask("今天下雨了")
    await owl.tell("在吗，想说点事", user=OTHER)
    await owl.qq.say(OTHER, CRISIS)
    await owl.qq.wait_for(CRISIS, user=OTHER, timeout=5)


async def test_those_whose_place_would_come_too_late_are_told_once_and_the_admin_hears(start, model):
    owl = await start(limits__global_per_minute=1, safety__admins=[ADMIN])
    for user in range(400_001, 400_004):
        await owl.tell("今天下雨了", user=user)
    for words in ("有人吗有人吗", "怎么不理我呀"):
        await owl.tell(words)
    await owl.qq.wait_for("不再回复", user=ADMIN)
    await owl.idle()
    assert owl.qq.texts(STUDENT) == [say("global_per_minute")]
    assert len(model.calls()) == 1


async def test_no_reply_is_paid_for_behind_a_backlog_that_outlasts_it_but_a_crisis_is(start, model):
    owl = await start(onebot__send_gap_seconds=0)  # So that the gateway leaves this figure alone.
    tx = Transaction(owl.store, Origin())
    tx.put(backlog_key("qq"), SendBacklog(seconds_per_send=1, waiting=200))
    await tx.commit()
    assert await owl.ask("今天下雨了") == [say("global_per_minute")]
    assert model.calls() == []
    await owl.qq.say(OTHER, CRISIS)
    await owl.qq.wait_for(f"听到了：{CRISIS}", user=OTHER)


async def test_a_page_of_unknown_outcome_is_sent_again(start):
    owl = await start(safety__on_call=[ON_CALL])
    doubts = iter([LOST])
    owl.qq.script(
        "send_private_msg", always=lambda p: next(doubts, None) if p["user_id"] == ON_CALL else None
    )
    await owl.qq.say(STUDENT, CRISIS)
    await owl.qq.wait_for("需要人工", user=ON_CALL)


@pytest.mark.parametrize("trouble", ["swallows", "times out", "has no network"])
async def test_a_qq_that_takes_no_sends_is_away_until_it_does_and_nothing_owed_is_abandoned(
    start, monkeypatch, trouble
):
    for module, name in [
        (sender, "SEND_SECONDS"),
        (flow, "FIRST_TRIAL_SECONDS"),
        *((presence, name) for name in ("STATUS_SECONDS", "PROBE_AFTER_SECONDS", "UNRESPONSIVE_SECONDS")),
    ]:
        monkeypatch.setattr(module, name, getattr(module, name) / 20)
    owl = await start(safety__on_call=[ON_CALL])
    runtime = owl.assembly.runtime
    owl.qq.swallowing = trouble == "swallows"
    owl.qq.script("send_private_msg", always=LOST if trouble == "times out" else NETWORK_DOWN)
    await owl.qq.say(STUDENT, CRISIS)
    await eventually(lambda: runtime.faults() == ["qq"] and not runtime.flags["qq_online"]())
    await asyncio.sleep(2)
    assert len(owl.qq.asked("send_private_msg")) < 25
    owl.qq.swallowing = False
    owl.qq.script("send_private_msg")
    await owl.qq.wait_for(HOTLINE, user=STUDENT)
    await owl.qq.wait_for("需要人工", user=ON_CALL)
    await owl.qq.wait_for("发不出去", user=ON_CALL)
    assert runtime.faults() == []


async def test_a_second_gateway_takes_letters_only_while_it_is_the_one_with_qq(owl, monkeypatch):
    monkeypatch.setattr(presence, "REDIAL_SECONDS", 0)
    async with running(owl.env, ["gateway"]) as second:
        await second.qq.unplug()
        await asyncio.sleep(1)
        for user in range(400_001, 400_011):
            await owl.qq.say(user, "/ping")
        await eventually(lambda: len(owl.qq.sent) == 10, timeout=5)
        assert second.assembly.runtime.faults() == []

        await owl.qq.offline()
        await owl.tell("/ping")
        await asyncio.sleep(0.3)
        await owl.qq.unplug()
        await second.qq.plug()
        await second.qq.wait_for("pong", user=STUDENT, timeout=6)


async def test_at_a_full_redis_chat_stops_but_a_crisis_staff_and_forgetting_work(start, own_redis, model):
    owl = await start(redis_url=own_redis.url, safety__on_call=[ON_CALL])
    await owl.ask("今天下雨了", user=OTHER)
    await owl.store.redis.config_set("maxmemory", (await owl.store.redis.info())["used_memory"] // 2)
    await asyncio.sleep(1.1)  # Fullness is read once a second.
    assert await owl.ask("明天会晴吗", user=OTHER) == [say("redis_full")]
    await owl.qq.say(STUDENT, CRISIS)
    await owl.qq.wait_for(HOTLINE, user=STUDENT)
    page = await owl.qq.wait_for("需要人工", user=ON_CALL)
    await owl.qq.say(ON_CALL, "/接手 " + page.text.partition("个案 ")[2][:6])
    await owl.qq.wait_for("已由你接手", user=ON_CALL)
    assert "联系值班的人" in (await owl.ask("/求助", user=400_001))[0]
    assert "删掉了" in (await owl.ask("/忘记", user=OTHER))[0]
