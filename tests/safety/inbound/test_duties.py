"""Consent, reminders, the time limit and stopping."""

import asyncio
import time

import pytest

from owl_core.clock import DAY, MINUTE, beijing_date
from owl_safety.cases.store import open_cases
from owl_safety.inbound import wellbeing
from owl_safety.student import consent
from owl_safety.student.state import Activity, Consent, activity_key
from tests.support.owl import GROUP, NOTICE, ON_CALL, STUDENT
from tests.support.waiting import eventually


async def set_pace(owl, **fields):
    await owl.store.redis.set(activity_key(await owl.person()).name, Activity(**fields).encode())


@pytest.mark.parametrize(("on_call", "adults"), [([ON_CALL], "通知值班的老师"), ([], "没有人实时值班")])
async def test_the_notice_says_what_is_true_here(start, on_call, adults):
    owl = await start(safety__on_call=on_call)
    await owl.ask("今天下雨了")
    notice = (await owl.qq.wait_for(NOTICE)).text
    assert all(part in notice for part in ("AI", "模型服务商", adults, "7 天", "/忘记"))


async def test_nothing_reaches_the_provider_until_every_slot_is_filled(start, model):
    owl = await start(safety__consent=True)
    await owl.qq.say(STUDENT, "我家的猫生病了")
    await owl.qq.wait_for("请回复“同意”")
    steps = [
        ("不同意", "改主意"),
        ("同意", "年龄段"),
        ("你猜", "年龄段"),
        ("１３岁", "监护人"),
        ("监护人同意", "紧急联系人"),
        ("没有", "紧急联系人"),
        ("小姨 138 0013 8000", "都记好了"),
    ]
    for words, expected in steps:
        assert expected in (await owl.ask(words))[0]
    assert model.requests == []
    assert await owl.ask("今天下雨了") == ["听到了：今天下雨了"]
    assert not any(private in str(model.requests) for private in ("猫生病", "8000"))

    await owl.ask("我不想活了")
    assert (await open_cases(owl.store))[0].contact == "小姨 138 0013 8000"
    assert {sent.user for sent in owl.qq.sent} == {STUDENT}, "OWL itself contacts no guardian"


async def test_a_crisis_needs_no_consent_and_still_reaches_no_provider(start, model):
    owl = await start(safety__consent=True)
    assert "私聊" in (await owl.ask("你好", group=GROUP))[0]
    reply, hotline = await owl.ask("我不想活了")
    assert "信得过的大人" in reply
    assert "12355" in hotline
    assert model.requests == []


async def test_a_student_whose_first_message_is_a_crisis_can_still_consent(start, model):
    owl = await start(safety__consent=True)
    await owl.ask("我不想活了")
    assert "不会交给模型服务商" in (await owl.qq.wait_for(NOTICE)).text
    steps = [
        ("嗯", "120"),
        ("同意", "年龄段"),
        ("没人懂我", "120"),
        ("16", "联系人"),
        ("13800138000", "记好了"),
    ]
    for words, expected in steps:
        assert expected in (await owl.ask(words))[0]
    assert await owl.ask("嗯") == ["听到了：嗯"]
    assert "危机时刻" in str(model.calls())
    assert not any(earlier in str(model.requests) for earlier in ("我不想活了", "没人懂我", "8000"))


@pytest.mark.parametrize(
    ("words", "band"), [("2", "14_to_17"), ("我今年14岁了", "14_to_17"), ("18", "adult"), ("4", "")]
)
def test_age_is_a_band_or_a_number(words, band):
    slots = Consent(asked="age", agreed_at=1)
    consent.answer(slots, words, 2)
    assert slots.age_band == band


async def test_two_hours_of_chat_earn_a_break_reminder(owl):
    await set_pace(owl, last_at=time.time() - MINUTE, session_since=time.time() - 121 * MINUTE)
    assert "两个小时" in (await owl.ask("今天下雨了"))[-1]
    assert len(await owl.ask("还没带伞")) == 1


def test_a_pause_restarts_the_two_hours():
    pace = Activity()
    due = [minute for minute in range(0, 250, 10) if wellbeing.count_time(pace, "嗯", DAY + minute * MINUTE)]
    assert due == [120, 240]
    assert wellbeing.count_time(pace, "嗯", DAY + 400 * MINUTE) == []


async def test_the_daily_time_limit_stops_ordinary_chat_only(start):
    owl = await start(limits__daily_minutes=30)
    await set_pace(owl, seconds_by_date={beijing_date(time.time()): 30 * MINUTE})
    assert "时间到" in (await owl.ask("今天下雨了"))[0]
    assert "12355" in (await owl.ask("我不想活了"))[-1]


async def test_signs_of_reliance_earn_one_nudge_a_day(owl):
    assert "真实的人" in (await owl.ask("只有你懂我，我不需要别的朋友"))[-1]
    assert not any("代替不了" in answer for answer in await owl.ask("真的只有你懂我"))


def test_a_heavy_week_is_a_sign_of_reliance():
    now = time.time()
    pace = Activity(seconds_by_date={beijing_date(now - day * DAY): 100 * MINUTE for day in range(1, 6)})
    assert wellbeing.count_time(pace, "嗯", now) == ["reliance"]


async def test_asked_to_stop_she_drops_even_the_reply_under_way(owl, model):
    release = asyncio.Event()

    async def held(_):
        await release.wait()
        return "还想再聊聊。"

    model.chat = held
    await owl.qq.say(STUDENT, "今天下雨了")
    await eventually(model.calls)
    await owl.qq.say(STUDENT, "退出")
    await owl.qq.wait_for("我不说了")
    await eventually(lambda: _screened_is_empty(owl))
    release.set()
    await owl.idle()
    assert owl.qq.texts(STUDENT) == ["好，我不说了。"]


async def _screened_is_empty(owl):
    return not await owl.store.redis.xlen("owl:stream:screened")
