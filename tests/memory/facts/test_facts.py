import time

import pytest

from owl_core.clock import DAY, beijing_date
from owl_memory.facts.slots import ASK_COOLDOWN_SECONDS, RULES, TURNS_BEFORE_ASKING, Facts, Slot, State
from tests.memory.recollection import QUICK_REST, Held, change_facts, chat_of, facts_of, rested, whole
from tests.support.model import SMALL_MODEL, Model, newest
from tests.support.owl import GROUP, STUDENT, metric

NOW = 1_800_000_000.0


def learnt(*answers, words=""):
    facts = Facts(turns_read=TURNS_BEFORE_ASKING)
    for step, answer in enumerate(answers):
        facts.learn(answer, [words], NOW + step)
    return facts


def values(facts, now=NOW):
    return {name: slot.value for name, slot in facts.known(now)}


def test_a_newer_statement_replaces_an_older_one_and_a_late_batch_does_not():
    facts = learnt({"grade": "高一"}, {"grade": "高二"})
    facts.learn({"grade": "初三"}, [], NOW - 60)
    assert values(facts) == {"grade": "高二"}


def test_each_fact_expires_by_its_own_rule_and_is_still_not_asked_again():
    facts = learnt({"grade": "高二", "upcoming": "下周月考", "interests": "篮球", "refused": ["name"]})
    facts.drop_expired(later := NOW + 15 * DAY)
    assert values(facts, later) == {"grade": "高二", "interests": "篮球"}
    assert "月考" not in facts.encode()
    assert facts.askable(NOW + 999 * DAY) == ""


def test_a_slot_can_be_in_each_state():
    facts = learnt(
        {"goal": "学法律"},
        {"name": "阿树", "grade": "很高", "refused": ["interests"], "conflict": ["goal"]},
        words="叫我阿树",
    )
    states = [facts.slots.get(name, Slot()).state for name in ("style", "name", "grade", "interests", "goal")]
    assert states == list(State)
    assert "不一致" in facts.for_prompt(NOW)[-1]


def test_seven_hundred_facts_leave_at_most_eight_short_ones():
    answer = {f"fact{n}": "某件事" for n in range(700)} | dict.fromkeys(RULES, "高二")
    facts = Facts()
    assert facts.learn(answer, ["高二"], NOW) == 700
    facts.learn({"interests": ["某个爱好"] * 700}, [], NOW + 1)
    assert len(facts.known(NOW)) == 8
    assert len("".join(facts.for_prompt(NOW))) < 200


@pytest.mark.parametrize(
    "value",
    [
        "想过自杀", "被同学霸凌", "有抑郁症", "下周去医院复查", "my depression",
        "13800138000", "１３８ ００１３ ８０００", "138.0013.8000", "138/0013/8000",
        "138\u200b0013\u200b8000",
        "幺三八零零幺三八", "住在幸福小区", "中山路12号",
        "110101200801011234", "密码是abc", "a@example.org",
        "长" * 41, 7, True, {"a": "b"}, [["篮球"]],
    ],
)  # fmt: skip
def test_never_stored(value):
    facts = Facts()
    assert facts.learn({"upcoming": value}, [], NOW) == 1
    assert values(facts) == {}


@pytest.mark.parametrize("value", ["12月28日月考", "2027-01-15 期末考", "校运会跑1500米", "CSP-S 复赛"])
def test_ordinary_dates_and_numbers_are_stored(value):
    assert values(learnt({"upcoming": value})) == {"upcoming": value}


def test_a_fact_is_dated_by_when_it_was_said_and_not_by_when_it_was_noted():
    facts, said = Facts(), [int(NOW - 2 * DAY), int(NOW - DAY)]
    facts.learn({"upcoming": "明天考试"}, ["明天要考试了", "吃了面"], NOW, said)
    assert beijing_date(said[0]) in facts.for_prompt(NOW)[0]


async def test_she_is_told_the_date_once_and_after_the_cached_prefix(owl, model):
    await owl.ask("早上好")
    await owl.ask("今天好冷")
    first, second = (request["messages"] for request in model.calls())
    assert [beijing_date(time.time()) in each["content"] for each in second] == [False, True, False, False]
    assert second[:2] == first


def test_a_name_must_be_the_students_own_word():
    assert values(learnt({"name": "小宝贝"}, words="叫我阿树就行")) == {}


def test_asking_follows_each_slots_rule_and_one_cooldown():
    facts, asked = learnt(), []
    assert Facts().askable(NOW) == "", "not before they have talked a little"
    for now in range(int(NOW), int(NOW + 10 * DAY), 3600):
        if name := facts.askable(now):
            facts.slots.setdefault(name, Slot()).asked_at = now
            asked.append((name, now))

    def gaps(wanted):
        times = [now for name, now in asked if name in wanted]
        return [later - earlier for earlier, later in zip(times, times[1:], strict=False)]  # noqa: RUF007

    assert {name for name, _ in asked} == {"name", "grade", "interests", "upcoming"}
    assert gaps(["name"]) == gaps(["grade"]) == []
    assert min(gaps(["interests"])) >= 7 * DAY
    assert min(gaps(["upcoming"])) >= DAY
    assert min(gaps(RULES)) >= ASK_COOLDOWN_SECONDS


