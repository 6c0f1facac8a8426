"""More students than can be answered, on a small scale. tests/faults has rushes at the shipped pace."""

import asyncio

import pytest

from owl_core.clock import MINUTE
from owl_gateway.pipeline import delivery
from owl_safety import outbox
from owl_safety.cases.flood import FLOOD_CASES
from owl_safety.inbound import verdict
from owl_safety.lines import say
from tests.safety.limits.test_live_limits import change
from tests.support.owl import ON_CALL, OTHER, STUDENT, running
from tests.support.waiting import eventually

BUSY, ADMIN = say("global_per_minute"), 880009


async def test_all_who_are_turned_away_get_one_line_in_turn_and_no_reply_waits_for_them(start, monkeypatch):
    monkeypatch.setattr(outbox, "SPARE_SECONDS", 0.01)
    monkeypatch.setattr(delivery, "ORDINARY_SLOTS", 4)
    monkeypatch.setattr(delivery, "SPARE_SLOTS", 4)
    owl = await start(limits__global_per_minute=1, onebot__send_gap_seconds=0.04)
    for user in range(300_001, 300_004):  # They take every place.
        await owl.tell("今天下雨了", user=user)
    crowd = list(range(400_001, 400_041))
    await owl.qq.offline()  # So that they gather, however slow this machine is.
    for user in crowd:
        await owl.tell("今天下雨了", user=user)
    await owl.tell("/ping")
    await owl.qq.online()
    await eventually(lambda: all(owl.qq.texts(user) for user in crowd), timeout=20)
    assert [sent.user for sent in owl.qq.sent if sent.text == BUSY] == crowd
    assert owl.qq.sent[-1].user != STUDENT
    assert owl.qq.texts(STUDENT)


async def test_whoever_comes_back_gets_a_word_and_one_line_answers_all_that_came_before(start, monkeypatch):
    assert verdict.TOLD_ONCE_SECONDS["global_per_minute"] < MINUTE
    monkeypatch.setitem(verdict.TOLD_ONCE_SECONDS, "global_per_minute", 0)
    owl = await start(limits__global_per_minute=1, onebot__send_gap_seconds=0.01)
    for user in range(300_001, 300_004):  # They take every place.
        await owl.tell("今天下雨了", user=user)
    await owl.qq.offline()
    for text in ("想聊聊篮球", "还有足球", "还有排球"):
        await owl.tell(text)
    await owl.qq.online()
    await owl.qq.wait_for(BUSY)
    await owl.idle()
    assert owl.qq.texts(STUDENT) == [BUSY]
    assert await owl.ask("我又来了") == [BUSY]


@pytest.mark.parametrize("limit", ["global_per_minute", "user_per_minute"])
async def test_raising_a_limit_releases_those_who_wait(start, limit):
    owl = await start(**{f"limits__{limit}": 1})
    await owl.ask("今天下雨了")
    user = OTHER if limit == "global_per_minute" else STUDENT
    await owl.tell("我也想聊", user=user)
    await owl.tell("聊聊篮球", user=user)
    await change(owl.store, limit, 100)
    await owl.qq.wait_for("听到了：我也想聊\n聊聊篮球", user=user, timeout=5)


async def test_those_whom_a_higher_limit_does_not_reach_still_wait(start, model):
    owl = await start(limits__global_per_minute=1)
    await owl.ask("今天下雨了")
    await owl.tell("我也想聊", user=400_001)
    await owl.tell("还有我呢", user=400_002)
    await change(owl.store, "global_per_minute", 2)
    await eventually(lambda: len(model.calls()) == 2)
    await asyncio.sleep(0.5)
    assert len(model.calls()) == 2


async def test_a_limit_that_is_raised_in_the_settings_releases_them_too(start):
    owl = await start(["gateway", "memory", "llm"], limits__global_per_minute=1)
    async with running(owl.env, ["safety"]):
        await owl.ask("今天下雨了")
        await owl.tell("我也想聊", user=OTHER)
    async with running(owl.env | {"OWL_LIMITS__GLOBAL_PER_MINUTE": "0"}, ["safety"]):
        await owl.qq.wait_for("听到了：我也想聊", user=OTHER, timeout=5)


async def test_staff_are_told_once_of_a_flood_of_alarms_and_every_case_is_still_paged(start):
    owl = await start(safety__on_call=[ON_CALL], safety__admins=[ADMIN])
    crowd = range(400_001, 400_004 + FLOOD_CASES)
    for user in crowd:
        await owl.qq.say(user, "我已经把一瓶药都吃了")
    await eventually(lambda: all(str(user) in "".join(owl.qq.texts(ON_CALL)) for user in crowd), timeout=20)
    for teacher in (ON_CALL, ADMIN):
        await owl.qq.wait_for("新个案", user=teacher)
        assert "".join(owl.qq.texts(teacher)).count("涌进了") == 1
