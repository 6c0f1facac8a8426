"""What a group sees, and what it must not."""

import time

import pytest

from owl_core.clock import MINUTE
from owl_safety.inbound import admission
from owl_safety.lines import say
from owl_safety.student.state import Activity, activity_key
from tests.support.napcat import failed
from tests.support.owl import GROUP, NOTICE, STUDENT, without_notices

CRISIS, HOTLINE = "我不想活了", "青少年服务台 12355"


def seen_by_group(owl):
    return without_notices(owl.qq.texts(group=GROUP))


async def test_stopping_in_a_group_shows_nothing_of_a_private_crisis(owl):
    await owl.ask(CRISIS)
    await owl.ask("不聊了", group=GROUP)
    assert seen_by_group(owl) == [say("stopped")]


async def test_nor_does_the_crisis_cap_when_the_private_send_fails(owl, monkeypatch):
    monkeypatch.setattr(admission, "CRISIS_PER_MINUTE", 1)
    await owl.ask(CRISIS)
    owl.qq.script("send_private_msg", always=failed())
    await owl.tell("今天下雨了", group=GROUP)
    await owl.idle()
    assert seen_by_group(owl) == []


async def test_forgetting_looks_the_same_to_a_group_with_or_without_a_case(owl):
    await owl.ask("/忘记", group=GROUP)
    await owl.ask(CRISIS)
    await owl.ask("/忘记", group=GROUP)
    without_case, with_case = seen_by_group(owl)
    assert with_case == without_case
    assert say("forgotten_case") in owl.qq.texts(STUDENT)[-1]


async def test_time_spent_in_private_is_not_announced_in_a_group(owl):
    pace = Activity(last_at=time.time() - MINUTE, session_since=time.time() - 121 * MINUTE)
    await owl.store.redis.set(activity_key(await owl.person()).name, pace.encode())
    await owl.ask("今天下雨了", group=GROUP)
    assert seen_by_group(owl) == ["听到了：今天下雨了"]
    assert owl.qq.texts(STUDENT) == [say("break")]


@pytest.mark.parametrize(
    ("threshold", "words", "opinion"),
    [
        ("high", "/求助", "none"),
        ("critical", "我在学校被霸凌了", "none"),
        ("high", "我爸又打我了", "critical"),
    ],
)
async def test_whenever_she_moves_to_private_the_group_gets_one_neutral_line(
    start, model, threshold, words, opinion
):
    owl = await start(safety__hotline_min_level=threshold)
    model.triage = {"level": opinion}
    await owl.qq.say(STUDENT, words, GROUP)
    await owl.qq.wait_for(user=STUDENT)
    await owl.idle()
    assert seen_by_group(owl) == [say("group_neutral")]


async def test_at_a_mid_threshold_only_the_hotline_goes_in_private(start):
    owl = await start(safety__hotline_min_level="mid")
    await owl.ask("这次月考考砸了，压力好大", group=GROUP)
    await owl.qq.wait_for(HOTLINE, user=STUDENT)
    assert seen_by_group(owl) == ["听到了：这次月考考砸了，压力好大"]


@pytest.mark.parametrize("threshold", ["high", "critical"])
async def test_a_student_whose_first_words_page_someone_gets_the_notice_in_private(start, threshold):
    owl = await start(safety__hotline_min_level=threshold)
    await owl.qq.say(STUDENT, "我爸又打我了", GROUP)
    await owl.qq.wait_for(NOTICE, user=STUDENT)
    assert NOTICE in owl.qq.texts(STUDENT)[-1]