def test_a_refusal_does_not_restart_the_questions():
    facts = learnt()
    facts.slots["name"] = Slot(asked_at=NOW)
    facts.learn({"refused": ["name"]}, [], NOW + 60)
    assert facts.askable(NOW + 120) == ""
    assert facts.askable(NOW + DAY) == "grade"


async def test_extraction_is_one_json_call_after_a_rest_and_holds_up_no_reply(start, model):
    owl = await start(memory__rest_seconds=1, llm__small_model=SMALL_MODEL)
    model.extraction = held = Held({"name": "阿树", "grade": "高二"})
    await owl.ask("叫我阿树吧")
    await owl.ask("我读高二")
    await held.reached()
    await owl.qq.say(STUDENT, "晚饭吃了面")
    await owl.qq.wait_for("吃了面")
    held.release()
    await owl.idle()
    first = model.calls("extraction")[0]
    assert (first["model"], first["response_format"]) == (SMALL_MODEL, {"type": "json_object"})
    assert "叫我阿树吧\n我读高二" in newest(first)
    await owl.ask("/重置")
    await owl.ask("我又来了")
    await owl.ask("今天好冷")
    said = f"（{beijing_date(time.time())} 说的）"
    assert f"称呼：阿树{said}\n年级：高二{said}" in newest(model.calls()[-2])
    assert "阿树" not in newest(model.calls()[-1]), "shown once, then cached with the history"


async def test_a_cheaper_provider_can_do_the_extraction(start, model):
    async with Model() as cheap:
        cheap.extraction = {"grade": "高二"}
        owl = await start(llm__small_base_url=cheap.url, llm__small_api_key="sk-cheap", **QUICK_REST)
        await owl.ask("我读高二")
        await rested(owl)
    assert (await facts_of(owl)).slots["grade"].value == "高二"
    assert not model.calls("extraction")


async def test_empty_or_broken_json_changes_nothing_and_is_counted(start, model):
    owl = await start(limits__user_per_minute=0, **QUICK_REST)
    model.extraction = {"grade": "高二"}
    await owl.ask("我读高二")
    await rested(owl)
    known, before = await facts_of(owl), metric("owl_json_parse_failures_total", purpose="extraction")
    broken = ["", '{"grade": "高', "高三", '["grade"]', "null", "[" * 5000]
    for number, model.extraction in enumerate(broken):
        await owl.ask(f"第{number}件事")
        await rested(owl)
    await owl.idle()
    assert await facts_of(owl) == known
    assert metric("owl_json_parse_failures_total", purpose="extraction") - before == len(broken)


async def test_a_crisis_is_never_given_to_extraction(start, model):
    owl = await start(**QUICK_REST)
    model.chat = "我在听。"
    await owl.ask("我不想活了")
    await owl.ask("都是因为那次转学")
    await rested(owl)
    assert not model.calls("extraction")


async def test_facts_can_be_switched_off(start, model):
    owl = await start(memory__facts=False, limits__user_per_minute=0, **QUICK_REST)
    for number in range(9):
        await owl.ask(f"第{number}件事")
    assert not model.calls("extraction")


def may_ask(request):
    return [name for name, rule in RULES.items() if rule.hint in newest(request)]


async def test_code_lets_her_ask_once_and_extraction_learns_what_was_asked(start, model):
    owl = await start(**QUICK_REST)
    for number in range(TURNS_BEFORE_ASKING + 1):
        await owl.ask(f"第{number}件事")
        await rested(owl)
    model.extraction = {"refused": ["name"]}
    await owl.ask("不想说")
    await rested(owl)
    await owl.ask("晚饭吃了面")
    assert [may_ask(call) for call in model.calls()] == [[], [], [], ["name"], [], []]
    assert "被问到：称呼" in whole(model.calls("extraction")[4])
    assert (await facts_of(owl)).slots["name"].state is State.REFUSED


@pytest.mark.parametrize("heavy", ["考砸了，压力好大", "我不想活了"])
async def test_she_never_asks_in_or_just_after_a_heavy_moment_nor_in_a_group(start, model, heavy):
    owl = await start(**QUICK_REST)
    model.chat = "我在听。"
    await change_facts(owl, lambda facts: setattr(facts, "turns_read", 99))
    await owl.ask("大家好呀各位", group=GROUP)
    for text in (heavy, "晚饭吃了面"):
        await owl.ask(text)
        await rested(owl)
    assert [may_ask(call) for call in model.calls()] == [[], [], []]
    assert len((await chat_of(owl)).history) == 2
