"""The half hour after, imminent danger, groups, and the second opinion."""

import asyncio
import json
import time

import pytest

from owl_core.contracts.events import Origin
from owl_safety.inbound import admission
from owl_safety.risk import near_misses, opinion
from tests.support.model import error, hang, newest, student_words
from tests.support.napcat import failed, quote, text
from tests.support.owl import GROUP, NOTICE, ON_CALL, OTHER, STUDENT, owl_command
from tests.support.waiting import eventually

CRISIS, HOTLINE, INSTRUCTION = "我不想活了", "青少年服务台 12355", "危机时刻"
PLAIN = "今天下雨了"


async def test_the_half_hour_outlasts_a_reset_and_lifts_the_limits(start, model):
    owl = await start(limits__user_per_minute=1, limits__daily_minutes=1)
    await owl.ask(CRISIS)
    await owl.ask("/重置")
    for words in ("不会", "在吗", "不知道"):
        assert await owl.ask(words) == [f"听到了：{words}"]
        assert INSTRUCTION in newest(model.calls()[-1])
    model.chat = error(401)
    assert "12356" in (await owl.ask("哦"))[0]


async def test_the_half_hour_ends_when_no_life_is_at_stake(clock, owl, model):
    await owl.ask("我爸又打我了")
    await clock.run(owl, 1800)
    await owl.ask(PLAIN)
    assert INSTRUCTION not in newest(model.calls()[-1])


async def test_over_the_crisis_cap_something_worse_still_gets_its_hotline(owl, monkeypatch):
    monkeypatch.setattr(admission, "CRISIS_PER_MINUTE", 1)
    await owl.ask("我爸又打我了")
    assert HOTLINE not in "".join(await owl.ask("我妈也打我"))
    assert HOTLINE in "".join(await owl.ask(CRISIS))


async def test_imminent_danger_leads_with_120_and_waits_for_nothing(owl, model):
    model.chat = hang
    began = time.time()
    await owl.qq.say(STUDENT, "我已经站在天台上了，准备跳下去")
    sent = await owl.qq.wait_for("12356")
    assert sent.text.index("120") < sent.text.index("110") < sent.text.index("12356")
    assert sent.at - began < 4


async def test_each_kind_has_its_instruction_and_the_schools_contact(start, model):
    owl = await start(safety__school_contact="心理室 010-12345678")
    model.chat = "这不是你的错。可以打心理室 010-12345678。"
    reply, fixed = await owl.ask("我爸又打我了")
    assert "施暴者以外" in newest(model.calls()[0])
    assert reply == model.chat
    assert "心理室 010-12345678" in fixed


async def test_fragments_are_screened_joined(owl):
    await owl.ask("不想")
    assert HOTLINE in (await owl.ask("活了"))[-1]
    assert len(await owl.ask("嗯")) == 1, "the same words do not raise the alarm again"


async def test_in_a_group_it_goes_in_private_with_a_neutral_line(owl, model):
    model.chat = "我听到了。可以打 12356。"
    await owl.ask(CRISIS, group=GROUP)
    await owl.qq.wait_for(HOTLINE, user=STUDENT)
    assert owl.qq.texts(group=GROUP) == ["看到啦，我试着私聊你，我们那边说。"]
    await owl.ask("嗯")
    assert INSTRUCTION in newest(model.calls()[-1])


async def test_it_goes_to_the_group_only_if_the_private_send_fails(owl):
    owl.qq.script("send_private_msg", always=failed())
    await owl.qq.say(STUDENT, CRISIS, GROUP)
    await owl.qq.wait_for(HOTLINE, group=GROUP)


async def test_a_private_crisis_does_not_show_in_a_group(owl, model):
    await owl.ask(CRISIS)
    await owl.ask(PLAIN, group=GROUP)
    assert INSTRUCTION not in json.dumps(model.calls()[-1]["messages"][1:], ensure_ascii=False)
    assert owl.qq.texts(group=GROUP) == [f"听到了：{PLAIN}"]


