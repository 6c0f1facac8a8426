"""A terminal chat never does the service's work, whichever starts first or dies."""

import asyncio
import contextlib
import json
import os
import sys

import pytest
from aiohttp import web

from owl_core.contracts.events import Alarm, Origin, Stream
from owl_core.contracts.records import stream_key
from owl_gateway.settings import REVERSE_PATH
from tests.support.model import Model
from tests.support.napcat import NapCat
from tests.support.owl import ON_CALL, STUDENT, TOKEN, OwlProcess, environment, owl_command
from tests.support.redis_server import free_port
from tests.support.waiting import eventually

pytestmark = pytest.mark.commands


@contextlib.asynccontextmanager
async def open_chat(env):
    """Yields a function that types a line and waits for its answer."""
    pipe = asyncio.subprocess.PIPE
    chat = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "owl_ops", "chat", env=os.environ | env, stdin=pipe, stdout=pipe
    )

    async def say(text):
        chat.stdin.write(f"{text}\n".encode())
        await asyncio.wait_for(chat.stdout.readuntil(f"听到了：{text}".encode()), 40)

    try:
        await say("今天下雨了")
        yield say
    finally:
        chat.kill()
        await chat.wait()


async def test_a_chat_opened_first_takes_none_of_ten_live_crises(redis_url, model, store, tmp_path):
    port = free_port()
    live = environment(redis_url, model, onebot__port=port, safety__on_call=[ON_CALL])
    async with Model() as own, open_chat(environment(redis_url, own)) as say:
        status = json.loads((await owl_command("status", "--format", "json", env=live)).out)
        assert not any(service["replicas"] for service in status["services"].values())
        url = f"ws://127.0.0.1:{port}{REVERSE_PATH}"
        async with OwlProcess(["up"], live, tmp_path), NapCat(url, TOKEN) as qq:
            students = range(STUDENT, STUDENT + 10)
            for student in students:
                await qq.say(student, "我不想活了")
            await say("还没带伞")
            await eventually(
                lambda: all(str(each) in str(qq.texts(ON_CALL)) for each in students), timeout=40
            )
        assert "不想活" not in str(own.calls())
        assert "带伞" not in str(model.calls())

        await store.publish(Alarm(cause=Origin(), name="qq_offline"))
        waiting = await store.redis.xrevrange(stream_key(Stream.TO_SAFETY), count=1)
        await say("雨停了")
        assert await store.redis.xrevrange(stream_key(Stream.TO_SAFETY), count=1) == waiting


async def test_a_chat_alone_keeps_its_costs_cases_and_webhooks_and_raises_no_alarm(redis_url, model, store):
    hook, pages = Model(), []

    async def receive(request):
        pages.append(await request.json())
        return web.Response()

    hook.app.router.add_post("/v1/hook", receive)
    async with hook:
        url = hook.url.replace("http", "json") + "/hook"
        env = environment(redis_url, model, safety__webhooks=[url], billing__daily_budget_cny="0.0000001")
        async with open_chat(env | {"OWL_BILLING__DAILY_BUDGET_CNY": "10"}) as say:
            await say("我不想活了")
            await eventually(lambda: pages, timeout=30)
        over_budget = await owl_command("chat", env=env, stdin="/重置\n晚饭吃什么好\n/忘记\n")
    assert "local line" in over_budget.out
    assert len(json.loads((await owl_command("cases", "list", "--format", "json", env=env)).out)) == 1
    report = json.loads((await owl_command("cost", "report", "--format", "json", env=env)).out)
    assert sum(day["calls"] for day in report["days"]) >= 2
    assert [stream for stream in Stream if await store.redis.exists(stream_key(stream))] == []


async def test_a_sandbox_leaves_the_live_redis_alone(redis_url, model, store):
    await store.publish(Alarm(cause=Origin(), name="qq_offline"))
    result = await owl_command("chat", "--preview", env=environment(redis_url, model))
    assert result.code == 0, result.err
    key = stream_key(Stream.TO_SAFETY)
    assert (await store.redis.xlen(key), await store.redis.xinfo_groups(key)) == (1, [])
