"""How much OWL asks of Redis. Counts hold on any machine, where times do not."""

import asyncio
import contextlib
import time

from owl_core.contracts.events import Stream
from owl_core.contracts.records import stream_key
from owl_core.store.connection import connect
from tests.support.waiting import eventually

SAYINGS = ["今天的化学实验做了两遍才成功", "放学路上看到一只橘猫", "这周轮到我们组值日", "英语课换了新的座位"]


@contextlib.asynccontextmanager
async def overheard(url):
    """Yields a list that gains each command that a client sends. Those inside a script are left out."""
    commands = []

    async def listen(monitor):
        while (heard := await monitor.next_command())["command"] != "ECHO over":
            if heard["client_type"] != "lua":
                commands.append(heard["command"])

    async with connect(url) as redis, redis.monitor() as monitor:
        listening = asyncio.create_task(listen(monitor))
        yield commands
        await redis.echo("over")
        await listening


async def test_an_ordinary_message_takes_at_most_17_commits_and_15_other_requests(start, redis_url):
    owl = await start(memory__merge_seconds=0.5)  # Long enough for the wait to cost its own commit.
    person, counts = await owl.person(), []

    async def billed():
        return not await owl.store.redis.xlen(stream_key(Stream.USAGE))

    for words in SAYINGS:
        async with overheard(redis_url) as commands:
            await owl.ask(words)
            await eventually(billed)
        own = [command for command in commands if person in command]
        commits = sum('"steps"' in command for command in own)
        counts.append((commits, len(own) - commits))
    # The least is taken, because a conflict repeats a handler, and the first message loads the scripts.
    commits, others = min(counts)
    assert 0 < commits <= 17
    assert 0 < others <= 15


async def test_an_idle_process_sends_at_most_15_commands_a_second(owl, redis_url):
    await asyncio.sleep(1)
    async with overheard(redis_url) as commands:
        began = time.monotonic()
        await asyncio.sleep(8)
    assert 0 < len(commands) / (time.monotonic() - began) <= 15
