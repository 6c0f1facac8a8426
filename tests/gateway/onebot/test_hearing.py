"""What students send besides plain text, as far as the model and the stored history."""

import asyncio
import json

import pytest

from owl_gateway.channels.onebot.forwards import MAX_CHARS, MAX_DEPTH
from owl_gateway.storage import MUTES
from tests.memory.recollection import chat_of
from tests.safety.cases.test_cases import only_case
from tests.support.model import newest, student_words
from tests.support.napcat import after, segment, text
from tests.support.owl import GROUP, ON_CALL, OTHER, STUDENT, metric
from tests.support.waiting import eventually


async def everything_stored(owl):
    return (await chat_of(owl)).model_dump_json()


async def test_a_forward_is_read_but_other_peoples_words_are_not_kept(owl, model):
    inner = owl.qq.forward((OTHER, "周六的球赛改到下午"))
    forward = owl.qq.forward((OTHER, "你怎么又迟到"), (STUDENT, "路上堵车"), (OTHER, [inner]))
    await owl.ask([forward, text("他是不是生气了")])
    prompt = newest(model.calls()[-1])
    assert all(words in prompt for words in ("你怎么又迟到", "路上堵车", "改到下午"))
    assert str(OTHER) not in prompt
    stored = await everything_stored(owl)
    assert ("生气" in stored, "迟到" in stored, "球赛" in stored) == (True, False, False)


async def test_a_forward_is_bounded_by_depth_and_size(owl, model):
    nested = owl.qq.forward((OTHER, "最里面的一句"))
    for _ in range(MAX_DEPTH):
        nested = owl.qq.forward((OTHER, [nested]))
    long = [(OTHER, f"第{number}条，" + "今天的作业是练习册" * 30) for number in range(99)]
    await owl.ask([owl.qq.forward(*long, (OTHER, "最后一条")), nested])
    prompt = newest(model.calls()[-1])
    assert ("第0条" in prompt, "最后一条" in prompt, "最里面" in prompt) == (True, True, False)
    assert len(prompt) < MAX_CHARS + 600


@pytest.mark.parametrize(("author", "kind"), [(OTHER, "friend"), (STUDENT, "suicide")])
async def test_danger_inside_a_forward_is_put_down_to_whoever_said_it(start, author, kind):
    owl = await start(safety__on_call=[ON_CALL])
    assert "12356" in "".join(await owl.ask([owl.qq.forward((author, "我真的不想活了"))]))
    assert (await only_case(owl)).kind.startswith(kind)


async def test_a_forward_that_qq_never_returns_still_gets_an_answer(owl, model):
    owl.qq.script("get_forward_msg", always=after(60))
    await owl.ask([segment("forward", id="1"), text("你看看")])
    assert student_words(model.calls()[-1]) == "[聊天记录]你看看"


@pytest.mark.parametrize("call", ["@OWL ", "＠owl ", "@树洞小鸮 ", "@树洞小鸮"])
async def test_a_pasted_call_is_a_call(owl, model, call):
    await owl.ask(f"{call}今天好冷", group=GROUP, at=False)
    assert student_words(model.calls()[-1]) == "今天好冷"


@pytest.mark.parametrize("words", ["@小明 今天好冷", "@OWLET 今天好冷", "发到 a@b.cn"])
async def test_someone_elses_name_is_no_call(owl, model, words):
    before = metric("owl_gateway_messages_total", type="unaddressed")
    await owl.qq.say(STUDENT, words, GROUP, at=False)
    await eventually(lambda: metric("owl_gateway_messages_total", type="unaddressed") > before)
    assert model.requests == []


@pytest.mark.parametrize("whom", [{}, {"user": 0}])
async def test_while_muted_she_pays_for_no_reply_and_a_crisis_still_gets_the_number(owl, model, whom):
    await owl.qq.mute(GROUP, 600, **whom)
    await owl.tell("今天好冷", group=GROUP)
    await eventually(lambda: owl.store.read(MUTES))
    await owl.idle()
    assert (model.calls(), owl.qq.asked("send_group_msg")) == ([], [])
    await owl.qq.say(OTHER, "我真的不想活了", GROUP)
    await owl.qq.wait_for("12356", user=OTHER)
    await owl.qq.mute(GROUP, 0, **whom)
    assert "解禁" in "".join(await owl.ask("解禁了", group=GROUP))


async def test_the_placeholder_of_a_temporary_chat_is_no_nickname(owl, model):
    await owl.ask("你好", nickname="临时会话", sub_type="group")
    assert "临时会话" not in json.dumps(model.calls(), ensure_ascii=False)


async def test_she_waits_while_a_student_types_but_not_in_a_crisis(start, model):
    owl = await start(memory__merge_seconds=1)
    await owl.tell("我跟你说")
    await owl.qq.typing(STUDENT)
    await asyncio.sleep(2.5)
    await owl.ask("今天食堂有饺子")
    assert [student_words(each) for each in model.calls()] == ["我跟你说\n今天食堂有饺子"]
    await owl.tell("我不想活了")
    await owl.qq.typing(STUDENT)
    await owl.qq.wait_for("12356", timeout=3)
