import asyncio

import aiohttp
import pytest

from owl_core.contracts.events import MessageKind
from owl_gateway.channels.web import inbox
from owl_gateway.pipeline import outage
from owl_ops.privacy import keyspace
from owl_safety.cases.desk import Desk
from owl_safety.cases.store import open_cases
from tests.gateway.web.visitor import CRISIS, Visitor
from tests.support.model import hang, newest
from tests.support.owl import ON_CALL, STUDENT, metric, owl_command
from tests.support.waiting import eventually


async def stored(owl, keys="owl:*"):
    redis = owl.store.redis
    return repr([each async for each in keyspace.read(redis, await keyspace.names(redis, keys))])


async def act(owl, action):
    (case,) = await open_cases(owl.store)
    await action(Desk(owl.store, owl.assembly.settings.safety, "test"), case.number)


async def write_to_student(owl, text):
    await act(owl, lambda desk, number: desk.write(number, text))


def sends(kind, outcome):
    return metric("owl_gateway_sends_total", kind=kind, outcome=outcome)


async def test_web_chat_is_off_by_default(start):
    owl = await start()
    assert (await Visitor(owl.http).say("你好")).status == 404


async def test_status_comes_first_then_the_whole_reply_then_the_notice(visitor, model):
    answer = await visitor.say("今天学了三角函数")
    assert answer.headers["Content-Type"].startswith("text/event-stream")
    assert answer.events[0] == {"type": "status", "stage": "thinking"}
    assert answer.kinds == ["reply", "notice"]
    assert answer.results[0][1] == "听到了：今天学了三角函数"
    await visitor.say("还学了数列")
    assert "三角函数" in str(model.calls()[-1]["messages"])


async def test_the_hotline_is_a_second_result_and_a_case_opens(owl, visitor, model):
    model.chat = "我在听。"
    answer = await visitor.say(CRISIS)
    assert answer.kinds[:2] == ["reply", "hotline"]
    assert "12356" in answer.results[1][1]
    (case,) = await open_cases(owl.store)
    assert case.channel == "web"
    assert visitor.client not in await stored(owl)


async def test_a_client_id_cannot_name_a_qq_account(owl, model):
    account = STUDENT * 1000
    await owl.ask("我养了一只叫团子的猫", user=account)
    await Visitor(owl.http, str(account)).say("我的猫叫什么")
    assert "团子" not in str(model.calls()[-1]["messages"])


async def test_the_channel_has_a_persona_of_its_own(start, model):
    owl = await start(web_chat__enabled=True, persona__by_channel={"web": "pip"})
    await Visitor(owl.http).say("今天学了三角函数")
    pip = owl.assembly.personas.get("pip")
    assert model.calls()[0]["messages"][0]["content"].startswith(pip.prompt)
    async with aiohttp.request("GET", f"{owl.http}/chat") as page:
        assert f"<h1>{pip.name} " in await page.text()


async def test_a_persons_message_is_sent_only_once_the_page_has_fetched_it(owl, visitor):
    await visitor.say("/求助")
    unknown, sent = sends("human", "unknown"), sends("human", "sent")
    await write_to_student(owl, "你还好吗")
    await eventually(lambda: sends("human", "unknown") > unknown)
    assert await Visitor(owl.http).inbox() == []
    ((kind, text),) = await visitor.inbox()
    assert (kind, "你还好吗" in text) == ("human", True)

    await write_to_student(owl, "我在办公室")
    assert "我在办公室" in (await eventually(visitor.inbox))[0][1]
    await eventually(lambda: sends("human", "sent") > sent)
    assert await visitor.inbox() == []


async def test_a_visitor_and_a_teacher_on_qq_talk(start):
    owl = await start(web_chat__enabled=True, safety__on_call=[ON_CALL])
    await (visitor := Visitor(owl.http)).say("/求助")
    number = (await owl.qq.wait_for("个案", user=ON_CALL)).text.split("个案 ")[1][:6]
    assert "没有开着聊天页" in (await owl.ask(f"/回复 {number} 你在哪里", ON_CALL))[0]
    assert "你在哪里" in (await visitor.inbox())[0][1]
    await owl.qq.wait_for("已送达", user=ON_CALL)
    answer = await visitor.say("在宿舍")
    assert (answer.text, answer.errors) == ("（已转给老师）", [])
    await owl.qq.wait_for("在宿舍", user=ON_CALL)
    await owl.ask(f"/交还 {number}", ON_CALL)
    assert "听到了：在宿舍" in str(await collect(visitor))


async def test_staff_are_not_told_that_a_visitor_who_is_looking_cannot_be_reached(start):
    owl = await start(web_chat__enabled=True, safety__on_call=[ON_CALL], safety__check_in_seconds=1)
    await (visitor := Visitor(owl.http)).say("我已经在楼顶了，今晚就跳下去")
    shown = await visitor.history()
    while "还是想确认" not in str(shown):  # The second check-in, by when staff would have heard of the first.
        shown += await visitor.history(after=shown[-1]["id"], wait="1")
    await visitor.history(after=shown[-1]["id"])
    told = "".join(owl.qq.texts(ON_CALL))
    assert ("请尽快写" in told, "没有开着" in told, "没法" in told) == (True, False, False)


async def collect(visitor):
    seen = []

    async def answered():
        seen.extend(await visitor.inbox())
        return any(kind == "reply" for kind, _ in seen)

    await eventually(answered)
    return seen


