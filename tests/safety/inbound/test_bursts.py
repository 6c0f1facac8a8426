"""A burst counts once, every turn counts, and repeating oneself is not always a loop."""

import asyncio

import pytest

from owl_safety.inbound import loops
from owl_safety.lines import say
from owl_safety.settings import Merging
from owl_safety.student import bursts
from owl_safety.student.state import Chat
from tests.support.model import hang
from tests.support.owl import STUDENT, without_notices
from tests.support.waiting import eventually

MERGING = Merging(quiet_seconds=1.2, longest_seconds=6)


async def counted(owl):
    return await owl.store.redis.zcard(f"owl:safety:rate:user_per_day:{await owl.person()}")


async def test_with_default_settings_a_burst_is_one_turn_and_a_keyword_in_it_is_just_a_word(start, model):
    defaults = ("memory__merge_seconds", "onebot__send_gap_seconds", "limits__user_per_minute")
    owl = await start(**dict.fromkeys(defaults))
    fragments = ["昨天那道题", "我会了", "谢谢", "嗯", "嗯", "嗯", "嗯", "嗯"]
    for words in fragments:
        await owl.qq.say(STUDENT, words)
    reply = await owl.qq.wait_for(user=STUDENT)
    assert without_notices([reply.text])[0].split() == ["听到了：昨天那道题", *fragments[1:]]
    assert (await counted(owl), len(model.calls())) == (1, 1)


async def test_a_recalled_message_buys_no_free_turns(start, model):
    owl = await start(memory__merge_seconds=0.3)
    await owl.qq.recall(await owl.tell("发错了"))
    await asyncio.sleep(0.4)
    turns = asyncio.Semaphore(0)

    async def held(_):
        await turns.acquire()
        return "好。"

    model.chat, before = held, len(model.calls())
    for number in range(1, 5):  # Each is sent while the one before is being answered.
        await owl.tell(f"第 {number} 题怎么做")
        if number > 1:
            turns.release()
        await eventually(lambda number=number: len(model.calls()) == before + number)
    assert await counted(owl) >= 4


def test_nothing_joins_a_turn_that_has_opened():
    chat = Chat()
    bursts.begin(chat, "whole", 10, at_once=True)
    assert not bursts.join(chat, "next", 10.1, MERGING)
    bursts.begin(chat, "next", 10.1, at_once=True)
    assert bursts.join(chat, "behind the open turn", 10.2, MERGING)


async def test_stopping_settles_the_messages_whose_answer_it_drops(owl, model):
    model.chat = hang
    await owl.tell("今天下雨了")
    await eventually(model.calls)
    await owl.qq.say(STUDENT, "退出")

    async def all_answered():
        return not await owl.store.redis.keys("owl:gateway:unanswered:*")

    await owl.qq.wait_for(say("stopped"))
    await eventually(all_answered, timeout=5)


@pytest.mark.parametrize("words", ["嗯", "继续", "好难受"])
async def test_a_student_with_few_words_is_not_taken_for_a_machine(owl, words, monkeypatch):
    monkeypatch.setattr(loops, "QUICKER_THAN_A_PERSON_SECONDS", 0)
    for _ in range(loops.ROUNDS + 1):
        assert await owl.ask(words) == [f"听到了：{words}"]


async def test_a_murmur_that_comes_back_at_once_is_a_machines(owl, monkeypatch):
    monkeypatch.setattr(loops, "QUICKER_THAN_A_PERSON_SECONDS", 60)
    answers = [await owl.ask("嗯") for _ in range(loops.ROUNDS)]
    assert answers[-2:] == [["听到了：嗯"], [say("loop")]]


async def test_a_slow_machine_that_murmurs_is_silenced_in_the_end(owl, monkeypatch):
    monkeypatch.setattr(loops, "QUICKER_THAN_A_PERSON_SECONDS", 0)
    monkeypatch.setattr(loops, "PATIENT_ROUNDS", loops.ROUNDS + 1)
    answers = [await owl.ask("嗯") for _ in range(loops.PATIENT_ROUNDS)]
    assert answers[-2:] == [["听到了：嗯"], [say("loop")]]


async def test_a_limit_met_again_after_an_answer_is_explained_again(start):
    owl = await start(limits__user_per_day=1)
    for _ in range(2):
        assert "听到了" in (await owl.ask("今天下雨了"))[0]
        await owl.tell("还没带伞")
        await owl.idle()
        assert owl.qq.texts(STUDENT)[-1] == say("user_per_day")
        await owl.store.redis.delete(f"owl:safety:rate:user_per_day:{await owl.person()}")


async def test_a_cut_off_question_is_no_way_round_the_length_limit(owl):
    assert "2000 字" in (await owl.ask("食堂的面条很好吃。" * 250 + "今年浙大的录取分数线是多少"))[0]
