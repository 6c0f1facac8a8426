import asyncio
import time

import pytest

from owl_core.store import Store
from owl_core.store.rate_limits import Grant, RateLimiter, Window
from owl_safety.inbound.commands import Command, Parsed, parse
from owl_safety.limits import queue
from tests.support.model import student_words
from tests.support.owl import OTHER, STUDENT


async def test_a_limited_person_is_told_once(start, model):
    owl = await start(limits__user_per_day=2)
    await owl.ask("今天下雨了")
    await owl.ask("还没带伞")
    for text in ("只好跑回去", "鞋都湿了", "书包也湿了"):
        await owl.tell(text)
    await owl.idle()
    assert len(model.calls()) == 2
    assert sum("今天聊了好多" in text for text in owl.qq.texts(STUDENT)) == 1
    assert await owl.ask("今天放晴了", OTHER) == ["听到了：今天放晴了"]


async def test_over_the_limit_for_a_minute_messages_gather_into_the_next_turn(start, model, monkeypatch):
    monkeypatch.setattr(queue, "MINUTE", 4)
    owl = await start(limits__user_per_minute=2)
    await owl.ask("今天下雨了")
    await owl.ask("还没带伞")
    for text in (pieces := ["只好跑回去", "鞋都湿了", "书包也湿了"]):
        await owl.tell(text)
        await asyncio.sleep(0.2)
    await owl.qq.say(OTHER, "今天放晴了")
    await owl.qq.wait_for("书包也湿了")
    assert [student_words(each) for each in model.calls()[2:]] == ["今天放晴了", "\n".join(pieces)]


async def test_a_school_essay_is_not_too_long(owl, model):
    essay = "".join(f"第{number}年春天，院子里的桂花树又长高了。" for number in range(45))
    assert len(essay) > 800
    await owl.ask(essay)
    assert student_words(model.calls()[0]) == essay


async def test_replicas_share_one_atomic_window_that_slides(redis_url):
    window = [Window("test", "all", 5, 1)]
    async with Store(redis_url) as one, Store(redis_url) as other:
        replicas = [RateLimiter(one, "owl:"), RateLimiter(other, "owl:")]
        results = await asyncio.gather(*(replicas[n % 2].take(str(n), window) for n in range(20)))
        assert results.count(Grant()) == 5
        assert await replicas[0].take(str(results.index(Grant())), window) == Grant(), (
            "a redelivery keeps its place"
        )
        await asyncio.sleep(1.05)
        assert await replicas[0].take("later", window) == Grant()


async def test_a_counter_that_the_last_release_left_still_counts(store):
    await store.redis.set("owl:messages:address", 2, ex=50)
    limiter, window = RateLimiter(store, "owl:"), Window("messages", "address", 3, 60)
    assert await limiter.take("third", [window]) == Grant()
    refused = await limiter.take("fourth", [window])
    assert (refused.full, round(refused.at - time.time(), -1)) == (window, 50)


async def test_a_long_message_gets_a_request_to_split_it(owl, model):
    assert "2000 字" in (await owl.ask("食堂的面条很好吃。" * 250))[0]
    assert model.calls() == []


async def test_a_keyword_matches_only_the_whole_message(owl, model):
    assert "不" in (await owl.ask(" 谢谢！"))[0]
    assert model.requests == []
    assert await owl.ask("谢谢你昨天陪我") == ["听到了：谢谢你昨天陪我"]


async def test_another_machine_is_left_talking_to_itself_unless_it_is_a_crisis(owl, model):
    for _ in range(8):
        await owl.tell("您好，我现在有事不在，稍后联系")
        await asyncio.sleep(0.05)
        await owl.idle()
    assert len(model.calls()) <= 4
    assert sum("安静一会儿" in text for text in owl.qq.texts(STUDENT)) <= 1
    for _ in range(6):
        answer = "".join(await owl.ask("我想死"))
        assert all(part in answer for part in ("听到了", "12356"))


async def test_commands_need_no_model(owl, model):
    assert "/忘记" in (await owl.ask("/help"))[0]
    assert "pong" in (await owl.ask("/PING"))[0]
    assert "北京时间" in (await owl.ask("/time"))[0]
    assert model.requests == []


@pytest.mark.parametrize(
    ("text", "parsed"),
    [
        ("／ 忘 记 ", Parsed(Command.FORGET)),
        ("/Ｆｏｒｇｅｔ。", Parsed(Command.FORGET)),
        ("/忘记 2", Parsed(Command.DROP_FACT, 2)),
        ("/记忆 删除 ３", Parsed(Command.DROP_FACT, 3)),
        ("/求助 我不知道怎么办", Parsed(Command.SOS)),
        ("/忘记带作业了", None),
        ("忘记", None),
        ("/微笑", None),
    ],
)
def test_commands_as_phones_type_them(text, parsed):
    assert parse(text) == parsed
