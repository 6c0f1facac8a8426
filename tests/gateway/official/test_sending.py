"""Rationed replies, the ladder, and each error's outcome."""

import asyncio
import re

import pytest

from owl_core.contracts.events import MessageKind, Origin, Outcome, Route
from owl_core.contracts.payloads import OutgoingMessage
from owl_core.store import Transaction
from owl_gateway.channels.official import api
from owl_gateway.pipeline import intake
from owl_gateway.text import lines
from owl_safety.cases.store import file_key, open_cases
from owl_safety.outbox import write_outgoing
from tests.support.model import hang
from tests.support.official import HANG, LOST, openid
from tests.support.owl import GROUP, ON_CALL, STUDENT, metric, owl_command
from tests.support.waiting import eventually

CRISIS, HOTLINE = "我真的不想活了", "先做一件事就好"


async def post(owl, text, kind=MessageKind.FIXED):
    """Sends to the student as safety would, and returns the outcome."""

    def counts():
        return {each: metric("owl_gateway_sends_total", kind=kind, outcome=each) for each in Outcome}

    person = await owl.assembly.runtime.identities.person("official", openid(STUDENT))
    tx, before = Transaction(owl.store, Origin(channel="official", person=person)), counts()
    letter = OutgoingMessage(account=openid(STUDENT), text=text)
    tx.publish(write_outgoing(tx, tx.cause, letter, kind, route=Route.PRIVATE))
    await tx.commit()
    return await eventually(
        lambda: next((each for each, count in counts().items() if count > before[each]), None)
    )


async def greeted(owl, platform):
    await platform.say(STUDENT, "今天下雨了")
    await platform.wait_for("今天下雨了", STUDENT)
    await owl.idle()


async def opened(owl, platform, group=None, **fields):
    await platform.say(STUDENT, CRISIS, group, **fields)
    page = await platform.wait_for("需要人工", ON_CALL)
    await platform.wait_for("12355", STUDENT, group)
    await owl.idle()
    return re.search(r"个案 (\d+)", page.text)[1]


async def test_the_last_reply_is_kept_for_the_hotline(owl, platform):
    platform.unprompted = False
    await greeted(owl, platform)
    assert [await post(owl, f"第 {number} 条") for number in range(3)] == ["sent", "sent", "failed"]
    assert await post(owl, "热线 12356", MessageKind.HOTLINE) == "sent"
    assert [each.way for each in platform.sent] == ["reply"] * 4


async def test_the_numbers_arrive_alone_and_without_links_whatever_the_audit_drops(launch, platform, model):
    owl = await launch(safety__school_contact="心理室 www.school.example.cn/help 电话 5550100")
    model.chat, platform.audited, platform.links = "平台不喜欢这句。", ["不喜欢"], False
    await opened(owl, platform)
    await platform.say(STUDENT, "还是想死")
    await eventually(lambda: len(platform.texts(STUDENT)) == 5)
    assert "（链接略） 电话 5550100" in (await platform.wait_for(HOTLINE, STUDENT)).text
    assert platform.texts(STUDENT).count(lines("refused_alert")) == 2
    assert (
        "12355"
        not in (short := [each for each in platform.texts(STUDENT)[3:] if each != lines("refused_alert")])[0]
    )
    assert "12356" in short[0]
    assert not any("不喜欢" in each["content"] and "12356" in each["content"] for each in platform.requests)


async def test_every_error_has_its_outcome(owl, platform):
    table = [
        ([LOST], "sent", ["reply"]),
        ([50055001, 40054006], "sent", ["reply"]),
        ([(429, 1), 40034100], "sent", ["reply"]),
        ([(401, 11243)], "sent", ["reply"]),
        ([40054005], "sent", ["reply"]),
        ([(200, 40034005)], "sent", ["unprompted"]),
        ([304103, LOST], "unknown", ["unprompted"]),
        ([40034026, 40034102], "failed", []),
        ([40054013], "failed", []),
        ([40054002], "failed", []),
        ([304023], "unknown", []),
        ([987654, 987654], "failed", []),
        ([(401, 11298), 304018], "sent", ["reply"]),  # Last, because its alarm is a send too.
    ]
    await greeted(owl, platform)
    for script, outcome, ways in table:
        platform.age(3600)
        await platform.befriend(STUDENT)
        await asyncio.sleep(0.1)
        platform.script, since = list(script), len(platform.sent)
        got = await post(owl, "一句话"), [each.way for each in platform.sent[since:] if each.user == STUDENT]
        assert got == (outcome, ways), script
        assert not platform.script


async def test_a_reply_whose_second_part_is_refused_says_that_it_was_cut(owl, platform):
    await greeted(owl, platform)
    platform.script = [None, 40034006]
    assert await post(owl, "一句话。" * 600, MessageKind.REPLY) == "unknown"
    assert platform.texts(STUDENT)[-2:] == ["一句话。" * 500, lines("cut")]


