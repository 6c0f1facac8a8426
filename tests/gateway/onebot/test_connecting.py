import asyncio
import json

import aiohttp
import pytest
from prometheus_client import REGISTRY
from pydantic import ValidationError

from owl_core.contracts.events import Stream
from owl_core.errors import StartupError
from owl_gateway.channels.onebot import presence
from owl_gateway.channels.onebot.frames import MAX_FRAME_BYTES
from owl_gateway.channels.onebot.sockets import MAX_READ_BYTES
from owl_gateway.service import install_qq
from owl_gateway.settings import OneBotSettings
from tests.support.napcat import NapCat
from tests.support.waiting import eventually


async def handshake(url, **headers):
    async with aiohttp.ClientSession() as session:
        try:
            async with session.ws_connect(url, headers=headers):
                return 101
        except aiohttp.WSServerHandshakeError as refusal:
            return refusal.status


@pytest.mark.parametrize("token", [None, "", "   "])
async def test_nothing_runs_without_a_usable_token(runtime, token):
    with pytest.raises(StartupError, match="OWL_ONEBOT__ACCESS_TOKEN"):
        await install_qq(runtime, OneBotSettings(port=0, access_token=token))


@pytest.mark.parametrize("url", ["127.0.0.1:3001", "http://127.0.0.1:3001", "ws://", "ws://127.0.0.1:port"])
def test_a_forward_address_must_be_a_websocket(url):
    with pytest.raises(ValidationError, match="forward_url"):
        OneBotSettings(forward_url=url)


async def test_the_handshake_needs_the_token(rig):
    await rig.start()
    assert await handshake(rig.url) == 401
    for header in ("Bearer ", "Bearer", "Bearer wrong", "Bearer 口令", f"Bearer {rig.token}x", rig.token):
        assert await handshake(rig.url, Authorization=header) == 401
    assert await handshake(f"{rig.url}?access_token=") == 401
    assert not rig.online()
    assert await handshake(rig.url, Authorization=f"Bearer {rig.token}") == 101
    assert await handshake(f"{rig.url}?access_token={rig.token}") == 101


async def test_a_second_qq_account_is_turned_away(rig, qq):
    assert await handshake(rig.url, **{"Authorization": f"Bearer {rig.token}", "X-Self-ID": "999"}) == 409
    await qq.say(111, "还在")
    assert await rig.texts(1) == ["还在"]


async def test_the_newest_socket_carries_the_replies(rig, qq):
    async with NapCat(rig.url, rig.token) as successor:
        await rig.post(await rig.cause_of(successor, 111), 111, "我在")
        await successor.wait_for("我在", user=111)
    assert qq.sent == []


async def test_dialling_napcat_carries_messages_and_recovers(rig):
    async with NapCat(token=rig.token) as qq:
        await rig.start(forward_url=qq.url)
        cause = await rig.cause_of(qq, 111)
        await qq.drop()
        await eventually(lambda: qq.connections == 2)
        await rig.post(cause, 111, "我在")
        await qq.wait_for("我在", user=111)


async def test_a_dial_that_napcat_refuses_loses_no_letter(rig, qq):
    cause = await rig.cause_of(qq, 111)
    await qq.unplug()
    await rig.stop()
    await rig.post(cause, 111, "我在")
    async with NapCat(token="another") as server:
        await rig.start(forward_url=server.url)
        await eventually(lambda: server.refusals == 2)
        server.token = rig.token
        await server.wait_for("我在", user=111)


async def test_bad_frames_are_counted_and_the_next_message_is_served(rig, qq):
    counts = {
        reason: rig.counter("bad_frames", reason=reason) for reason in ("malformed", "unknown", "oversize")
    }
    nobody = qq.message(111, "没有发信人") | {"user_id": None}
    for frame in ("{", "[]", "", b"\xff\xfe\xfd", "[" * 100_000, nobody, {"post_type": "weather"}):
        await qq.push(frame)
    await qq.push(json.dumps(qq.message(111, "长" * (MAX_FRAME_BYTES // 3)), ensure_ascii=False))
    await qq.say(111, "下一条")
    assert await rig.texts(1) == ["下一条"]
    assert {reason: count() for reason, count in counts.items()} == {
        "malformed": 6,
        "unknown": 1,
        "oversize": 1,
    }
    assert qq.connections == 1


async def test_a_frame_too_big_to_read_costs_only_the_socket(rig, qq):
    oversize = rig.counter("bad_frames", reason="oversize")
    await asyncio.gather(qq.push("x" * (MAX_READ_BYTES + 1)), return_exceptions=True)
    await eventually(lambda: qq.connections == 2)
    await qq.say(111, "下一条")
    assert await rig.texts(1) == ["下一条"]
    assert oversize() == 1


async def test_a_silent_socket_is_closed_after_missed_heartbeats(rig):
    await rig.start()
    async with NapCat(rig.url, rig.token, heartbeat=0) as qq:
        await qq.push({"post_type": "meta_event", "meta_event_type": "heartbeat", "interval": 100})
        await eventually(lambda: qq.connections == 2)


@pytest.mark.parametrize("how", ["heartbeat", "notice"])
async def test_a_logout_is_unhealthy_alarms_once_and_holds_replies(rig, qq, how):
    cause = await rig.cause_of(qq, 111)
    qq.logged_in = False
    notice = {"post_type": "notice", "notice_type": "bot_offline"}
    await (qq.offline() if how == "heartbeat" else qq.push(notice))
    await rig.events(Stream.TO_SAFETY, 1)
    await qq.offline()
    letter = await rig.post(cause, 111, "我在")
    await rig.taken(letter)
    await qq.drop()
    await eventually(lambda: qq.asked("get_status"))
    assert rig.runtime.faults() == ["qq"]
    assert REGISTRY.get_sample_value("owl_qq_online") == 0
    assert qq.asked("send_private_msg") == []
    await qq.online()
    await qq.wait_for("我在", user=111)
    assert rig.runtime.faults() == []
    assert REGISTRY.get_sample_value("owl_qq_online") == 1
    assert [alarm.name for alarm in await rig.events(Stream.TO_SAFETY)] == ["qq_offline"]


async def test_each_long_disconnection_alarms_but_a_new_installation_does_not(rig, monkeypatch):
    monkeypatch.setattr(presence, "ALARM_SECONDS", 0)
    qq = await rig.connect()
    assert await rig.events(Stream.TO_SAFETY) == []
    for outages in (1, 2):
        await qq.unplug()
        assert len(await rig.events(Stream.TO_SAFETY, outages)) == outages
        assert rig.runtime.faults() == []
        await qq.plug()


@pytest.mark.parametrize(("policy", "answers"), [("accept", [True]), ("reject", [False]), ("manual", [])])
async def test_friend_requests_follow_the_policy(rig, policy, answers):
    qq = await rig.connect(friend_requests=policy)
    await qq.push({"post_type": "request", "request_type": "friend", "user_id": 111, "flag": "f1"})
    await qq.say(111, "你好")
    await eventually(lambda: qq.asked("set_input_status"))
    assert qq.asked("set_friend_add_request") == [{"flag": "f1", "approve": answer} for answer in answers]
