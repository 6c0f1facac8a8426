"""One `owl doctor` for services that each hold their own secrets, as under compose."""

import asyncio
import contextlib

import pytest

from tests.ops.privacy.traces import traces, uncompressed
from tests.support.owl import API_KEY, environment, owl_command, running, variables
from tests.support.redis_server import free_port
from tests.support.waiting import eventually

pytestmark = pytest.mark.commands

WEBHOOK_SECRET = "webhook-secret-path"
NAMES = ("gateway", "safety", "memory", "llm", "billing", "console")


class Containers:
    def __init__(self, stack, redis_url, model, webhook_port):
        self._stack, self._redis_url, self._model = stack, redis_url, model
        urls = [f"json://127.0.0.1:{webhook_port}/{WEBHOOK_SECRET}"]
        self.own = {
            "llm": {"llm__api_key": API_KEY},
            "safety": {"safety__webhooks": urls, "safety__ring": urls},
            "gateway": {"web_chat__enabled": "true"},
        }
        self.started = {}

    def env(self, name):
        own = {"llm__api_key": None, "container_services": name} | self.own.get(name, {})
        return environment(self._redis_url, self._model, **own)

    async def start(self, names=NAMES):
        for name in names:
            owl = await self._stack.enter_async_context(running(self.env(name), [name], connect=False))
            self.started[name] = owl

        async def all_have_reported():
            return await owl.store.redis.hlen("owl:pulses") == len(self.started)

        await eventually(all_have_reported)

    async def run(self, *words, within="console", **more):
        return await owl_command(*words, env=self.env(within) | variables(http__host="0.0.0.0") | more)


@pytest.fixture
async def pages():
    """A webhook's port, and the requests that it has had."""
    received = []

    async def take(reader, writer):
        received.append(await reader.readline())
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
        await reader.read()
        writer.close()

    async with await asyncio.start_server(take, "127.0.0.1", port := free_port()):
        yield port, received


@pytest.fixture
async def containers(own_redis, model, pages):
    async with contextlib.AsyncExitStack() as stack:
        yield Containers(stack, own_redis.url, model, pages[0])


def troubles(result):
    """The subject of each line that is not ok. The calendar's warning depends on the year."""
    lines = [line.partition(":")[0].split(maxsplit=1) for line in result.out.splitlines()]
    return [" ".join(line) for line in lines if line[0] != "ok" and line[1] != "prices"]


async def test_each_service_checks_its_own_secrets_and_none_reaches_redis(containers, pages, own_redis):
    uncompressed(own_redis.url)
    await containers.start()
    doctor = await containers.run("doctor", "--test-page")
    assert (doctor.code, troubles(doctor)) == (0, ["warn on call", "warn ringing"]), doctor.out
    assert "Nobody backs up" in doctor.out
    assert all(f"ok    {name}: running" in doctor.out for name in NAMES)
    assert "ok    chat model" in doctor.out
    assert [WEBHOOK_SECRET.encode() in request for request in pages[1]] == [True]
    assert traces(own_redis.url, own_redis.folder, API_KEY, WEBHOOK_SECRET) == []


async def test_a_service_that_is_down_is_named_and_its_secrets_are_not_judged(containers):
    await containers.start([name for name in NAMES if name not in ("llm", "billing")])
    doctor = await containers.run("doctor")
    assert (doctor.code, troubles(doctor)) == (
        1,
        ["fail llm", "fail billing", "warn on call", "warn ringing", "warn llm"],
    )
    assert "ok    chat model" in (await containers.run("doctor", within="llm")).out


async def test_without_redis_no_other_service_s_secrets_are_judged(containers, own_redis):
    own_redis.kill()
    doctor = await containers.run("doctor")
    assert (doctor.code, troubles(doctor)) == (1, ["fail Redis", "warn gateway", "warn safety", "warn llm"])


async def test_a_service_that_stops_while_it_is_asked_is_named(containers, model):
    await containers.start(["llm"])

    async def never(_):
        await containers.started["llm"].assembly.runtime.stop(drain_seconds=0)
        return "晚了"

    model.chat = never
    assert "fail  llm: It stopped" in (await containers.run("doctor")).out


async def test_a_new_installation_runs_and_says_what_it_lacks(containers):
    containers.own.clear()
    await containers.start()
    status, doctor = await containers.run("status"), await containers.run("doctor", OWL_LANGUAGE="zh")
    assert (status.code, doctor.code) == (0, 1), status.out
    assert "夜里叫不醒任何人" in doctor.out
    assert all(words in status.out for words in ("No API key", "no way in", "Nobody is on call"))
    assert all(words in doctor.out for words in ("OWL_LLM__API_KEY", "还找不到她", "还没有人值班"))
    assert "OFFLINE" not in status.out
