"""A day's students go through the real pipeline, and what they leave in Redis is scaled up."""

import asyncio
import itertools
import random
import re
from collections import Counter

import pytest

from owl_core.store import Store
from owl_core.store.redis_memory import HISTORY_GIVES_WAY, RESERVE_SHARE, memory_use
from tests.deploy.deployment import megabytes, services
from tests.memory.recollection import rested
from tests.support.redis_server import LocalRedis
from tests.support.waiting import eventually

STUDENTS, MEASURED, TURNS = 5000, 60, 15
OPENINGS = [
    "今天数学课讲了导数的应用",
    "晚自习写完了英语的卷子",
    "下周就要月考了压力好大",
    "中午和同桌去操场打了球",
]
ENDINGS = ["，我觉得还有好多地方要再看看", "，回家以后还想再练一会儿吉他", "，后来又聊了很久周末的安排"]
REPLY = (
    "听起来你今天过得挺充实的，能把这些事一件件做下来已经很不容易了。"
    "要是还有点力气，可以先挑最想弄明白的那一小块看看，剩下的"
)
REPLY_ENDINGS = ["留到明天也来得及。", "留到明天也来得及。", "你想放到哪天呢？"]
BRIEF = ("recent", "numbering", "unanswered", "user_per_minute")
"""Gone within an hour of a student's last message."""
SHARE_IN_ONE_HOUR = 0.25
TABLE_BYTES = 48
"""A key's expiry and hash slots, which MEMORY USAGE leaves out."""


async def chat_for_a_day(owl, user):
    """Never the same line twice running, which the loop breaker would in time turn away."""
    lines = ["".join(pair) for pair in itertools.product(OPENINGS, ENDINGS)]
    random.Random(user).shuffle(lines)
    for line in itertools.islice(itertools.cycle(lines), TURNS):
        since = len(owl.qq.sent)
        await owl.qq.say(user, line)
        await eventually(
            lambda since=since: any(each.user == user and REPLY in each.text for each in owl.qq.sent[since:]),
            60,
        )


async def bytes_by_kind(redis):
    """For one student. A kind of key that not every student has is overhead."""
    sizes, counts = Counter(), Counter()
    for name in {name async for name in redis.scan_iter(count=1000)}:
        kind = re.sub(r":[0-9a-f]{20,}", "", name)
        sizes[kind] += (await redis.memory_usage(name, samples=0) or 0) + TABLE_BYTES
        counts[kind] += 1
    return {kind: size // MEASURED for kind, size in sizes.items() if counts[kind] >= MEASURED}


@pytest.mark.faults
async def test_composes_redis_holds_a_days_students_before_history_gives_way(start, model, tmp_path):
    endings = itertools.cycle(REPLY_ENDINGS)
    model.chat = lambda _: REPLY + next(endings)
    model.extraction = {"grade": "高二", "interests": "吉他、篮球", "upcoming": "下周月考"}
    with LocalRedis(tmp_path / "redis") as server:
        a_day_at_once = {"limits__user_per_minute": 100, "limits__global_per_minute": 0}
        owl = await start(redis_url=server.url, memory__rest_seconds=5, **a_day_at_once)
        users = range(400_000, 400_000 + MEASURED)
        await asyncio.gather(*(chat_for_a_day(owl, user) for user in users))
        for user in users:
            await rested(owl, user)
        await owl.idle()
        sizes = await bytes_by_kind(owl.store.redis)
        overhead = (await memory_use(owl.store.redis)).used - MEASURED * sum(sizes.values())
    each = sum(
        size * (SHARE_IN_ONE_HOUR if any(word in kind for word in BRIEF) else 1)
        for kind, size in sizes.items()
    )
    needed = (overhead + STUDENTS * each) / 2**20
    print(f"Bytes a student: {each:.0f} {sizes}. {STUDENTS} students: {needed:.1f} MB")
    assert needed < HISTORY_GIVES_WAY * maxmemory()


@pytest.mark.faults
async def test_composes_redis_can_rewrite_its_files_when_full_and_busy(tmp_path):
    """Every erasure forks. The copy costs the pages that are written meanwhile."""
    with LocalRedis(tmp_path / "redis", "--appendonly", "yes") as server:
        async with Store(server.url) as store:
            redis, keys, sizes = store.redis, 0, [7000, 900, 700, 400, 250, 200, 150]
            while (await memory_use(redis)).used < (1 + RESERVE_SHARE) * maxmemory() * 2**20:
                await redis.mset({keys + n: random.randbytes(sizes[n % len(sizes)]) for n in range(700)})
                keys += 700
            await eventually(lambda: at_rest(redis))
            await redis.bgrewriteaof()
            while not await at_rest(redis):  # About the writes of 50 turns a second.
                await redis.mset({random.randrange(keys): random.randbytes(size) for size in sizes})
                await asyncio.sleep(0.005)
            info = await redis.info()
    peak = (info["used_memory_rss"] + info["aof_last_cow_size"]) / 2**20
    print(f"Peak: {peak:.0f} MB, of which the fork {info['aof_last_cow_size'] / 2**20:.0f} MB")
    assert peak < megabytes(services()["redis"]["mem_limit"])


async def at_rest(redis):
    return not (await redis.info("persistence"))["aof_rewrite_in_progress"]


def maxmemory():
    command = services()["redis"]["command"]
    return megabytes(command[command.index("--maxmemory") + 1])
