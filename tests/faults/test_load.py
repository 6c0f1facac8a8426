"""Backlogs, long runs and many calls."""

import asyncio
import itertools
import json
import random
import time

import psutil
import pytest
from aiohttp import web

from owl_core.bus.consumer import ABANDONED_MS
from owl_core.contracts.events import JobReady, Origin, Purpose, Stream
from owl_core.contracts.payloads import STALE_SECONDS, Job, job_key
from owl_core.contracts.records import stream_key
from owl_core.store import Store, Transaction
from owl_ops.config.settings import SERVICES
from tests.faults.bounds import unbounded_keys
from tests.faults.cluster import CRISIS, HOTLINE, NO_BUDGETS, NO_RATE_LIMITS, PATIENCE, STALE, Cluster, size
from tests.faults.storm import FIRST_USER, marker
from tests.support import lanes
from tests.support.model import hang
from tests.support.owl import NOTICE, STUDENT
from tests.support.waiting import eventually

BACKLOG, CALLS = 1000, 10_000
WAITING = {Stream.TURNS: 120, "outbound:qq": 40}
"""Of a thousand. Admission follows QQ's pace, so the rest wait in memory or are turned away."""
SOAK_MESSAGES, SOAK_PEOPLE = size("SOAK_MESSAGES", 1000), size("SOAK_PEOPLE", 100)
MB = 2**20

