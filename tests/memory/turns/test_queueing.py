import asyncio
import time

import pytest

from owl_core.contracts.events import Action, Handling, Raised
from owl_core.contracts.levels import Kind
from owl_core.contracts.payloads import incoming_key
from owl_core.store import Transaction
from owl_memory.turns import session
from tests.memory.feed import Feed


@pytest.fixture
async def feed(start):
    return Feed((await start(services=["memory"], memory__merge_seconds=0)).store)


async def test_a_burst_waits_for_its_latest_place_and_later_messages_join_it(feed):
    place = time.time() + 1
    await feed.say("一", not_before=place - 0.5)
    await feed.say("二", not_before=place)
    await feed.say("三")
    _, turn = await feed.next_turn()
    assert time.time() >= place
    assert turn.words == "一\n二\n三"


@pytest.mark.parametrize("action", [Action.TURN, Action.SKIP])
async def test_a_crisis_releases_a_waiting_burst(feed, action):
    await feed.say("一", not_before=time.time() + 160)
    await feed.say("二", action=action, alarming=True, care=Handling(kind=Kind.SUICIDE))
    assert (await feed.next_turn())[1].words.startswith("一")


@pytest.mark.parametrize("overtakes", [False, True])
async def test_a_raised_message_leaves_the_queue_as_a_crisis(feed, overtakes):
    raised = Raised(cause=feed.cause(), kind=Kind.SUICIDE)
    if overtakes:
        await feed.store.publish(raised)
        await feed.handled()
    await feed.say("一", raised.cause, not_before=time.time() + 160)
    if not overtakes:
        await feed.store.publish(raised)
    assert (await feed.next_turn())[0].care.kind is Kind.SUICIDE


async def test_a_raised_message_in_history_releases_the_burst_after_it(feed):
    cause = await feed.exchange("一")
    await feed.say("二", not_before=time.time() + 160)
    await feed.store.publish(Raised(cause=cause, kind=Kind.SUICIDE))
    assert (await feed.next_turn())[1].words == "二"
    assert (await feed.chat()).history[0].kind is Kind.SUICIDE


async def test_a_raised_message_supersedes_the_open_turn(feed):
    await feed.say("一")
    await feed.next_turn()
    await feed.store.publish(Raised(cause=await feed.say("二"), kind=Kind.SUICIDE))
    event, turn = await feed.next_turn()
    assert (event.care.kind, turn.words) == (Kind.SUICIDE, "一\n二")


async def test_a_raised_message_stops_waiting_for_a_gap(feed):
    next(feed.numbers)
    await feed.store.publish(Raised(cause=await feed.say("二"), kind=Kind.SUICIDE))
    assert (await feed.next_turn())[0].care.kind is Kind.SUICIDE


async def test_a_waiting_message_outlasts_an_erasure_that_was_asked_for_before_it(feed, monkeypatch):
    monkeypatch.setattr(session, "REMINDER_SECONDS", 0.1)
    await feed.say("之前的话")
    await feed.next_turn()
    await feed.say("也是之前的话")
    forget = feed.cause()
    await feed.say("之后的话")
    await asyncio.sleep(1)  # Reminders of messages that are still waiting must not double them.
    assert len((await feed.chat()).waiting) == 2
    tx = Transaction(feed.store, forget)
    tx.erase()
    await tx.commit()
    event, turn = await feed.next_turn()
    assert turn.words == "之后的话"
    await feed.answer(event)
    assert not (await feed.chat()).waiting
    assert await feed.store.read(incoming_key(event.cause)) is None


async def test_a_waiting_message_that_was_stopped_does_not_come_back(feed):
    cause = await feed.say("一", not_before=time.time() + 160)
    await feed.say("别说了", action=Action.STOP)
    assert await feed.store.read(incoming_key(cause)) is None
    assert await feed.store.redis.zcard("owl:timers") == 0
