import asyncio

import pytest

from owl_core.contracts.events import JobReady, Raised
from owl_core.contracts.levels import Kind
from owl_core.contracts.payloads import Job, job_key
from owl_core.contracts.records import stream_key
from owl_core.store import Transaction
from owl_memory.facts import opinions
from owl_memory.history.conversation import CUT_AT_TURNS, PastTurn, awaiting_opinions
from tests.memory.feed import Feed
from tests.memory.recollection import QUICK_REST, Held, chat_of, rested, whole
from tests.support.waiting import eventually

VEILED = "我把喜欢的书都整理好放在桌上了"


async def with_opinion_out(feed):
    tx = Transaction(feed.store, cause := feed.cause())
    tx.put(job_key(cause, cause.id), Job(instructions="", lines=(), max_tokens=1))
    await tx.commit()
    return cause


async def lines_read(store):
    events = [
        JobReady.model_validate_json(each["event"])
        for _, each in await store.redis.xrange(stream_key("jobs"))
    ]
    return [line for each in events for line in (await store.read(job_key(each.cause, each.job))).lines]


@pytest.mark.parametrize(("level", "mined"), [("critical", False), ("none", True)])
async def test_a_turn_is_mined_only_once_its_late_opinion_finds_no_crisis(start, model, level, mined):
    owl = await start(**QUICK_REST)
    model.triage = held = Held({"level": level})
    await owl.tell(VEILED)
    await owl.qq.wait_for(VEILED)
    await asyncio.sleep(0.5)
    assert not model.calls("extraction")
    held.release()
    await rested(owl)
    assert any(VEILED in whole(call) for call in model.calls("extraction")) is mined
    assert (await chat_of(owl)).history[0].kind.level.is_crisis is not mined


async def test_a_result_that_is_still_on_the_stream_counts_as_out(store):
    cause = Feed(store).cause()
    past = PastTurn(words=[], reply="", pending=awaiting_opinions(cause))
    await store.publish(Raised(cause=cause, kind=Kind.SUICIDE))
    await opinions.settle(Transaction(store, cause), [past], cause.at)
    assert past.pending


async def test_a_turn_raised_while_open_is_never_mined(start):
    feed = Feed((await start(services=["memory"], **QUICK_REST)).store)
    cause = await feed.say(VEILED)
    event, _ = await feed.next_turn()
    await feed.store.publish(Raised(cause=cause, kind=Kind.SUICIDE))
    await feed.answer(event)
    await feed.exchange("我读高二")
    assert await eventually(lambda: lines_read(feed.store)) == ["我读高二"]


async def test_an_opinion_that_never_comes_costs_only_its_own_turn(start, monkeypatch):
    monkeypatch.setattr("owl_memory.history.conversation.OPINION_WAIT_SECONDS", 1)
    feed = Feed((await start(services=["memory"], **QUICK_REST)).store)
    await feed.exchange(VEILED, await with_opinion_out(feed))
    await feed.exchange("我读高二")
    assert await eventually(lambda: lines_read(feed.store)) == ["我读高二"]


async def test_a_summary_leaves_out_raised_turns_and_those_still_in_doubt(start):
    feed = Feed((await start(services=["memory"], memory__facts=False)).store)
    await feed.exchange(VEILED, await with_opinion_out(feed))
    await feed.store.publish(Raised(cause=await feed.exchange(VEILED), kind=Kind.SUICIDE))
    for _ in range(CUT_AT_TURNS - 2):
        await feed.exchange("我读高二")
    assert set(await lines_read(feed.store)) == {"我读高二"}