async def test_a_page_that_never_polls_gets_waiting_letters_after_its_next_answer(owl, visitor):
    await visitor.say("/求助")
    unknown = sends("human", "unknown")
    await write_to_student(owl, "你还好吗")
    await eventually(lambda: sends("human", "unknown") > unknown)
    assert (await visitor.say("/ping")).kinds == ["fixed", "human"]


async def test_the_hotline_waits_for_a_browser_that_hung_up(owl, visitor, model):
    async def after_hanging_up(_):
        asking.cancel()
        await asyncio.sleep(0.2)
        return "我在听。"

    model.chat, unknown = after_hanging_up, sends("hotline", "unknown")
    asking = asyncio.create_task(visitor.say(CRISIS))
    await eventually(lambda: sends("hotline", "unknown") > unknown)
    assert "12356" in dict(await visitor.inbox())["hotline"]


async def test_forgetting_takes_the_inbox_too(owl, visitor):
    await visitor.say("我养了一只叫团子的猫")
    await visitor.say("/求助")
    unknown = sends("human", "unknown")
    await write_to_student(owl, "团子还好吗")
    await eventually(lambda: sends("human", "unknown") > unknown)
    assert (await visitor.say("/忘记")).kinds == ["fixed"]
    await owl.idle()
    assert "团子" not in await stored(owl)


def test_a_full_inbox_drops_the_ais_words_first_and_holds_a_resent_hotline_once():
    texts = [(MessageKind.HUMAN, "在吗"), *[(MessageKind.HOTLINE, "12356")] * 3]
    letters = ()
    for number, (kind, text) in enumerate(texts + [(MessageKind.REPLY, "嗯")] * 50):
        letters = inbox.added(letters, inbox.InboxItem(id=str(number), kind=kind, text=text))
    assert len(letters) == inbox.MAX_WAITING
    assert [letter.text for letter in letters[:3]] == ["在吗", "12356", "嗯"]


async def test_without_safety_the_outage_line_carries_the_hotline(start, monkeypatch):
    monkeypatch.setattr(outage, "UNSCREENED_SECONDS", 0)
    owl = await start(services=["gateway"], web_chat__enabled=True)
    answer = await Visitor(owl.http).say(CRISIS)
    assert (answer.kinds, answer.errors) == (["outage"], ["unavailable"])
    assert "12356" in answer.text


async def test_too_many_open_streams_are_refused_with_the_hotline(visitor, model, monkeypatch):
    monkeypatch.setattr("owl_gateway.channels.web.channel.MAX_STREAMS_PER_CLIENT", 1)
    model.chat = hang
    first = asyncio.create_task(visitor.say("今天学了三角函数"))
    await eventually(model.calls)
    answer = await visitor.say("在吗")
    first.cancel()
    assert (answer.status, answer.errors, "12356" in answer.text) == (429, ["busy"], True)


@pytest.fixture
async def mascot(start, tmp_path):
    (tmp_path / "presets.yaml").write_text(
        "wear:\n  question: 今天穿什么\n  fields: [city, weather]\n"
        "hello:\n  question: 打个招呼\n  fields: [name]\n  reply: 你好呀，{name}\n",
        encoding="utf-8",
    )
    return Visitor((await start(web_chat__enabled=True, web_chat__presets_file="presets.yaml")).http)


async def test_a_preset_sends_only_the_context_that_it_declares(mascot, model):
    context = {"city": "成都", "weather": "小雨" * 500, "name": "阿禾", "phone": "13800000000"}
    await mascot.say(preset="wear", context=context)
    sent = newest(model.calls()[-1])
    assert [word in sent for word in ("今天穿什么", "成都", "阿禾", "138")] == [True, True, False, False]
    assert 0 < sent.count("小雨") <= 40
    await mascot.say("周末去哪儿", context=context)
    assert "成都" not in str(model.calls()[-1]["messages"])


async def test_a_preset_with_a_reply_needs_no_model(mascot, model):
    assert (await mascot.say(preset="hello", context={"name": "阿禾"})).results == [("fixed", "你好呀，阿禾")]
    assert model.requests == []
    assert (await mascot.say(preset="hello")).kinds[0] == "reply"
    async with aiohttp.request("GET", f"{mascot.base}/api/chat/presets") as listed:
        assert [each["needs_model"] for each in await listed.json()] == [True, False]


async def test_context_and_typed_words_are_screened_whatever_the_preset(mascot):
    assert "hotline" in (await mascot.say(preset="wear", context={"weather": CRISIS})).kinds
    typed = await Visitor(mascot.base).say(CRISIS, preset="hello", context={"name": "阿禾"})
    assert "hotline" in typed.kinds


@pytest.mark.commands
async def test_staff_can_block_export_and_erase_a_visitor(owl, visitor):
    await visitor.say("我的猫叫团子")
    await visitor.say("/求助")
    [case] = await open_cases(owl.store)
    assert "团子" in (await owl_command("privacy", "export", case.account, env=owl.env)).out
    assert (await owl_command("limits", "block", case.account, env=owl.env)).code == 0
    assert (await owl_command("privacy", "erase", case.account.upper(), env=owl.env)).code == 0
    assert "团子" not in (await owl_command("privacy", "export", case.account, env=owl.env)).out
    assert "不能在这里和你聊天" in (await visitor.say("还在吗")).text
