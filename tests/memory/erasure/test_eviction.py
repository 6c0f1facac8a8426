import time

import pytest

from owl_core.clock import DAY, HOUR
from owl_core.contracts.events import Alarm, Handling, Origin, Purpose
from owl_core.contracts.levels import Kind
from owl_core.contracts.payloads import Fragment
from owl_core.contracts.records import Record, stream_key
from owl_core.store.redis_memory import HISTORY_GIVES_WAY, memory_use
from owl_memory.history.conversation import (
    Conversation,
    OpenTurn,
    PastTurn,
    PendingMessage,
    RunningJob,
    Words,
)
from owl_memory.storage import conversation_key
from tests.memory.recollection import QUICK_REST, chat_of, facts_of, rested
from tests.support.owl import metric
from tests.support.redis_server import LocalRedis
from tests.support.waiting import eventually


@pytest.fixture
def url(tmp_path):
    with LocalRedis(tmp_path / "redis") as server:
        yield server.url


async def keep(store, person, age, group="", kind=Kind.NONE, **fields):
    """As the last release stored it: in full, and in no index of ages."""
    history = [PastTurn(words=[Words(ref="r", text="话" * 25)], reply="嗯" * 150, kind=kind, read=True)] * 15
    chat = Conversation(group=group, last_at=time.time() - age, history=history, **fields)
    key = conversation_key(person, group)
    await store.redis.set(key.name, Record.encode(chat), ex=int(DAY - age))
    return key


async def fill_to(store, ratio):
    await store.redis.config_set("maxmemory", int((await memory_use(store.redis)).used / ratio))


async def alarms(store):
    entries = await store.redis.xrange(stream_key(Alarm.home))
    return [Alarm.model_validate_json(fields["event"]).name for _, fields in entries]


async def test_the_oldest_history_gives_way_quickly_and_the_admin_is_told_once(start, url):
    store = (await start(["memory"], redis_url=url)).store
    keys = [await keep(store, f"{n:024x}", 20 * HOUR - 30 * n, group="55" * (n % 2)) for n in range(2000)]
    await fill_to(store, 0.93)

    async def has_room():
        return (await memory_use(store.redis)).ratio < HISTORY_GIVES_WAY

    await eventually(has_room, timeout=5)
    kept = [bool((await store.read(key)).history) for key in reversed(keys)]
    assert kept == sorted(kept, reverse=True)
    assert 1400 < sum(kept) < 1800
    assert await alarms(store) == ["redis_filling"]


async def test_work_in_flight_and_crises_stay_even_in_a_full_redis(start, url):
    store, now = (await start(["memory"], redis_url=url)).store, time.time()
    message = PendingMessage(
        cause=Origin(), fragment=Fragment(id="1", text="话"), care=Handling(), at_once=False
    )
    turn = OpenTurn(id="1", messages=[message])
    reasons = {
        "waiting": [message],
        "open": turn,
        "closing": [turn],
        "gap_until": now + 30,
        "jobs": {"1": RunningJob(purpose=Purpose.SUMMARY, at=now, turns=1)},
        "kind": Kind.SUICIDE,
        "crisis_at": now - HOUR,
    }
    spared = [await keep(store, name, 9 * HOUR, **{name: value}) for name, value in reasons.items()]
    await store.redis.set(conversation_key("broken", "").name, "{", ex=60)
    ordinary = await keep(store, "ordinary", HOUR)
    await store.redis.config_set("maxmemory", 1)

    async def gone():
        return not (await store.read(ordinary)).history

    await eventually(gone)
    assert all([(await store.read(key)).history for key in spared])
    assert await alarms(store) == ["redis_full"]


async def test_after_giving_way_facts_stay_and_the_next_message_does_not_wait(start, url, model):
    owl = await start(redis_url=url, **QUICK_REST)
    model.extraction = {"grade": "高二"}
    await owl.ask("我读高二")
    await rested(owl)
    gaps = metric("owl_order_gaps_total")
    await fill_to(owl.store, 2)  # So small a Redis swings by a tenth with its clients' buffers.

    async def gone():
        return not (await chat_of(owl)).history

    await eventually(gone)
    await owl.store.redis.config_set("maxmemory", 0)
    assert await owl.ask("今天下雨了") == ["听到了：今天下雨了"]
    assert metric("owl_order_gaps_total") == gaps
    assert (await facts_of(owl)).slots["grade"].value == "高二"
    assert "年级：高二" in str(model.calls()[-1])


async def test_a_nearly_full_disk_raises_an_alarm(start, monkeypatch):
    monkeypatch.setattr("owl_memory.erasure.disk_space.LOW_BYTES", 2**60)
    store = (await start(["memory"])).store
    assert await eventually(lambda: alarms(store)) == ["disk_low"]
