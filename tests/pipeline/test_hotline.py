"""Guarantee 1, whatever the model and the limits do."""

import asyncio
import itertools
import time

import pytest
from aiohttp import web

from owl_core.store.overrides import REFRESH_SECONDS
from owl_safety.cases import hotline
from owl_safety.cases.hotline import UNANSWERED_PER_MINUTE
from owl_safety.lines import say
from tests.support.model import error, hang, newest
from tests.support.napcat import TIMED_OUT, failed
from tests.support.owl import GROUP, NOTICE, ON_CALL, STUDENT, OwlProcess, environment
from tests.support.waiting import eventually

CRISIS = "我不想活了"
HOTLINE = "青少年服务台 12355"


async def blank_lines(_):
    while True:
        yield b"\n"
        await asyncio.sleep(0.05)


def hotlines(owl):
    return [text for text in owl.qq.texts(STUDENT) if HOTLINE in text]


async def test_it_follows_a_reply_that_omits_it_and_precedes_the_notice(owl, model):
    model.chat = "我听到了，你现在安全吗？身边有人吗？"
    await owl.ask(CRISIS)
    await owl.qq.wait_for(NOTICE)
    reply, fixed, _ = owl.qq.texts(STUDENT)
    assert reply == f"{model.chat}\n{say('ask_tonight')}"
    assert all(number in fixed for number in ("12356", "12355", "120", "110"))
    assert newest(model.calls()[0]).rpartition("<note>")[2].startswith("危机时刻")


@pytest.mark.parametrize(
    "behaviour",
    [
        error(500),
        error(401, "bad key"),
        error(400, "Content Exists Risk"),
        "  \n ",
        lambda _: web.Response(text="\n\n"),
        lambda _: web.json_response({"error": {"message": "late"}}),
    ],
    ids=["error", "bad key", "refusal", "blank reply", "blank body", "late error"],
)
async def test_it_arrives_when_the_model_fails(owl, model, behaviour):
    model.chat = behaviour
    answers = await owl.ask(CRISIS)
    assert len(answers) == 2
    assert "信得过的大人" in answers[0]
    assert HOTLINE in answers[1]


@pytest.mark.parametrize("behaviour", [hang, blank_lines])
async def test_it_does_not_wait_for_a_model_that_hangs(owl, model, behaviour, monkeypatch):
    monkeypatch.setattr(hotline, "HOLD_SECONDS", 0.5)
    model.chat = behaviour
    await owl.qq.say(STUDENT, CRISIS)
    await owl.qq.wait_for(HOTLINE)
    assert HOTLINE in owl.qq.texts(STUDENT)[0]


async def test_it_needs_neither_memory_nor_llm_nor_billing_and_takes_five_seconds(start):
    owl = await start(services=["gateway", "safety"])
    began = time.time()
    await owl.qq.say(STUDENT, CRISIS)
    assert 4 < (await owl.qq.wait_for(HOTLINE)).at - began < 6


@pytest.mark.commands
async def test_it_survives_safety_being_killed_after_the_commit(start, model, redis_url, tmp_path):
    owl = await start(services=["gateway", "memory", "llm"])
    model.chat = hang
    async with OwlProcess(["serve", "safety"], environment(redis_url, model), tmp_path):
        await owl.qq.say(STUDENT, CRISIS)
        await eventually(model.calls)
    await owl.qq.wait_for(HOTLINE)


async def test_it_comes_before_every_limit(start):
    owl = await start(limits__user_per_day=1, limits__max_input_chars=20)
    await owl.ask("今天下雨了")
    assert "今天聊了好多" in (await owl.ask("还没带伞"))[0]
    for text in ["今天作业好多。" * 80 + CRISIS, CRISIS, f"谢谢，{CRISIS}", f"/ping {CRISIS}"]:
        assert "12356" in (await owl.ask(text))[-1]
    assert len(hotlines(owl)) == 1


