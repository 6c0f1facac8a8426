"""The whole product between a simulated NapCat and a scripted model: in this process, or as real ones."""

import asyncio
import contextlib
import itertools
import json
import os
import re
import sys
from dataclasses import dataclass

import aiohttp
from prometheus_client import REGISTRY

from owl_core.contracts.events import Stream, channel_streams
from owl_core.contracts.records import stream_key
from owl_core.runtime import Runtime
from owl_gateway.settings import REVERSE_PATH, OneBotSettings
from owl_memory.settings import MemorySettings
from owl_ops.assembly import Assembly
from owl_ops.config.settings import SERVICES, settings_from
from owl_safety.lines import say
from tests.support.napcat import NapCat
from tests.support.redis_server import free_port
from tests.support.waiting import eventually

TOKEN = "test-onebot-token"
API_KEY = "sk-test-secret-key"
STUDENT, OTHER, ON_CALL, GROUP = 310001, 310002, 880001, 550001
NOTICE = "第一次聊"
LABEL = say("group_label")
SCALE = 1 / 20
CHANNEL_STREAMS = (*channel_streams("qq"), *channel_streams("official"))
BUSY_STREAMS = [*(set(Stream) - {Stream.USAGE, Stream.ERASURES}), *CHANNEL_STREAMS]


def scaled(scale=SCALE):
    """Pacing and merging as shipped, only quicker."""
    return {
        "onebot__send_gap_seconds": OneBotSettings().send_gap_seconds * scale,
        "memory__merge_seconds": MemorySettings().merge_seconds * scale,
    }


def environment(redis_url, model, *, scale=SCALE, **changes):
    """OWL_ variables for the shipped defaults, with pacing and merging sped up; `scale=1` is real time.

    A test opts out of a default by name: `limits__user_per_minute=0` stands for
    OWL_LIMITS__USER_PER_MINUTE=0. None unsets.
    """
    addresses_and_keys = {
        "data_dir": os.environ["OWL_DATA_DIR"],
        "redis_url": redis_url,
        "http__port": 0,
        "onebot__port": 0,
        "onebot__access_token": TOKEN,
        "llm__base_url": model.url,
        "llm__api_key": API_KEY,
    }
    return variables(**addresses_and_keys | scaled(scale) | changes)


def variables(**values):
    return {
        f"OWL_{name.upper()}": json.dumps(value) if isinstance(value, list | dict) else str(value)
        for name, value in values.items()
        if value is not None
    }


def without_notices(texts):
    """The first-contact notice and a group's AI label share a send with a reply."""
    notices = re.compile(rf"\A{NOTICE}.*|{NOTICE}.*?看更多。|{re.escape(LABEL)}", re.DOTALL)
    return [rest for text in texts if (rest := notices.sub("", text).strip())]


def metric(name, **labels):
    """From this process's registry, which tests share: compare before and after."""
    return REGISTRY.get_sample_value(name, labels) or 0


@dataclass
class Owl:
    qq: NapCat
    assembly: Assembly
    env: dict
    http: str

    @property
    def store(self):
        return self.assembly.runtime.store

    async def idle(self):
        """Until no stream holds work. Timers, such as a burst's, may still be set."""
        keys = [stream_key(stream) for stream in BUSY_STREAMS]
        count = "local n = 0 for _, key in ipairs(KEYS) do n = n + redis.call('XLEN', key) end return n"

        async def empty():
            return not await self.store.redis.eval(count, len(keys), *keys)

        await eventually(empty)

    async def tell(self, text, user=STUDENT, group=None, **fields):
        """Sends a message, and returns once safety has screened it."""
        before = metric("owl_handler_seconds_count", stream="inbound")
        event = await self.qq.say(user, text, group, **fields)
        await eventually(lambda: metric("owl_handler_seconds_count", stream="inbound") > before)
        return event

    async def ask(self, text, user=STUDENT, group=None, **fields):
        """Everything sent to that person, anywhere, in answer; the first-contact notice apart."""
        since = len(self.qq.sent)

        def answers():
            return without_notices(each.text for each in self.qq.sent[since:] if each.user == user)

        await self.qq.say(user, text, group, **fields)
        await eventually(answers)
        await self.idle()
        return answers()

    async def person(self, user=STUDENT):
        return await self.assembly.runtime.identities.person("qq", str(user))


@contextlib.asynccontextmanager
async def running(env, services=SERVICES, *, connect=True, redis_up=True):
    """`connect` has a simulated NapCat dial the gateway."""
    settings = settings_from({"the test": env})
    assembly = Assembly(Runtime(env["OWL_REDIS_URL"], settings.data_dir), settings)
    try:
        await assembly.install(services)
        port = await assembly.runtime.start(settings.http)
        if redis_up:
            await assembly.runtime.bus.ready.wait()
        url = f"ws://127.0.0.1:{assembly.onebot_port}{REVERSE_PATH}"
        async with NapCat(url, TOKEN) if connect and assembly.onebot_port else contextlib.nullcontext() as qq:
            yield Owl(qq, assembly, env, f"http://127.0.0.1:{port}")
    finally:
        await assembly.runtime.stop(drain_seconds=0)


@dataclass
class Finished:
    code: int
    out: str
    err: str


async def owl_command(*words, env=None, stdin=b""):
    """Runs `owl` as an operator would, in the current folder."""
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        sys.executable,
        "-m",
        "owl_ops",
        *map(str, words),
        env=os.environ | (env or {}),
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
    )
    try:
        out, err = await process.communicate(stdin.encode() if isinstance(stdin, str) else stdin)
    finally:
        if process.returncode is None:
            process.kill()
    return Finished(process.returncode, out.decode(), err.decode())


class OwlProcess:
    """`owl up` or `owl serve NAME` as a real process, which a test may kill and start again."""

    _numbers = itertools.count()

    def __init__(self, words, env, log_folder):
        self.words, self.port = words, free_port()
        self.env = env | {"OWL_HTTP__PORT": str(self.port)}
        self.log = log_folder / f"{words[-1]}-{next(self._numbers)}.log"

    async def start(self, wait=True):
        with self.log.open("ab") as log:
            self.process = await asyncio.create_subprocess_exec(
                sys.executable,
                "-m",
                "owl_ops",
                *self.words,
                env=os.environ | self.env,
                stdout=log,
                stderr=log,
            )
        if wait:
            await eventually(self.healthy, timeout=90)
        return self

    async def get(self, path):
        async with (
            aiohttp.ClientSession() as http,
            http.get(f"http://127.0.0.1:{self.port}{path}") as response,
        ):
            return response.status, await response.text()

    async def healthy(self):
        assert self.process.returncode is None, self.log.read_text()
        with contextlib.suppress(aiohttp.ClientError):
            return (await self.get("/healthz"))[0] == 200

    async def stop(self, signal=15):
        with contextlib.suppress(ProcessLookupError):
            self.process.send_signal(signal)
        return await self.process.wait()

    async def __aenter__(self):
        try:
            return await self.start()
        except BaseException:
            await self.stop(9)
            raise

    async def __aexit__(self, *_):
        await self.stop(9)
