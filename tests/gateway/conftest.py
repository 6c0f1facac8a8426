"""The gateway on real sockets and real Redis, with the test standing in for the other services."""

import contextlib

import pytest
from prometheus_client import REGISTRY

from owl_core.contracts.events import EVENT_TYPES, MessageKind, Outbound, Stream, new_id
from owl_core.contracts.payloads import OutgoingMessage, incoming_key, outgoing_key
from owl_core.contracts.records import stream_key
from owl_core.personas import Personas
from owl_core.runtime import Runtime
from owl_core.settings import PersonaSettings
from owl_core.store import Store, Transaction
from owl_gateway.service import install
from owl_gateway.settings import REVERSE_PATH, OneBotSettings, WebChatSettings
from tests.support.napcat import NapCat
from tests.support.owl import SCALE, scaled
from tests.support.redis_server import free_port
from tests.support.waiting import eventually

TOKEN = "a-token-for-tests"


class Rig:
    token = TOKEN

    def __init__(self, redis_url, folder):
        self.redis_url, self.folder = redis_url, folder
        self.store = Store(redis_url)
        self.port = free_port()
        self.url = f"ws://127.0.0.1:{self.port}{REVERSE_PATH}"
        self.runtime = None
        self.closing = contextlib.AsyncExitStack()

    async def start(self, scale=SCALE, **changes):
        self.runtime = Runtime(self.redis_url, self.folder)
        gap = scaled(scale)["onebot__send_gap_seconds"]
        usual = {"port": self.port, "access_token": TOKEN, "send_gap_seconds": gap}
        self.settings = OneBotSettings(**usual | changes)
        await install(self.runtime, self.settings, WebChatSettings(), Personas(PersonaSettings()))
        await self.runtime.start()
        await self.runtime.bus.ready.wait()

    async def stop(self, drain_seconds=0):
        if self.runtime:
            runtime, self.runtime = self.runtime, None
            await runtime.stop(drain_seconds)

    async def connect(self, **settings):
        await self.start(**settings)
        qq = await self.closing.enter_async_context(NapCat(self.url, TOKEN))
        await eventually(lambda: self.store.redis.exists("owl:gateway:heard"))
        return qq

    def online(self):
        return self.runtime.flags["qq_online"]()

    async def events(self, stream=Stream.INBOUND, at_least=0):
        async def enough():
            return await self.store.redis.xlen(stream_key(stream)) >= at_least

        await eventually(enough)
        entries = await self.store.redis.xrange(stream_key(stream))
        return [EVENT_TYPES[fields["type"]].model_validate_json(fields["event"]) for _, fields in entries]

    async def said(self, at_least):
        return [
            await self.store.read(incoming_key(event.cause)) for event in await self.events(at_least=at_least)
        ]

    async def texts(self, at_least):
        return [said.fragment.text for said in await self.said(at_least)]

    async def cause_of(self, qq, user, group=None):
        before = len(await self.events())
        await qq.say(user, "在吗", group)
        return (await self.events(at_least=before + 1))[-1].cause

    def plan(self, tx, account, text, kind=MessageKind.REPLY, **fields):
        event = Outbound(cause=tx.cause, letter=fields.pop("letter", new_id()), kind=kind, **fields)
        if text:
            tx.put(outgoing_key(tx.cause, event.letter), OutgoingMessage(account=str(account), text=text))
        tx.publish(event)
        return event

    async def post(self, cause, account, text, kind=MessageKind.REPLY, **fields):
        tx = Transaction(self.store, cause)
        event = self.plan(tx, account, text, kind, **fields)
        await tx.commit()
        return event

    async def taken(self, event, count=1):
        """Until the gateway holds that many entries of the event's stream, unacknowledged."""

        async def held():
            (group,) = await self.store.redis.xinfo_groups(stream_key(event.stream))
            return group["pending"] == count

        await eventually(held)

    async def settled(self, event):
        async def empty():
            return not await self.store.redis.xlen(stream_key(event.stream))

        await eventually(empty)

    async def erase(self, cause):
        tx = Transaction(self.store, cause)
        tx.erase()
        await tx.commit()

    @staticmethod
    def counter(name, **labels):
        """A function that says how far the counter has risen since now."""

        def read():
            return REGISTRY.get_sample_value(f"owl_gateway_{name}_total", labels)

        before = read()
        return lambda: read() - before


@contextlib.asynccontextmanager
async def rigged(redis_url, folder):
    rig = Rig(redis_url, folder)
    async with rig.store, rig.closing:
        yield rig
        await rig.stop()


@pytest.fixture
async def rig(redis_url, tmp_path):
    async with rigged(redis_url, tmp_path) as rig:
        yield rig


@pytest.fixture
async def fragile(own_redis, tmp_path):
    """On a Redis that the test may kill or fill."""
    async with rigged(own_redis.url, tmp_path) as rig:
        yield rig


@pytest.fixture
async def qq(rig):
    return await rig.connect()
