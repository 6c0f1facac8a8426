import time

from owl_core.contracts.events import Origin, Position, Received
from owl_core.contracts.payloads import Aside, Fragment, IncomingMessage, incoming_key, unscreened_key
from owl_core.store import Transaction
from owl_safety.inbound.backlog import BacklogReader
from owl_safety.risk import reading
from owl_safety.risk.detector import Detector

CALM, CRISIS = "明天第一节是体育课", "我不想活了"


async def queued(store, person, text, **fields):
    cause = Origin(person=person)
    fragment = Fragment(id=cause.id, text=text, **fields)
    tx = Transaction(store, cause)
    tx.put(incoming_key(cause), IncomingMessage(account="1", fragment=fragment))
    tx.command("ZADD", unscreened_key("qq"), cause.at, cause.id)
    await tx.commit()
    return Received(cause=cause, position=Position(run=0, seq=1)), fragment


async def test_only_what_was_read_whole_and_found_calm_waits_longer_for_the_outage_line(store):
    events = [
        (await queued(store, "calm", CALM))[0],
        (await queued(store, "in danger", CRISIS))[0],
        (await queued(store, "quoting", CALM, asides=(Aside(kind="quote_other", text=CRISIS),)))[0],
        (await queued(store, "screened meanwhile", CALM))[0],
    ]
    await store.redis.zrem(unscreened_key("qq"), events[3].cause.id)
    assert await BacklogReader(store, Detector()).in_danger(events) == {"in danger"}
    dates = await store.redis.zmscore(unscreened_key("qq"), [event.cause.id for event in events])
    assert dates[0] > time.time() + 15
    assert dates[1:] == [events[1].cause.at, events[2].cause.at, None]


async def test_screening_gets_the_reading_that_it_would_have_made(store):
    event, fragment = await queued(store, "in danger", CRISIS)
    reader = BacklogReader(store, detector := Detector())
    await reader.in_danger([event])
    assert reader.recall(fragment) == await reading.assess(detector, CRISIS)
    assert reader.recall(fragment) is None