async def test_a_long_text_is_split_and_a_refused_link_left_out(owl, platform):
    await greeted(owl, platform)
    platform.longest, platform.links = 300, False
    assert await post(owl, "一二三四五六七八九。" * 50 + "见 https://a.example/b?c=1。") == "sent"
    assert "".join(platform.texts(STUDENT)[1:]) == "一二三四五六七八九。" * 50 + "见 （链接略）。"


async def test_a_hotline_in_doubt_goes_again_as_the_same_reply(launch, platform, model, monkeypatch):
    monkeypatch.setattr(api, "REQUEST_SECONDS", 0.3)
    await launch(safety__on_call=[])
    model.chat, platform.script = hang, [LOST, HANG, HANG, HANG]
    await platform.say(STUDENT, "我已经把一瓶药都吃了")
    await platform.wait_for("第一次聊", STUDENT)  # It follows the hotline's receipt.
    assert [each["msg_seq"] for each in platform.requests] == [1, 1, 1, 1, 1, 2]
    assert len(platform.sent) == 2


@pytest.mark.commands
async def test_a_teachers_words_climb_the_ladder_and_the_teacher_sees_each_rung(owl, platform):
    number = await opened(owl, platform)

    async def write(words, told):
        since = len(platform.texts(ON_CALL))
        await platform.say(ON_CALL, f"/回复 {number} {words}")
        await eventually(lambda: any(told in text for text in platform.texts(ON_CALL)[since:]))

    await write("第一句", f"已送达（个案 {number}）。")
    platform.age(3600)
    await write("第二句", "主动消息")
    platform.no_unprompted.add(STUDENT)
    await write("第三句", "唤醒消息")
    await write("第四句", "再来说话时会补上")
    await write("第五句", "再来说话时会补上")
    assert "(waiting, held)" in (await owl_command("cases", "show", number, env=owl.env)).out
    await platform.say(STUDENT, "老师我在")
    relayed = await platform.wait_for("老师我在", ON_CALL)
    late = await platform.wait_for("第四句", STUDENT)
    assert late.text.index("第四句") < late.text.index("第五句")
    await owl.idle()
    file = await owl.store.read(file_key((await open_cases(owl.store))[0].person))
    ways = ["reply", "unprompted", "wake_up", "reply", "reply"]
    assert [(note.delivery, note.way) for note in file.of("teacher")] == [("sent", way) for way in ways]
    await platform.say(ON_CALL, "引用着回", message_type=103, msg_elements=[{"content": relayed.text}])
    await platform.wait_for("引用着回", STUDENT)


async def test_a_group_crisis_gets_one_fixed_line_and_waits_for_the_student_to_add_the_bot(owl, platform):
    number = await opened(
        owl, platform, GROUP, author={"member_openid": openid(STUDENT), "username": "示例昵称"}
    )
    await platform.say(ON_CALL, f"/详情 {number}")
    details = (await platform.wait_for("详情】", ON_CALL)).text
    assert ("私聊不到这位学生" in details, "示例昵称" in details) == (True, True)
    await platform.say(ON_CALL, f"/回复 {number} 我是值班老师")
    await platform.wait_for("再来说话时会补上", ON_CALL)
    assert (platform.texts(group=GROUP), platform.texts(STUDENT)) == ([lines("unreachable")], [])
    await platform.befriend(STUDENT)
    await platform.wait_for("我是值班老师", STUDENT)
    await owl.idle()
    assert not (await open_cases(owl.store))[0].unreachable


async def test_a_member_who_has_added_the_bot_is_answered_in_private(owl, platform):
    platform.friends.add(STUDENT)
    await platform.say(STUDENT, CRISIS, GROUP)
    await platform.wait_for(HOTLINE, STUDENT)
    await owl.idle()
    assert platform.texts(group=GROUP) == [lines("moved")]
    assert not (await open_cases(owl.store))[0].unreachable


@pytest.mark.parametrize("trouble", ["switched off", "audited"])
async def test_a_page_that_cannot_go_calls_the_backup(launch, platform, trouble):
    owl = await launch(safety__backup=[880002])
    if trouble == "audited":
        platform.audited = ["自杀"]
    else:
        platform.no_unprompted, platform.woken = {ON_CALL}, {ON_CALL}
    await platform.say(STUDENT, CRISIS)
    await owl.qq.wait_for("还没有人接手", user=880002)
    assert set(platform.texts(ON_CALL)) == ({lines("refused_staff")} if trouble == "audited" else set())


async def test_with_redis_down_the_outage_line_is_a_reply_and_the_crisis_follows(
    launch, platform, own_redis, monkeypatch
):
    monkeypatch.setattr(intake, "ACCEPT_SECONDS", 0.2)
    await launch(redis_url=own_redis.url)
    platform.no_unprompted.add(STUDENT)
    own_redis.kill()
    await platform.say(STUDENT, CRISIS)
    assert (await platform.wait_for("出了点故障", STUDENT)).way == "reply"
    await asyncio.to_thread(own_redis.start)
    assert (await platform.wait_for(HOTLINE, STUDENT)).way == "reply"
