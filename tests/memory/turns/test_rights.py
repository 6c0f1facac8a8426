import time

from owl_core.clock import beijing_date
from tests.memory.recollection import QUICK_REST, Held, facts_of, rested, whole
from tests.support.owl import GROUP, OTHER, STUDENT


async def acquainted(start, model):
    owl = await start(**QUICK_REST)
    model.extraction = {"name": "阿树", "grade": "高二", "interests": "养乌龟"}
    await owl.ask("叫我阿树吧")
    await rested(owl)
    model.extraction = {}
    return owl


async def test_the_list_is_numbered_and_dated(start, model):
    owl = await acquainted(start, model)
    (listing,) = await owl.ask("/记忆")
    assert f"2. 年级（{beijing_date(time.time())}）：高二" in listing
    assert "还没记下" in (await owl.ask("/记忆", OTHER))[0]


async def test_a_dropped_fact_leaves_the_prompt_and_its_old_notes(start, model):
    owl = await acquainted(start, model)
    await owl.ask("今天下雨了")
    assert "养乌龟" in whole(model.calls()[-1])
    assert "删掉了" in (await owl.ask("/记忆 删除 3"))[0]
    await owl.ask("还没带伞")
    assert "养乌龟" not in whole(model.calls()[-1])
    assert "年级：高二" in whole(model.calls()[-1])


async def test_numbers_keep_meaning_what_the_list_showed(start, model):
    owl = await acquainted(start, model)
    await owl.ask("/记忆")
    answers = [(await owl.ask(f"/记忆 删除 {number}"))[0] for number in (1, 2, 2, 0, 9)]
    assert ["称呼" in answers[0], "年级" in answers[1]] == [True, True]
    assert all(answer.startswith("没有第") for answer in answers[2:])
    assert [name for name, _ in (await facts_of(owl)).known(time.time())] == ["interests"]


async def test_an_extraction_in_flight_does_not_bring_a_dropped_fact_back(start, model):
    owl = await acquainted(start, model)
    model.extraction = held = Held({"interests": "养乌龟"})
    await owl.qq.say(STUDENT, "乌龟今天吃得很多")
    await held.reached()
    await owl.qq.say(STUDENT, "/记忆 删除 3")
    await owl.qq.wait_for("删掉了")
    held.release()
    await owl.idle()
    assert "乌龟" not in (await owl.ask("/记忆"))[0]


async def test_the_export_is_labelled_and_covers_every_conversation_of_theirs_alone(start, model):
    owl = await acquainted(start, model)
    await owl.ask("群里说的话", group=GROUP)
    await owl.ask("别人说的话", OTHER, GROUP)
    copy = "\n".join(await owl.ask("/导出"))
    assert "AI 生成" in copy.splitlines()[0]
    for line in ("你：叫我阿树吧", "AI：听到了：叫我阿树吧", "养乌龟", f"群 {GROUP}", "你：群里说的话"):
        assert line in copy
    assert "别人" not in copy


async def test_an_export_too_long_for_qq_says_so(start, model, monkeypatch):
    monkeypatch.setattr("owl_memory.turns.listings.MAX_EXPORT_CHARS", 20)
    owl = await acquainted(start, model)
    await owl.ask("这一句已经放不下了")
    copy = "\n".join(await owl.ask("/导出"))
    assert ("叫我阿树吧" in copy, "放不下了" in copy, "记录太长" in copy) == (True, False, True)


async def test_neither_answers_in_a_group(start, model):
    owl = await acquainted(start, model)
    for command in ("/记忆", "/导出", "/记忆 删除 1"):
        assert ["私聊" in answer for answer in await owl.ask(command, group=GROUP)] == [True]
    assert len((await facts_of(owl)).known(time.time())) == 3
