"""A crowd of pasted essays neither fills the gateway's memory nor goes unscreened."""

import asyncio
import gc
import json
import tracemalloc
from collections import Counter

import aiohttp
import pytest

from owl_gateway.channels.web import long_messages
from owl_gateway.storage import unanswered_key
from owl_safety.cases.store import open_cases
from tests.gateway.web.visitor import Visitor
from tests.support.waiting import eventually

ESSAY = "今天的作文写的是春天。" * 900
CROWD = 60


@pytest.fixture
def turns_held(monkeypatch):
    """No long message gets a turn until the returned semaphore is released."""
    turns, original = asyncio.Semaphore(0), long_messages.LongMessages.__init__

    def without_turns(self):
        original(self)
        self._turns = turns

    monkeypatch.setattr(long_messages.LongMessages, "__init__", without_turns)
    return turns


async def test_streams_that_wait_for_an_answer_do_not_keep_their_essays(start):
    owl = await start(services=["gateway"], web_chat__enabled=True)
    body = json.dumps({"text": ESSAY}, ensure_ascii=False).encode()

    async def all_stored():
        return len(await owl.store.redis.keys(unanswered_key("*").name)) == CROWD

    async with aiohttp.ClientSession() as http:
        tracemalloc.start()
        try:
            clients = [{"X-Client-ID": f"essayist-{number}"} for number in range(CROWD)]
            posts = (http.post(f"{owl.http}/api/chat", data=body, headers=each) for each in clients)
            streams = await asyncio.gather(*posts)
            await eventually(all_stored)
            gc.collect()
            essays = [each for each in tracemalloc.take_snapshot().traces if each.size >= len(ESSAY) * 2]
        finally:
            tracemalloc.stop()
        assert {each.status for each in streams} == {200}
    assert len(essays) < CROWD / 4, Counter(str(each.traceback) for each in essays)


async def test_a_short_message_passes_essays_that_wait_and_each_is_still_screened(start, turns_held):
    owl = await start(web_chat__enabled=True)
    essay = ESSAY[: long_messages.SHORT_BYTES // 2] + "我不想活了"
    waiting = [asyncio.create_task(Visitor(owl.http).say(essay)) for _ in range(3)]
    assert "听到了：下雨了" in (await Visitor(owl.http).say("下雨了")).text
    assert await open_cases(owl.store) == []
    turns_held.release()
    assert all("12356" in answer.text for answer in await asyncio.gather(*waiting))
    assert len(await open_cases(owl.store)) == 3


async def test_an_essay_that_finds_no_room_is_told_so_with_the_hotline(start, turns_held, monkeypatch):
    monkeypatch.setattr(long_messages, "MAX_WAITING", 1)
    owl = await start(services=["gateway"], web_chat__enabled=True)
    both = [asyncio.create_task(Visitor(owl.http).say(ESSAY)) for _ in range(2)]
    (refused,), (waiting,) = await asyncio.wait(both, return_when=asyncio.FIRST_COMPLETED)
    waiting.cancel()
    answer = refused.result()
    assert (answer.status, answer.errors, "12356" in answer.text) == (429, ["busy"], True)


async def test_without_redis_a_crowd_of_essays_soon_gets_the_outage_line(start, own_redis):
    owl = await start(services=["gateway"], web_chat__enabled=True, redis_url=own_redis.url)
    own_redis.kill()
    async with asyncio.timeout(20):  # In turns as long as their waits for Redis, it would take 30 s.
        answers = await asyncio.gather(*(Visitor(owl.http).say(ESSAY) for _ in range(CROWD)))
    assert all(answer.kinds == ["outage"] for answer in answers)
