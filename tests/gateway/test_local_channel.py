import asyncio
import time

import pytest

from owl_core.contracts.events import MessageKind, Progress
from owl_core.store import Transaction
from owl_gateway.channels import terminal
from owl_gateway.channels.terminal import LocalChannel
from owl_gateway.pipeline import intake, outage
from tests.support.waiting import eventually


@pytest.fixture
async def channel(runtime):
    channel = LocalChannel(runtime, "terminal")
    await runtime.start()
    return channel


async def collect(channel, text="你好", account="me", **options):
    return [item async for item in channel.ask(account, text, **options)]


async def asked(rig, channel, **options):
    before = len(await rig.events())
    asking = asyncio.create_task(collect(channel, **options))
    return asking, (await rig.events(at_least=before + 1))[-1]


async def test_an_ask_yields_progress_then_every_letter_of_the_commit(rig, channel):
    asking, received = await asked(rig, channel, persona="pip", group="7")
    cause = received.cause
    assert (received.whole, cause.persona, cause.group, cause.channel_kind) == (True, "pip", "7", "terminal")
    tx = Transaction(rig.store, cause)
    tx.publish(Progress(cause=cause, stage="thinking"))
    rig.plan(tx, "me", "我在")
    rig.plan(tx, "me", "我是 AI", MessageKind.NOTICE, answers=(cause.id,))
    await tx.commit()
    progress, reply, notice = await asking
    assert (progress.stage, reply.text, notice.kind) == ("thinking", "我在", MessageKind.NOTICE)


async def test_an_owed_hotline_follows_the_reply(rig, channel):
    asking, received = await asked(rig, channel)
    await rig.post(received.cause, "me", "12356", MessageKind.HOTLINE, due=time.time() + 60)
    await rig.post(received.cause, "me", "我在", answers=(received.cause.id,), hotline_owed=True)
    assert [item.text for item in await asking] == ["我在", "12356"]


async def test_a_hotline_that_came_first_is_not_waited_for_again(rig, channel, monkeypatch):
    monkeypatch.setattr(terminal, "HOTLINE_SECONDS", 600)
    asking, received = await asked(rig, channel)
    await rig.settled(await rig.post(received.cause, "me", "12356", MessageKind.HOTLINE))
    await rig.post(received.cause, "me", "我在", answers=(received.cause.id,), hotline_owed=True)
    assert [item.text for item in await asyncio.wait_for(asking, 20)] == ["12356", "我在"]


@pytest.mark.parametrize("kind", [MessageKind.SILENCE, MessageKind.REPLY])
async def test_silence_or_an_erased_letter_ends_the_ask_with_nothing(rig, channel, kind):
    asking, received = await asked(rig, channel)
    await rig.post(received.cause, "me", "", kind, answers=(received.cause.id,))
    assert await asking == []


async def test_late_letters_wait_in_a_bounded_inbox_of_their_own_account(rig, channel):
    asking, received = await asked(rig, channel)
    await rig.post(received.cause, "me", "我在", answers=(received.cause.id,))
    await asking
    for number in range(terminal.MAX_UNREAD + 2):
        last = await rig.post(received.cause, "me", f"第{number}条", MessageKind.HUMAN)
    await rig.settled(last)
    assert channel.unread("someone else") == []
    assert [item.text for item in channel.unread("me")] == [
        f"第{n}条" for n in range(2, terminal.MAX_UNREAD + 2)
    ]
    assert channel.unread("me") == []


async def test_each_unscreened_ask_ends_with_the_outage_line(channel, monkeypatch):
    monkeypatch.setattr(outage, "UNSCREENED_SECONDS", 0)
    for _ in range(2):
        (line,) = await collect(channel)
        assert line.outage
        assert "12356" in line.text


async def test_an_ask_that_nobody_answers_ends_too(channel, monkeypatch):
    monkeypatch.setattr(terminal, "PATIENCE_SECONDS", 0.05)
    assert [item.outage for item in await collect(channel)] == [True]


async def test_an_ask_ends_with_the_outage_line_when_redis_is_down(fragile, own_redis, monkeypatch):
    monkeypatch.setattr(intake, "ACCEPT_SECONDS", 0.1)
    await fragile.start()
    channel = LocalChannel(fragile.runtime, "terminal")
    own_redis.kill()
    await eventually(lambda: not fragile.runtime.bus.ready.is_set())
    assert [item.outage for item in await collect(channel)] == [True]
