"""The transcript, message ids, and when a person's message counts as delivered."""

import asyncio

from owl_core.clock import DAY, HOUR
from owl_safety.cases.store import file_key, open_cases
from tests.gateway.web.test_web_conversation import sends, stored, write_to_student
from tests.gateway.web.visitor import Visitor
from tests.memory.recollection import Held
from tests.support.waiting import eventually


async def texts(visitor, **query):
    return [each["text"] for each in await visitor.history(**query)]


async def deliveries(owl):
    (case,) = await open_cases(owl.store)
    return [note.delivery for note in (await owl.store.read(file_key(case.person))).of("teacher")]


async def unread_message(owl, visitor, text):
    await visitor.say("/求助")
    unknown = sends("human", "unknown")
    await write_to_student(owl, text)
    await eventually(lambda: sends("human", "unknown") > unknown)


async def test_history_is_oldest_first_and_ones_own(owl, visitor):
    await visitor.say("今天学了三角函数", id="first")
    history = await visitor.history()
    assert [(each["from"], each["kind"]) for each in history] == [
        ("student", "message"),
        ("owl", "reply"),
        ("owl", "notice"),
    ]
    assert await visitor.history(after="first") == history[1:]
    assert await visitor.history(after="unknown") == await visitor.history() == history
    assert await Visitor(owl.http).history() == []


async def test_the_same_id_is_the_same_message_before_and_after_its_answer(owl, visitor, model):
    model.chat = held = Held()
    both = [asyncio.create_task(visitor.say("今天学了数列", id=7)) for _ in range(2)]
    await held.reached()
    held.release()
    answers = [*await asyncio.gather(*both), await visitor.say("今天学了数列", id="7")]
    assert [answer.kinds.count("reply") for answer in answers] == [1, 1, 1]
    assert (len(model.calls()), (await texts(visitor)).count("今天学了数列")) == (1, 1)
    assert (await Visitor(owl.http).say("还学了向量", id=7)).results[0] == ("reply", "听到了：还学了向量")


async def test_a_persons_message_is_delivered_once_a_page_has_shown_it(owl, visitor):
    await unread_message(owl, visitor, "你还好吗")
    last = (await visitor.history())[-1]
    await owl.idle()
    assert (last["from"], await deliveries(owl)) == ("person", ["waiting"])
    assert await visitor.history(after=last["id"]) == []
    await owl.idle()
    assert (await deliveries(owl), (await visitor.history())[-1]) == (["sent"], last)


async def test_what_the_inbox_gave_out_stays_in_the_history(owl, visitor):
    await unread_message(owl, visitor, "你还好吗")
    assert "你还好吗" in (await texts(visitor))[-1]
    ((_, text),) = await visitor.inbox()
    assert (await texts(visitor))[-1] == text


async def test_an_unread_message_outlasts_the_transcript(start):
    owl = await start(web_chat__enabled=True, memory__history_hours=2)
    await unread_message(owl, visitor := Visitor(owl.http), "你还好吗")
    redis = owl.store.redis
    (transcript,), (inbox,) = await redis.keys("*web-transcript"), await redis.keys("*web-inbox")
    assert (await redis.ttl(transcript) <= 2 * HOUR, await redis.ttl(inbox) > 6 * DAY) == (True, True)
    await redis.delete(transcript)
    (message,) = await visitor.history()
    await visitor.history(after=message["id"])
    assert (await visitor.history(), await redis.exists(inbox)) == ([message], 0)


async def test_a_reset_keeps_only_an_unread_message_and_an_erasure_nothing(owl, visitor):
    await visitor.say("我养了一只叫团子的猫")
    await unread_message(owl, visitor, "你还好吗")
    await visitor.say("/重置", {"X-Reads-History": "1"})
    assert [each["from"] for each in await visitor.history()] == ["person", "owl"]
    await visitor.say("还有一只叫年糕")
    assert (await visitor.say("/忘记")).events[0]["forgotten"]
    await owl.idle()
    assert (await visitor.history(), "年糕" in await stored(owl)) == ([], False)


async def test_consent_has_a_way_back_from_every_step(start):
    owl = await start(web_chat__enabled=True, safety__consent=True)
    visitor = Visitor(owl.http)

    async def choices(text):
        return (await visitor.say(text)).events[0].get("choices", [])

    assert await choices("你好") == ["同意", "不同意"]
    assert "同意" in await choices("不同意")
    ages = await choices("同意")
    assert "没看明白" in (await visitor.say("高二")).text
    assert "监护人同意" in await choices(ages[0])
    assert await choices("上一步") == ages
    assert "上一步" in await choices(ages[1])
    assert await choices("妈妈 13800001111") == []
    assert (await visitor.say("今天学了数列")).kinds == ["reply"]
