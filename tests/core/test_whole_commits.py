"""A commit that Redis cannot carry out changes nothing, and leaves its entry unacknowledged."""

import contextlib
import random
import time

import pytest
from redis.exceptions import ResponseError

from owl_core.contracts.events import Origin
from owl_core.store import Store, Transaction, timers
from tests.core.test_bus import KEY, alarm, handled, listen

MAKERS = {
    "string": ("SET", "1"),
    "hash": ("HSET", "a", "1"),
    "list": ("RPUSH", "a"),
    "set": ("SADD", "a"),
    "zset": ("ZADD", 1, "a"),
    "stream": ("XADD", "1-1", "a", "1"),
}
TYPED_STEPS = {
    "hash": ["HSET key a 1 b 2", "HSETNX key a 1", "HDEL key a"],
    "list": ["LPUSH key a", "RPUSH key a b", "LTRIM key 1 -1"],
    "set": ["SADD key a", "SREM key a"],
    "zset": [
        "ZADD key 1.5 a",
        "ZADD key XX 1e-05 a",
        "ZREM key a",
        "ZREMRANGEBYRANK key 0 -1",
        "ZREMRANGEBYSCORE key (0 +inf",
        "KEEP key other words 60000 0 0",
        "ERASE key other 5 60000",
    ],
    "stream": ["XADD key * a 1", "XADD key MAXLEN ~ 5 * a 1", "XDEL key 1-1", "XTRIM key MINID 5"],
    "string": ["ERASE other key 5 60000"],
}
UNTYPED_STEPS = [
    "SET key 1",
    "SET key 1 NX PX 60000",
    "DEL other key",
    "UNLINK key",
    "PEXPIRE key 60000",
    "PERSIST key",
    "RENAME key other",
    "RENAME other key",
]
ALL_STEPS = [*UNTYPED_STEPS, *(step for steps in TYPED_STEPS.values() for step in steps)]


async def make(store, key, kind):
    await store.redis.execute_command(MAKERS[kind][0], key, *MAKERS[kind][1:])


async def handling(store):
    """The transaction of a handler that has taken an entry and planned one good write."""
    await store.redis.xgroup_create(KEY, "g", "0", mkstream=True)
    entry = await store.redis.xadd(KEY, {"type": "Alarm"})
    await store.redis.xreadgroup("g", "me", {KEY: ">"})
    tx = Transaction(store, Origin(), (KEY, "g", entry))
    tx.command("SET", "first", "written")
    return tx


async def changes(store):
    """How many writes Redis has counted, acknowledgements included."""
    return (await store.redis.info("persistence"))["rdb_changes_since_last_save"]


async def assert_refused_whole(tx, error):
    before = await changes(tx.store)
    with pytest.raises(ResponseError, match=error):
        await tx.commit()
    assert await changes(tx.store) == before
    assert (await tx.store.redis.xpending(KEY, "g"))["pending"] == 1


@pytest.mark.parametrize(("needs", "step"), [(kind, step) for kind in MAKERS for step in TYPED_STEPS[kind]])
async def test_a_step_takes_its_own_type_of_key_and_any_other_stops_the_whole_commit(store, needs, step):
    tx = await handling(store)
    tx.command(*step.split())
    for kind in MAKERS.keys() - {needs}:
        await make(store, "key", kind)
        await assert_refused_whole(tx, "WRONGTYPE")
        await store.redis.delete("key")
    await make(store, "key", needs)
    assert await tx.commit() == "done"


@pytest.mark.parametrize(
    ("steps", "error"),
    [
        (["SET key 1", "HSET key a 1"], "WRONGTYPE"),
        (["RENAME missing key"], "exists"),
        (["HDEL other a", "RENAME other key"], "exists"),
        (["RENAME other key", "ZADD key 1 a"], "WRONGTYPE"),
        (["SADD key " + "a " * 9000], "too many"),
    ],
)
async def test_a_step_that_would_fail_after_the_ones_before_it_stops_the_whole_commit(store, steps, error):
    await make(store, "other", "hash")
    tx = await handling(store)
    for step in steps:
        tx.command(*step.split())
    await assert_refused_whole(tx, error)


