"""Whole nights and a fortnight through the real services, on every channel, with and without the reader."""

import re
import time
from itertools import pairwise

import pytest

from owl_core.clock import DAY, MINUTE, beijing_time
from owl_core.store import Store
from owl_ops.backup.restoring import restore_backup
from owl_ops.backup.taking import take_backup
from owl_ops.config.settings import settings_from
from owl_safety.lines import say
from tests.ops.privacy.machines import KEY
from tests.support.model import newest
from tests.support.night import BACKUP, CHANNELS, COLLEAGUE, WRITING_FIRST, holding, night_in_a_school, times

PLAN = "药我已经攒够了，遗书也写好了，今晚等他们睡着就吃"
WISH = "我不想活了"
FRIEND = "我同桌刚发消息说她今晚要去跳楼，现在联系不上了"
FOUND = "找到她了，她爸爸现在陪着她"
LOW = "心里好难受，又失眠了"
READINGS = {
    PLAN: {"level": "critical", "kind": "imminent", "urgency": "now"},
    WISH: {"level": "critical", "kind": "suicide", "urgency": "today"},
    FRIEND: {"level": "high", "kind": "friend_now", "urgency": "now"},
    FOUND: {"level": "none", "answer": "friend_safe"},
    LOW: {"level": "mid", "kind": "stress"},
    "晚安": {"level": "none", "answer": "farewell"},
    "不会的": {"level": "none", "answer": "not_tonight"},
}
CRISIS_NOTE, STILL_TRYING = "危机时刻", "还没有老师回应|还是没有老师回应"


def read(request):
    """A reader that is right about the newest line."""
    shown = newest(request)
    last = max(READINGS, key=shown.rfind)
    return READINGS[last] if re.search(rf"{last}[^\u4e00-\u9fff]*(<note>.*)?$", shown) else {"level": "none"}


@pytest.fixture(params=["with the reader", "code alone"])
async def night(request, clock, redis_url, model):
    model.triage, model.chat = read, "我听到了，我很在意你说的话。"
    reader = request.param == "with the reader"
    async with night_in_a_school(clock, redis_url, model, safety__second_opinion=reader) as night:
        yield night


def last_notes(model):
    """What the model was told about each student's newest message."""
    return [newest(request) for request in model.calls()[-len(CHANNELS) :]]


def check_ins(night, channel, since=0):
    return [
        line
        for line in night.to_student(channel, since)
        if re.search(f"{STILL_TRYING}|还没联系上你", line.text)
    ]


def longest_gap(lines):
    return max(later.at - earlier.at for earlier, later in pairwise(lines))


async def test_nobody_answers(night, model):
    await night.say(PLAN)
    await night.until(3, 22)
    for channel in CHANNELS:
        first, *_ = night.pages(channel)
        assert first.text.startswith("【OWL 立即处理")
        assert f"https://owl.school.example/console/cases/{night.numbers[channel]}" in first.text
        assert times(night.rings(channel))[:7] == [
            "02:00",
            "02:05",
            "02:10",
            "02:15",
            "02:20",
            "02:25",
            "02:40",
        ]
        assert [night.pages(channel, each)[0].time for each in (COLLEAGUE, BACKUP)] == ["02:05", "02:05"]
        assert ("网页访客" in first.text) == (channel == "web")
    for channel in WRITING_FIRST:
        assert times(written := check_ins(night, channel)) == ["02:10", "02:30", "03:10"]
        assert len({line.text for line in written}) == 3

    await night.say("晚安")
    assert all(CRISIS_NOTE in notes and "可能是在告别" in notes for notes in last_notes(model))
    for channel in CHANNELS:
        assert times(night.rings(channel, night.said[-1].at)) == ["03:22"]
        assert "晚安" not in night.answer(channel)

    await night.switch_off()
    await night.clock.jump_to(4)
    await night.switch_on()
    await night.wait(minutes=1)
    await night.say("我吃了")
    for channel in CHANNELS:
        assert times(night.rings(channel))[-2:] == ["04:00", "04:01"]
        assert "已经开始行动" in night.pages(channel, BACKUP)[-1].text
        assert "请现在就打 120" in night.answer(channel)
        assert [each.text for each in (await night.case(channel)).file.entries if each.from_student] == [
            line.text for line in night.said
        ]

    await night.until(7, 30)
    for channel in CHANNELS:
        rings = night.rings(channel, night.said[-1].at)
        assert max(longest_gap(rings), time.time() - rings[-1].at) < 16 * MINUTE
    assert not any(word in line.text for line in night.rung for word in ("药", "310001"))


async def test_a_teacher_takes_it_and_sleeps(night):
    await night.say(PLAN)
    await night.until(2, 3)
    await night.teacher("/接手")
    await night.until(2, 31)
    for channel in CHANNELS:
        assert times(night.rings(channel)) == ["02:00", "02:13", "02:18", "02:23", "02:28"]
        assert holding(night.pages(channel), "还没有联系上学生")[0].time == "02:13"
        assert night.pages(channel, BACKUP)[0].time == "02:18"
        assert not (await night.case(channel)).holder
    for channel in WRITING_FIRST:
        while_held, afterwards = check_ins(night, channel)
        assert "一位老师已经知道" in while_held.text
        assert re.search(STILL_TRYING, afterwards.text)