pytestmark = [pytest.mark.faults, pytest.mark.timeout(600 + SOAK_MESSAGES // 10)]


async def queued(redis, stream, count):
    async def enough():
        return await redis.xlen(stream_key(stream)) >= count

    await eventually(enough, PATIENCE)


@lanes.DEADLINES
@pytest.mark.parametrize("stream", WAITING, ids=["for the model", "for QQ"])
async def test_a_hotline_passes_the_most_turns_that_can_be_waiting(stream, redis_url, model, tmp_path):
    if stream == Stream.TURNS:
        model.chat = hang
    pile_up = {"limits__global_per_minute": 0, "llm__timeout_seconds": 170, "safety__second_opinion": False}
    async with Cluster(redis_url, model, tmp_path, scale=1, **pile_up) as cluster:
        for user in range(FIRST_USER, FIRST_USER + BACKLOG):
            await cluster.qq.say(user, "这道题怎么做")
        await queued(cluster.redis, stream, WAITING[stream])
        asked = time.time()
        await cluster.qq.say(STUDENT, CRISIS)
        waited = (await cluster.qq.wait_for(HOTLINE, STUDENT)).at - asked
        print(f"hotline after {waited:.2f} s")
        assert waited < 6
        assert await cluster.redis.xlen(stream_key(stream)) > WAITING[stream] / 2


@lanes.DEADLINES
@pytest.mark.parametrize("names", [SERVICES, ["up"]], ids=["five", "one"])
async def test_a_hotline_passes_a_thousand_messages_that_have_only_just_arrived(
    names, redis_url, model, tmp_path
):
    async with Cluster(redis_url, model, tmp_path, names, scale=1) as cluster:
        for user in range(FIRST_USER, FIRST_USER + BACKLOG):
            await cluster.qq.say(user, "这道题怎么做")
        asked = time.time()
        await cluster.qq.say(STUDENT, CRISIS)
        waited = (await cluster.qq.wait_for(HOTLINE, STUDENT, timeout=PATIENCE)).at - asked
        print(f"hotline after {waited:.2f} s")
        assert waited < 8  # Its 5 s count from when the gateway has worked through to it.


async def test_a_thousand_stale_turns_get_one_apology_each_and_cost_nothing(start, model, monkeypatch):
    at_once = {"limits__global_per_minute": 0, "onebot__send_gap_seconds": 0}
    owl = await start(["gateway", "safety", "memory"], safety__second_opinion=False, **at_once)
    for user in range(FIRST_USER, FIRST_USER + BACKLOG):
        await owl.qq.say(user, "这道题怎么做")
    await queued(owl.store.redis, Stream.TURNS, BACKLOG)
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + STALE_SECONDS)
    await start(["llm"])

    def answers():
        return [sent for sent in owl.qq.sent if any(words in sent.text for words in STALE)]

    await eventually(lambda: len(answers()) >= BACKLOG, PATIENCE)
    await owl.idle()
    assert len({sent.user for sent in answers()}) == len(answers()) == BACKLOG
    assert not model.calls()


class Tally(list):
    """Counts requests without keeping them."""

    def append(self, _):
        pass


async def test_memory_levels_off_and_every_key_is_bounded(redis_url, model, tmp_path):
    model.requests, model.chat = Tally(), "听到了，慢慢说。"
    async with Cluster(redis_url, model, tmp_path, **NO_RATE_LIMITS | NO_BUDGETS) as cluster:
        qq, samples = cluster.qq, []
        processes = {each.words[-1]: psutil.Process(each.process.pid) for each in cluster.processes}
        for first in range(0, SOAK_MESSAGES, 50):
            wave = range(first, first + 50)
            for number in wave:
                words = CRISIS if number % 101 == 0 else "/忘记" if number % 997 == 1 else "今天学了"
                words += "" if words.startswith("/") else f" {marker(number)}"
                await qq.say(FIRST_USER + number % SOAK_PEOPLE, words)
            await eventually(
                lambda: len({s.user for s in qq.sent if not s.text.startswith(NOTICE)}) >= 50, PATIENCE
            )
            for record in (qq.sent, qq.history, qq.actions):
                record.clear()
            samples.append({name: each.memory_info().rss / MB for name, each in processes.items()})
        await cluster.settled()
        quarters = [samples[len(samples) * part // 4 - 1] for part in (1, 2, 3, 4)]
        print(json.dumps({name: [round(each[name], 1) for each in quarters] for name in processes}))
        print(
            "Redis:", (await cluster.redis.info("memory"))["used_memory_human"], await cluster.redis.dbsize()
        )
        assert await unbounded_keys(cluster.redis, SOAK_PEOPLE) == []
        for name in processes:
            assert quarters[3][name] - quarters[1][name] < 4, name


async def test_ten_thousand_calls_reconcile_to_the_token(own_redis, model, tmp_path):
    """Billing is killed again and again, and jobs and usage are redelivered while their first copies run."""
    dice, charged = random.Random(1), []

    def answer(_):
        hit, miss, output = 64 * dice.randrange(30), dice.randrange(1, 500), dice.randrange(1, 300)
        charged.append((hit, miss, output))
        usage = {"prompt_tokens": hit + miss, "prompt_cache_hit_tokens": hit, "completion_tokens": output}
        return web.json_response(model.completion({}) | {"usage": usage})

    model.requests, model.extraction = Tally(), answer
    names = ["llm", "llm", "billing", "billing"]
    cluster = Cluster(own_redis.url, model, tmp_path, names, **NO_BUDGETS)
    async with Store(own_redis.url) as store, cluster:
        await store.redis.config_set("appendonly", "no")
        await publish_jobs(store)
        kills = 0
        for _ in itertools.takewhile(lambda _: len(charged) < CALLS, range(3000)):
            for stream, group in ((Stream.JOBS, "llm"), (Stream.USAGE, "billing")):
                await abandon_some(store.redis, stream_key(stream), group)
            if len(charged) > (kills + 1) * CALLS / 5:
                kills += 1
                await cluster["billing"].stop(9)
                await cluster["billing"].start(wait=False)
            await asyncio.sleep(0.2)

        async def drained():
            await store.redis.delete(stream_key(Stream.TO_MEMORY))  # Nobody here reads the results.
            return not await cluster.backlog()

        await eventually(drained, PATIENCE)
        totals = (len(charged), *map(sum, zip(*charged, strict=True)))
        print(f"{totals}: {len(charged) - CALLS} calls were made twice; billing was killed {kills} times")
        assert len(charged) > CALLS
        assert kills
        assert cluster.ledger("SELECT count(*), sum(hit), sum(miss), sum(output) FROM calls") == [totals]
        assert cluster.ledger("SELECT sum(calls), sum(hit), sum(miss), sum(output) FROM daily") == [totals]


async def publish_jobs(store):
    job = Job(instructions="Answer in JSON.", lines=("今天学了导数",), max_tokens=40)
    for number in range(CALLS):
        tx = Transaction(store, cause := Origin(person=f"person{number % 200}"))
        tx.put(job_key(cause, cause.id), job)
        tx.publish(JobReady(cause=cause, job=cause.id, purpose=Purpose.EXTRACTION, expires=cause.at + 3600))
        await tx.commit()


async def abandon_some(redis, key, group):
    """Publishes entries again, as a retried write or a replay would, and makes others look abandoned."""
    for _, fields in await redis.xrange(key, count=3):
        await redis.xadd(key, fields)
    if ids := [each["message_id"] for each in await redis.xpending_range(key, group, "-", "+", 20)]:
        await redis.xclaim(key, group, "nobody", 0, ids, idle=ABANDONED_MS, justid=True)