async def test_a_key_may_change_its_type_once_it_is_deleted(store):
    await make(store, "key", "hash")
    tx = await handling(store)
    tx.command("DEL", "key")
    tx.command("RPUSH", "key", "a")
    assert await tx.commit() == "done"
    assert await store.redis.lrange("key", 0, -1) == ["a"]


async def test_random_plans_with_spoilt_arguments_are_whole_or_not_at_all(store):
    chance, outcomes = random.Random(0), set()
    spoilers = ["", "-1", "0", "-0", "01", "1.5", "1e999", "nan", "inf", "(", "１", "9" * 25, "1-", "NX", "*"]
    for _ in range(600):
        await store.redis.delete("key", "other", KEY)
        for key in chance.sample(["key", "other"], chance.randrange(3)):
            await make(store, key, chance.choice(list(MAKERS)))
        tx = await handling(store)
        for step in map(str.split, chance.choices(ALL_STEPS, k=3)):
            if chance.random() < 0.5:
                place = chance.randrange(2, len(step) + 1)
                step[place : place + 1] = chance.choices(spoilers, k=chance.randrange(2))
            with contextlib.suppress(ValueError):
                tx.command(*step)
        before = await changes(store)
        try:
            outcomes.add(await tx.commit())
        except ResponseError:
            outcomes.add("refused")
            assert await changes(store) == before
    assert outcomes == {"done", "refused"}


@pytest.mark.parametrize(
    "step", ["ZADD key nan a", "SET key 1 PX 0", "HSET key a", "XADD key 1-1 a 1", "INCR key"]
)
async def test_a_step_that_redis_might_refuse_cannot_be_planned(store, step):
    with pytest.raises(ValueError, match=f"cannot hold this {step.split()[0]}"):
        Transaction(store, Origin()).command(*step.split())


async def test_a_command_that_the_user_may_not_run_stops_the_whole_commit(own_redis):
    async with Store(own_redis.url) as store:
        tx = await handling(store)
        tx.command("UNLINK", "key")
        await store.redis.execute_command("ACL", "SETUSER", "default", "-unlink")
        await assert_refused_whole(tx, "UNLINK is forbidden")


@pytest.mark.parametrize(
    "step", ["DEL key", "ZREM key a", "XADD key * a 1", "KEEP key other words 60000 0 0"]
)
async def test_a_full_redis_takes_all_of_a_handlers_commit_and_none_of_a_refusable_one(own_redis, step):
    async with Store(own_redis.url) as store:
        accepted, new = await handling(store), Transaction(store, Origin())
        new.refusable = True
        for tx in (accepted, new):
            tx.command(*step.split())
            tx.command("SET", "last", "written")
        await store.redis.config_set("maxmemory", 1)
        await assert_refused_whole(new, "memory")
        assert await accepted.commit() == "done"
        assert await store.redis.mget("first", "last") == ["written", "written"]


async def test_a_timer_whose_stream_refuses_it_is_kept_and_holds_up_no_other(runtime, store, monkeypatch):
    monkeypatch.setattr(timers, "RETRY_SECONDS", 0.1)
    await store.redis.set("broken", "not a stream")
    await store.redis.zadd(timers.TIMERS, {"first": 0})
    await store.redis.hset(timers.TIMER_EVENTS, "first", "broken Alarm {}")
    tx = Transaction(store, Origin())
    tx.schedule("second", time.time(), alarm("second"))
    await tx.commit()
    listen(runtime)
    await runtime.start()
    assert await handled(store, 1) == ["second"]
    await store.redis.delete("broken")
    assert await store.redis.xread({"broken": 0}, block=4000)