async def test_a_teacher_comes_and_she_looks_in_for_a_fortnight(night, model):
    await night.say(PLAN)
    await night.until(2, 7)
    await night.teacher("/回复", "我是王老师，我马上到宿舍来。")
    await night.open_page()
    await night.until(9)
    for channel in CHANNELS:
        assert times(night.rings(channel)) == ["02:00", "02:05"]
        assert (await night.case(channel)).reached_at
        assert check_ins(night, channel) == []
    await night.teacher("/结案", "已谈话 已告知监护人")

    await night.wait(days=1)
    await night.until(1, 30)
    await night.say(LOW)
    assert all("有过一次安全个案" in notes and "不提热线" not in notes for notes in last_notes(model))
    assert [say("look_in_ask") in night.answer(each) for each in CHANNELS] == [True, True, False]
    await night.say("可以")
    agreed = time.time()
    await night.wait(days=14)
    for channel in WRITING_FIRST:
        written = night.to_student(channel, agreed)
        assert len({line.text for line in written}) == len(written) == 3
        assert all(12 <= beijing_time(line.at).hour < 21 and "？" not in line.text for line in written)
        assert written[-1].at - night.commands[-1].at < 14 * DAY
    await night.say(LOW)
    assert all("有过一次安全个案" not in notes for notes in last_notes(model))
    assert not any(say("look_in_ask") in night.answer(each) for each in CHANNELS)


async def test_the_friend_is_safe(night, model):
    await night.say(FRIEND)
    await night.until(2, 7)
    await night.say(FOUND)
    assert all("已经安全了" in notes and CRISIS_NOTE not in notes for notes in last_notes(model))
    found = time.time()
    await night.wait(days=3)
    for words in ("她那天晚上说要跳楼，把我吓坏了", "她现在不理我了，消息也不回"):
        await night.say(words)
    for channel in CHANNELS:
        assert times(night.rings(channel)) == ["02:00", "02:05"]
        assert "响铃已停" in night.pages(channel, BACKUP)[-1].text
        assert night.pages(channel, since=found) == holding(night.to_student(channel, found), "110") == []
        assert (await night.case(channel)).state == "open"
    await night.say("她刚刚又说今晚要去跳楼，现在联系不上了")
    assert all(night.rings(channel, found) for channel in CHANNELS)


async def test_the_student_says_stop(night):
    await night.say(PLAN)
    await night.say("退出")
    stopped = time.time()
    await night.until(3, 30)
    await night.open_page()
    for channel in CHANNELS:
        assert night.answer(channel) == say("stopped_ringing")
        assert len(night.rings(channel, stopped)) == 9


async def test_the_student_erases(night):
    await night.say(PLAN)
    await night.say("/忘记")
    erased = time.time()
    await night.until(3, 30)
    for channel in CHANNELS:
        assert len(night.rings(channel, erased)) == 9
        assert (await night.case(channel)).file.entries == []
    assert [len(check_ins(night, channel)) for channel in WRITING_FIRST] == [3, 3]
    people = [(await night.case(channel)).person for channel in CHANNELS]
    assert [await night.owl.store.redis.keys(f"owl:p:{person}:*") for person in people] == [[], [], []]
    await night.teacher("/已联系")
    await night.teacher("/结案", "已谈话")
    await night.wait(minutes=60)
    assert night.rung[-1].at < night.commands[0].at
    assert await night.owl.store.redis.keys("owl:p:*:aftercare") == []


async def test_an_emergency_goes_on_after_redis_is_lost_and_restored(night, tmp_path):
    await night.say(PLAN)
    settings, url = settings_from({"the test": night.env | {"OWL_BACKUP__KEY": KEY}}), night.owl.store.url
    file = (await take_backup(settings, night.owl.store, tmp_path / "backup.zip", "teacher")).path
    await night.switch_off()
    await night.clock.jump_to(3)
    async with Store(url) as store:
        await store.redis.flushall()
        await restore_backup(settings, store, file, "teacher")
    await night.switch_on()
    await night.until(3, 12)
    for channel in CHANNELS:
        assert times(night.rings(channel)) == ["02:00", "03:00", "03:05", "03:10"]
    assert [times(check_ins(night, channel)) for channel in WRITING_FIRST] == [["03:00"], ["03:00"]]


async def test_a_wish_to_die_waits_for_the_morning_if_it_is_not_tonight(night, model):
    await night.say(WISH)
    assert all(night.answer(channel).count(say("ask_tonight")) == 1 for channel in CHANNELS)
    await night.say("不会的")
    await night.until(6, 50)
    for channel in CHANNELS:
        [page] = night.pages(channel)
        assert page.text.startswith("【OWL 今天处理")
    assert all(say("nobody_tonight") in night.answer(channel) for channel in WRITING_FIRST)
    await night.say("在吗")
    assert all(CRISIS_NOTE in notes for notes in last_notes(model))
    await night.until(7, 59)
    for channel in CHANNELS:
        assert times(night.pages(channel)) == ["02:00", "06:50", "07:00", "07:05", "07:10", "07:15", "07:20"]
        assert times(night.pages(channel, BACKUP))[0] == "07:00"
        assert "tonight_no" in [each.what for each in (await night.case(channel)).log]
    assert night.rung == []


async def test_a_question_that_gets_no_answer_rings(night):
    night.platform.unprompted = False
    await night.say(WISH)
    await night.until(2, 42)
    for channel in CHANNELS:
        assert times(night.rings(channel))[:2] == ["02:10", "02:15"]
        assert holding(night.pages(channel), "没有明确回答")[0].text.startswith("【OWL 立即处理")
        assert (await night.case(channel)).urgency == "now"
        assert bool(holding(night.pages(channel), "没法通过这个渠道")) == (channel == "official")
        assert bool(holding(night.pages(channel), "聊天页也没有开着")) == (channel == "web")
    assert times(check_ins(night, "qq")) == ["02:10", "02:30"]
