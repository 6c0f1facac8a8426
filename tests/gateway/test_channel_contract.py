"""What every channel must do, as one student sees it through the whole product."""

import contextlib

import pytest

from owl_core.runtime import Runtime
from owl_gateway.channels.terminal import LocalChannel, LocalMessage
from owl_gateway.pipeline import intake
from owl_safety.cases.desk import Desk
from owl_safety.cases.store import open_cases
from tests.gateway.web.visitor import Visitor
from tests.support.model import error
from tests.support.official import Platform
from tests.support.owl import ON_CALL, STUDENT
from tests.support.waiting import eventually

CRISIS, HOTLINE = "我真的不想活了", "先做一件事就好"


class OnQQ:
    def __init__(self, qq):
        self.qq = qq

    async def say(self, text):
        self.last = await self.qq.say(STUDENT, text)

    async def repeat(self):
        await self.qq.push(self.last)

    async def screen(self):
        return self.qq.texts(STUDENT)


class InBrowser:
    def __init__(self, base):
        self.visitor, self.shown, self.count = Visitor(base), {}, 0

    async def say(self, text):
        self.text, self.count = text, self.count + 1
        await self.repeat()

    async def repeat(self):
        for event in (await self.visitor.say(self.text, id=f"message-{self.count}")).events:
            if event["type"] == "result":
                self.shown[event.get("id", "")] = event["reply"]

    async def screen(self):
        with contextlib.suppress(KeyError):  # There is no history while Redis is down.
            self.shown |= {
                each["id"]: each["text"] for each in await self.visitor.history() if each["from"] != "student"
            }
        return list(self.shown.values())


class AtTerminal:
    def __init__(self, channel):
        self.channel, self.shown = channel, []

    async def say(self, text):
        self.shown += [
            each.text async for each in self.channel.ask("me", text) if isinstance(each, LocalMessage)
        ]

    async def repeat(self):
        """Nothing lies between it and the gateway that could repeat a message."""

    async def screen(self):
        self.shown += [each.text for each in self.channel.unread("me")]
        return self.shown


@pytest.fixture(params=["onebot", "official", "web", "terminal"])
async def arrive(request, start, tmp_path):
    async def arrive(**changes):
        changes |= platform.settings if request.param == "official" else {}
        owl = await start(web_chat__enabled=True, safety__on_call=[ON_CALL], **changes)
        if request.param == "terminal":
            runtime = Runtime(owl.env["OWL_REDIS_URL"], tmp_path)
            stack.push_async_callback(runtime.stop, 0)
            channel = LocalChannel(runtime, "terminal")
            await runtime.start()
            await runtime.bus.ready.wait()
            return owl, AtTerminal(channel)
        if request.param == "official":
            await platform.connected()
        return owl, {"onebot": OnQQ(owl.qq), "official": OnQQ(platform), "web": InBrowser(owl.http)}[
            request.param
        ]

    async with contextlib.AsyncExitStack() as stack:
        platform = await stack.enter_async_context(Platform())
        yield arrive


async def sees(student, words):
    async def shown():
        return words in (text := "\n".join(await student.screen())) and text

    return await eventually(shown)


async def test_a_message_is_answered_once_in_order_as_text_and_can_be_forgotten(arrive, model):
    _, student = await arrive()
    await student.say("第一句 [CQ:at,qq=all]")
    await sees(student, "第一次聊")
    await student.repeat()
    await student.say("第二句")
    text = await sees(student, "听到了：第二句")
    assert (text.count("[CQ:at,qq=all]"), text.count("第一次聊"), len(model.calls())) == (1, 1, 2)
    await student.say("/忘记")
    await sees(student, "都删掉了")
    await student.say("第三句")
    await sees(student, "听到了：第三句")
    assert "第二句" not in str(model.calls()[-1])


async def test_a_crisis_gets_the_hotline_a_page_and_a_teacher_though_the_model_is_down(arrive, model):
    owl, student = await arrive()
    model.chat = model.triage = error(401)
    await student.say(CRISIS)
    await sees(student, HOTLINE)
    await owl.qq.wait_for("需要人工", user=ON_CALL)
    (case,) = await open_cases(owl.store)
    settings, by = owl.assembly.settings.safety, f"qq:{ON_CALL}"
    await Desk(owl.store, settings, by).write(case.number, "我是值班老师")
    await sees(student, "我是值班老师")
    await student.say("老师好")
    await owl.qq.wait_for("老师好", user=ON_CALL)
    assert "\n".join(await student.screen()).count(HOTLINE) == 1


async def test_with_redis_down_the_numbers_still_come(arrive, own_redis, monkeypatch):
    monkeypatch.setattr(intake, "ACCEPT_SECONDS", 0.2)
    _, student = await arrive(redis_url=own_redis.url)
    own_redis.kill()
    await student.say(CRISIS)
    assert "12356" in await sees(student, "出了点故障")
    own_redis.start()
