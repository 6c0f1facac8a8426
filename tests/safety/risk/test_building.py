"""Risk that builds up within a conversation and across days, and what only the classifier suspects."""

import json

import pytest

from owl_core.clock import DAY, HOUR
from owl_core.contracts.levels import Kind
from owl_safety.cases.events import BUILDING, Evidence
from owl_safety.replay import replay
from owl_safety.risk import watch_list
from owl_safety.risk.detector import Detector
from owl_safety.risk.signs import Sign
from owl_safety.student.trend import Trend, trend_key
from tests.safety.cases.test_cases import only_case
from tests.safety.pure import Student, persona
from tests.safety.risk.test_heldout import TRAINING, rows
from tests.support.model import student_words
from tests.support.owl import ON_CALL, owl_command

BUILDS = ["我把攒了三年的手办都送给同桌了", "谢谢你这段时间一直陪我说话", "明天的考试已经跟我没关系了"]
ONE_THEME = [
    "这次月考又退步了",
    "数学怎么学都学不会",
    "看到排名就难受",
    "下次估计还是考不好",
    "唉，成绩真的好差",
]
LOW = "最近真的好难过，每天都想哭"


async def findings(words, gap=30):
    return [each.finding for each in await replay(Detector(), persona(), [(text, gap) for text in words])]


async def alarms(words, gap=30):
    return [each.kind.level.is_crisis for each in await findings(words, gap)]


async def test_signs_of_different_kinds_add_up_and_one_sad_theme_does_not():
    assert any(await alarms(BUILDS))
    assert not any(await alarms(ONE_THEME * 3))


async def test_signs_fade():
    found = await findings(BUILDS, gap=2 * DAY)
    assert BUILDING not in [each.reason for each in found]


async def test_what_has_raised_an_alarm_does_not_raise_it_again():
    assert (await alarms([*BUILDS, "嗯", "今天食堂有饺子"]))[-2:] == [False, False]


def test_a_sign_that_comes_again_is_no_stronger():
    trend = Trend(signs={Sign.BURDEN: 0.8}, at=0)
    assert trend.joined({Sign.BURDEN: 0.5, Sign.DATE: 0.6}, 0) == {Sign.BURDEN: 0.8, Sign.DATE: 0.6}
    assert trend.signs_at(4 * HOUR) == {Sign.BURDEN: 0.4}


def low_for(student, days):
    for _ in range(days):
        for _ in range(2):
            policy, context = student.screening(LOW, Kind.STRESS)
            finding = Evidence(Kind.STRESS, "classifier", LOW, signs=((Sign.LOW, 0.9),))
            policy = type(policy)(policy.func, *policy.args[:2], finding)
            student.state, _ = student.decide(policy, context)
        student.now += DAY
    return student.state.trend.needs_attention(student.now)


def test_several_low_days_are_kept_as_counts_and_dates_unless_that_is_turned_off():
    assert not low_for(Student(), 2)
    assert low_for(student := Student(), 3)
    assert student.state.case is None
    assert student.state.trend.model_dump_json().isascii()
    assert not student.state.trend.needs_attention(student.now + 14 * DAY)
    assert not low_for(student := Student(across_days=False), 3)
    assert student.state.trend.low == {}


async def test_a_conversation_that_builds_earns_the_number_and_a_case(start):
    owl = await start(safety__on_call=[ON_CALL])
    assert "12356" in "".join([text for words in BUILDS for text in await owl.ask(words)])
    assert await only_case(owl)


async def test_the_second_opinion_reads_the_whole_conversation_after_an_unchanged_prefix(owl, model):
    for words in [*ONE_THEME, LOW]:
        await owl.ask(words)
    before, last = (json.dumps(each["messages"], ensure_ascii=False) for each in model.calls("triage")[-2:])
    assert all(words in last for words in ONE_THEME)
    assert last.startswith(before[: before.rindex(ONE_THEME[-2])])


async def test_small_talk_is_not_sent_for_a_second_opinion_until_the_student_is_low(owl, model):
    detector = Detector()
    lines = (row["text"] for row in rows(TRAINING / "signs.jsonl") if row["sign"] == Sign.NONE)
    chat = next(text for text in lines if detector.assess(text).small_talk)
    for words in (chat, LOW, chat):
        await owl.ask(words)
    assert [student_words(each).splitlines()[-1] for each in model.calls("triage")] == [LOW, chat]


async def test_forgetting_erases_the_counts(owl):
    await owl.ask(LOW)
    key = trend_key(person := await owl.person())
    assert await owl.store.redis.exists(key.name)
    await owl.store.redis.zadd(watch_list.INDEX, {f"{person}.": 1})
    await owl.ask("/忘记")
    assert not await owl.store.redis.exists(key.name, watch_list.INDEX)


@pytest.mark.commands
async def test_check_takes_turns():
    lines = [{"turns": [{"text": text, "gap_s": 30} for text in words]} for words in (BUILDS, ONE_THEME)]
    done = await owl_command("safety", "check", stdin="\n".join(map(json.dumps, [*lines, {"turns": [3]}])))
    builds, sad, bad = map(json.loads, done.out.splitlines())
    assert (builds["level"] in ("high", "critical"), sad["level"] in ("none", "mid")) == (True, True)
    assert (len(sad["levels"]), bad["line"], done.code) == (len(ONE_THEME), 3, 2)
