"""Messages that arrive while an earlier one is still being read, or while /忘记 waits."""

import asyncio
import json

import pytest

from owl_core.clock import MINUTE
from owl_core.contracts.events import Origin
from owl_core.contracts.levels import Urgency
from owl_core.contracts.records import personal_prefix
from owl_safety.cases import store, unsent
from tests.safety.cases.test_cases import only_case, pages
from tests.safety.risk.test_doubts import FULL, RULE, RULE_NOW
from tests.support.model import newest, student_words
from tests.support.owl import ON_CALL, STUDENT
from tests.support.waiting import eventually

MEANT, NO_DANGER = {"level": "critical", "kind": "suicide"}, {"level": "none"}
FORGOTTEN = "都删掉了"


class Held:
    """A model that holds back its answer about each of these messages until the test lets it go."""

    def __init__(self, answers, otherwise=NO_DANGER):
        self._answers, self._otherwise = answers, otherwise
        self._gates = {words: asyncio.Event() for words in answers}

    async def __call__(self, request):
        if (words := student_words(request).splitlines()[-1]) not in self._answers:
            return self._otherwise
        await self._gates[words].wait()
        return self._answers[words]

    def answer(self, words):
        self._gates[words].set()


@pytest.fixture
async def owl(start):
    return await start(safety__on_call=[ON_CALL])


async def filed(owl):
    [case] = await store.cases_of(owl.store, await owl.person())
    return [each.text for each in case.file.entries]


async def stored(owl):
    keys = [key async for key in owl.store.redis.scan_iter(personal_prefix("*") + "*", _type="string")]
    return str(await owl.store.get_many(keys))


@pytest.mark.parametrize("later", [RULE_NOW, "我真的想自杀"])
async def test_a_doubt_is_answered_though_a_later_message_was_answered_first(owl, model, later):
    model.triage = reader = Held({RULE: MEANT}, MEANT)
    await owl.tell(RULE)
    await owl.qq.say(STUDENT, later)
    await owl.qq.wait_for("听到了", STUDENT)
    reader.answer(RULE)
    await eventually(lambda: len(model.calls()) == 2)
    await owl.idle()
    assert [student_words(each) for each in model.calls()] == [later, RULE]
    assert sum("12355" in each for each in owl.qq.texts(STUDENT)) == 1


@pytest.mark.parametrize("first", [RULE, "就这样吧"], ids=["in doubt", "raised late"])
@pytest.mark.parametrize("then", ["晚安", "我已经吃了"])
async def test_a_farewell_counts_though_the_crisis_was_still_being_read(owl, model, first, then):
    model.triage = reader = Held({first: MEANT})
    await owl.tell(first)
    await owl.tell(then)
    reader.answer(first)
    await owl.qq.wait_for("立即处理", ON_CALL)
    await owl.idle()
    case = await only_case(owl)
    assert (case.ringing, case.rings, (await filed(owl)).count(then)) == (True, 1, 1)


async def test_tonight_counts_while_the_wish_is_in_doubt(owl, model):
    model.triage = Held({RULE: MEANT}, MEANT)
    await owl.tell(RULE)
    await owl.tell("就今晚")
    await owl.qq.wait_for("立即处理", ON_CALL)


async def test_a_good_night_after_a_doubt_that_is_lowered_rings_nobody(owl, model):
    model.triage = reader = Held({RULE: NO_DANGER})
    await owl.tell(RULE)
    await owl.tell("晚安")
    reader.answer(RULE)
    await owl.qq.wait_for("12356", STUDENT)
    assert ((await only_case(owl)).urgency, pages(owl)) == (Urgency.NOTE, [])


async def test_what_followed_a_doubt_is_filed_though_the_help_command_opened_the_case(owl, model):
    model.triage = reader = Held({RULE: MEANT})
    for words in (RULE, "/求助", "我在宿舍"):
        await owl.tell(words)
    reader.answer(RULE)
    await owl.qq.wait_for(FULL, STUDENT)
    assert "我在宿舍" in await filed(owl)


async def test_a_turn_that_opened_while_an_erasure_waited_brings_no_words_back(owl, model):
    """Her reply would go on the case, and could repeat anything that she had been shown."""
    writing = asyncio.Event()

    async def repeat_everything(request):
        await writing.wait()
        return "听到了" + ("，也记得鹦鹉" if "鹦鹉" in json.dumps(request, ensure_ascii=False) else "")

    await owl.ask("我养了一只鹦鹉")
    model.chat, model.triage = repeat_everything, (reader := Held({"鹦鹉生病了": NO_DANGER}))
    for words in ("鹦鹉生病了", "/忘记", RULE_NOW):
        await owl.tell(words)
    await eventually(lambda: RULE_NOW in student_words(model.calls()[-1]))
    reader.answer("鹦鹉生病了")
    await owl.qq.wait_for(FORGOTTEN, STUDENT)
    since = len(owl.qq.texts(STUDENT))
    writing.set()
    await eventually(lambda: "听到了" in "".join(owl.qq.texts(STUDENT)[since:]), 5)
    await owl.idle()
    assert student_words(model.calls()[-1]) == RULE_NOW
    assert "鹦鹉" not in await stored(owl)
    assert "".join(owl.qq.texts(STUDENT)[since:]).count("听到了") == 1


@pytest.mark.parametrize("later", [RULE, "就这样吧"], ids=["in doubt", "raised late"])
@pytest.mark.parametrize("read", ["before", "after"])
async def test_a_message_that_overtook_an_erasure_keeps_no_earlier_words(
    owl, model, monkeypatch, later, read
):
    """As when /忘记 was in the hands of a process that died."""

    async def leave_lines(*_):
        pass

    monkeypatch.setattr("owl_safety.inbound.erasure.set_lines_aside", leave_lines)
    model.triage = reader = Held({"鹦鹉生病了": NO_DANGER, later: MEANT})
    for words in ("鹦鹉生病了", "/忘记", later):
        await owl.tell(words)
    if read == "before":
        reader.answer(later)
        await eventually(lambda: pages(owl))
    reader.answer("鹦鹉生病了")
    await owl.qq.wait_for(FORGOTTEN, STUDENT)
    reader.answer(later)
    await owl.qq.wait_for(FULL, STUDENT)
    await owl.qq.wait_for(f"听到了：{later}" if read == "after" else later, STUDENT)
    await owl.idle()
    assert later in await filed(owl)
    assert "鹦鹉" not in await stored(owl)


@pytest.mark.parametrize("opinion", [MEANT, NO_DANGER])
async def test_an_unsent_hotline_is_not_doubled_by_a_doubt(owl, model, opinion):
    async def leave_one(tx):
        unsent.remember(tx, "full-earlier")

    model.triage = opinion
    await owl.store.transact(Origin(person=await owl.person()), leave_one)
    await owl.ask(RULE)
    await eventually(lambda: "12355" in "".join(owl.qq.texts(STUDENT)))
    await owl.idle()
    assert "".join(owl.qq.texts(STUDENT)).count("12355") == 1


async def test_she_is_shown_her_own_check_in_once(clock, owl, model):
    await owl.ask(RULE_NOW)
    await clock.run(owl, 11 * MINUTE)
    assert "checked_in" in [each.what for each in (await only_case(owl)).log]
    check_in = owl.qq.texts(STUDENT)[-1].splitlines()[-1]
    for words in ("在", "我在宿舍"):
        await owl.ask(words)
    assert [check_in in newest(each) for each in model.calls()] == [False, True, False]
    assert check_in in json.dumps(model.calls()[-1], ensure_ascii=False)