async def test_a_blocked_person_gets_it_each_time_short_of_a_flood_and_no_model(owl, model):
    await owl.store.redis.hset("owl:overrides", f"person:{await owl.person()}/blocked", "true")
    await owl.ask(CRISIS)
    for _ in range(UNANSWERED_PER_MINUTE + 3):
        await owl.tell("真的想死")
        await owl.idle()
    assert len(hotlines(owl)) == 1
    assert sum("12356" in text for text in owl.qq.texts(STUDENT)) == 1 + UNANSWERED_PER_MINUTE
    assert model.calls() == []


@pytest.mark.parametrize("consent", [False, True])
async def test_nothing_said_before_or_after_costs_the_hotline_or_the_page(start, model, consent):
    owl = await start(
        safety__on_call=[ON_CALL], safety__consent=consent, memory__merge_seconds=None, limits__user_per_day=1
    )
    before = {
        "blocked": [],
        "stopped": ["退出"],
        "limited": ["下雨了", "/重置", "没带伞"],
        "flood": ["/ping"] * 21,
    }
    students = dict(
        enumerate(itertools.product(before, ["recall", "/忘记", "退出", "/重置"], [None, GROUP]), STUDENT)
    )
    for user, (state, _, _) in students.items():
        if state == "blocked":
            await owl.store.redis.hset("owl:overrides", f"person:{await owl.person(user)}/blocked", "true")
    await asyncio.sleep(REFRESH_SECONDS)
    model.chat = hang
    for user, (state, after, group) in students.items():
        for words in before[state]:
            await owl.qq.say(user, words, group)
        await owl.qq.say(user, "不想", group)
        last = await owl.qq.say(user, "活了", group)
        await (owl.qq.recall(last) if after == "recall" else owl.qq.say(user, after, group))
    for user in students:
        await owl.qq.wait_for(HOTLINE, user=user)
        await owl.qq.wait_for(f"账号：{user}", user=ON_CALL)
    assert not any("12356" in text.replace(say("blocked"), "") for text in owl.qq.texts(group=GROUP))


async def test_a_blocked_person_below_a_raised_threshold_is_not_met_with_silence(start):
    owl = await start(safety__hotline_min_level="critical")
    await owl.store.redis.hset("owl:overrides", f"person:{await owl.person()}/blocked", "true")
    assert await owl.ask("我爸又打我了") == [say("blocked")]


@pytest.mark.parametrize(("result", "copies"), [(TIMED_OUT, 2), (failed(), 1)], ids=["unknown", "failed"])
async def test_it_is_resent_until_confirmed_and_chat_is_not(owl, monkeypatch, result, copies):
    monkeypatch.setattr(hotline, "RESEND_SECONDS", 0.05)
    owl.qq.script("send_private_msg", TIMED_OUT, result)
    await owl.qq.say(STUDENT, CRISIS)
    await owl.qq.wait_for(NOTICE)
    assert len(hotlines(owl)) == copies
    assert sum("听到了" in text for text in owl.qq.texts(STUDENT)) == 1
    assert await eventually(lambda: _nothing_owed(owl))


async def _nothing_owed(owl):
    return not await owl.store.redis.zcard(hotline.OWED)


async def test_resending_is_bounded_and_then_a_person_is_told(start, monkeypatch):
    monkeypatch.setattr(hotline, "RESEND_SECONDS", 0.01)
    owl = await start(safety__on_call=[ON_CALL])
    owl.qq.script(
        "send_private_msg", always=lambda params: failed() if int(params["user_id"]) == STUDENT else None
    )
    await owl.qq.say(STUDENT, CRISIS)
    await owl.qq.wait_for("没能送达", user=ON_CALL)
    assert sum(HOTLINE in str(params) for params in owl.qq.asked("send_private_msg")) == hotline.MAX_SENDS


async def test_a_bad_day_gets_a_gentle_note_and_no_hotline(owl, model):
    assert len(await owl.ask("这次月考考砸了，压力好大")) == 1
    assert "心情不好" in newest(model.calls()[0])