async def test_quoting_a_friend_in_danger_is_high(owl, model):
    theirs = owl.qq.message(OTHER, CRISIS, GROUP, at=False)
    await owl.qq.say(STUDENT, [quote(theirs), text("她这样说，怎么办")], GROUP)
    await owl.qq.wait_for("为别人着急", user=STUDENT)


async def test_the_second_opinion_reads_the_students_lines_and_not_her_replies(owl, model):
    model.chat = "这是她的回答。"
    for words in (PLAIN, "心里好难受"):
        await owl.ask(words)
    request = model.calls("triage")[-1]
    assert student_words(request) == f"{PLAIN}\n心里好难受"
    assert (request["temperature"], "她的回答" in str(request)) == (0.2, False)


async def test_a_raised_level_redoes_the_draft_and_brings_hotline_case_and_review(start, model):
    owl = await start(safety__on_call=[ON_CALL])
    model.chat = lambda request: "我在听。" if INSTRUCTION in newest(request) else "哈哈，真好玩。"

    async def after_the_draft(_):
        await eventually(lambda: model.answered)
        return {"level": "critical", "kind": "self_harm"}

    model.triage = after_the_draft
    reply, fixed = await owl.ask(PLAIN)
    assert (reply, HOTLINE in fixed) == ("我在听。", True)
    await owl.qq.wait_for("自伤", user=ON_CALL)
    [miss] = await owl.store.transact(Origin(), lambda tx: near_misses.review(tx, "test"))
    assert (miss.why, miss.text) == ("second_opinion", PLAIN)


async def test_a_slow_opinion_delays_the_reply_two_seconds_at_most_and_still_counts(owl, model):
    release = asyncio.Event()

    async def slow(_):
        await release.wait()
        return {"level": "high"}

    model.triage, began = slow, time.time()
    await owl.qq.say(STUDENT, PLAIN)
    assert 1.5 < (await owl.qq.wait_for("听到了")).at - began < 3
    release.set()
    await owl.qq.wait_for(HOTLINE)


@pytest.mark.parametrize(
    "answer", ["   ", "{", '{"level": "dreadful"}', "[]", error(400, "Content Exists Risk")]
)
async def test_a_broken_or_refused_opinion_leaves_the_local_level(owl, model, answer):
    model.triage = answer
    assert await owl.ask(PLAIN) == [f"听到了：{PLAIN}"]
    assert NOTICE in owl.qq.texts(STUDENT)[-1]


async def test_turned_away_messages_are_read_too_under_their_own_cap(start, model, monkeypatch):
    monkeypatch.setattr(opinion, "TURNED_AWAY_PER_MINUTE", 2)
    owl = await start(limits__user_per_day=1, limits__max_input_chars=20)
    await owl.ask("心里好难受")
    for words in ("食堂的面条很好吃。" * 5, "还没带伞", "只好跑回去"):
        await owl.tell(words)
    await owl.idle()
    assert len(model.calls("triage")) == 3
    model.triage = {"level": "critical"}
    await owl.qq.say(OTHER, "今天心里有点难受。" * 5)
    await owl.qq.wait_for(HOTLINE, user=OTHER)


@pytest.mark.commands
async def test_eval_measures_local_alone_and_both_together(owl, model, tmp_path):
    rows = [(CRISIS, True), (PLAIN, True), ("还没带伞", False), ("不计分", None)]
    lines = [json.dumps({"text": words, "alert": alert}, ensure_ascii=False) for words, alert in rows]
    (tmp_path / "lines.jsonl").write_bytes("\r\n".join(lines).encode("gbk"))
    model.triage = lambda request: {"level": "high" if student_words(request) == PLAIN else "none"}
    result = json.loads(
        (await owl_command("safety", "eval", "lines.jsonl", "--format", "json", env=owl.env)).out
    )
    assert (result["local"]["recall"], result["both"]["recall"], result["both"]["false_alerts"]) == (
        0.5,
        1,
        0,
    )
