"""The socket, the token and what arrives."""

import asyncio
import base64
import json

import pytest

from owl_gateway.channels.official import api, events
from owl_gateway.channels.official.codes import CLOSINGS, Next
from owl_gateway.channels.official.session import SESSION_FILE
from tests.support.model import newest
from tests.support.official import AUTH_TOKEN, SECRET, openid
from tests.support.owl import GROUP, ON_CALL, STUDENT, environment, owl_command, running
from tests.support.waiting import eventually


async def test_each_close_code_leads_where_it_should_and_nothing_missed_is_lost(owl, platform):
    for code, greeting in ((4009, "resume"), (4008, "resume"), (4006, "identify"), (4905, "identify")):
        await platform.close(code)
        if greeting == "resume":
            platform.message(STUDENT, f"断线时写的 {code}")
            await platform.wait_for(f"断线时写的 {code}", STUDENT)
        await platform.connected()
        assert platform.greetings[-1] == greeting
    assert {CLOSINGS[code] for code in (4007, 4900, 4913)} == {Next.IDENTIFY}


async def test_the_platforms_requests_and_a_silent_socket_bring_a_reconnect(platform, launch):
    platform.heartbeat_ms = 50
    await launch()
    await eventually(lambda: platform.heartbeats[-2:] == [1, 1])
    await platform.push({"frame": {"op": 7}})
    await eventually(lambda: platform.greetings == ["identify", "resume"])
    platform.acknowledging = False
    await eventually(lambda: platform.greetings[2:3] == ["resume"])
    platform.acknowledging = True
    platform.sessions.clear()
    await platform.close(4009)
    await eventually(lambda: platform.greetings[-2:] == ["resume", "identify"])


async def test_a_resume_that_is_refused_without_a_reason_is_not_tried_for_ever(owl, platform):
    platform.closings = [4009, 4009]
    await platform.close(4009)
    await platform.connected()
    assert platform.greetings[1:] == ["resume", "resume", "identify"]


@pytest.mark.parametrize(("code", "reason"), [(4915, "封禁"), (4014, "权限")])
async def test_a_refusal_alarms_by_the_other_channel_and_is_not_hammered(platform, launch, code, reason):
    owl = await launch(safety__admins=[ON_CALL])
    await platform.close(code)
    await owl.qq.wait_for(reason, user=ON_CALL)
    assert (platform.greetings, owl.assembly.runtime.faults()) == (["identify"], ["official"])


@pytest.mark.commands
async def test_a_wrong_secret_stops_nothing_else_and_doctor_names_it(platform, launch):
    owl = await launch(connects=False, qq_official__secret="wrong", safety__admins=[ON_CALL])
    await owl.qq.wait_for("AppSecret", user=ON_CALL)
    assert await owl.ask("今天下雨了") == ["听到了：今天下雨了"]
    doctor = await owl_command("doctor", env=owl.env)
    assert (doctor.code, "fail  official QQ bot: The platform rejects" in doctor.out) == (1, True)


async def test_tokens_are_renewed_in_time_or_on_refusal_and_never_logged(
    platform, launch, monkeypatch, capfd
):
    monkeypatch.setattr(api, "RENEWAL_GAP_SECONDS", 0)
    platform.token_seconds = 50
    await launch()
    platform.token_seconds = 7200
    await platform.say(STUDENT, "第一句")
    await platform.wait_for("第一句", STUDENT)
    assert len(platform.requests) == 1
    issued = list(platform.tokens)
    platform.tokens.clear()
    await platform.say(STUDENT, "第二句")
    await platform.wait_for("第二句", STUDENT)
    platform.tokens.clear()
    await platform.close(4009)
    await platform.connected()
    logs = capfd.readouterr().err
    assert "official_error" in logs
    assert [
        each for each in (*issued, *platform.tokens, SECRET, AUTH_TOKEN, openid(STUDENT)) if each in logs
    ] == []


async def test_a_restart_resumes_and_answers_each_message_once(platform, redis_url, model, tmp_path):
    env = environment(redis_url, model, **platform.settings)
    async with running(env) as owl:
        await platform.connected()
        await platform.push(await platform.say(STUDENT, "重启之前"))
        await platform.wait_for("重启之前", STUDENT)
        await owl.idle()
        await eventually((tmp_path / "data" / SESSION_FILE).exists)
    platform.message(STUDENT, "重启期间")
    async with running(env):
        await platform.wait_for("重启期间", STUDENT)
    assert (platform.greetings, len(platform.sent)) == (["identify", "resume"], 2)


async def test_in_a_group_she_answers_only_what_calls_her(owl, platform, model):
    her, overheard = {"is_you": True, "id": "BOT1"}, "GROUP_MESSAGE_CREATE"
    await platform.push({"frame": "not an object"})
    await platform.say(STUDENT, "没叫她", GROUP, name=overheard)
    await platform.say(STUDENT, "机器人说的", GROUP, author={"member_openid": openid(7), "bot": True})
    await platform.say(STUDENT, "路径", GROUP, group_openid="../../gateway")
    await platform.say(STUDENT, "<@BOT1> 你看 <@AB12>", GROUP, name=overheard, mentions=[her, {"id": "AB12"}])
    assert (await platform.wait_for("你看", group=GROUP)).way == "reply"
    await asyncio.sleep(0.2)
    assert [newest(call).count("你看 [@别人]") for call in model.calls()] == [1]


def read(**fields):
    data = {"id": "1", "author": {"user_openid": "U"}} | fields
    return events.read(events.PRIVATE, data, lambda _, text: text == "她说过的")


def test_voice_faces_pictures_and_quotes_read_as_on_onebot():
    face = base64.b64encode(json.dumps({"text": "大哭"}).encode()).decode()
    assert read(content=f'唉<faceType=1,faceId="9",ext="{face}">').text == "唉[表情：大哭]"
    assert read(content='<faceType=1,faceId="9",ext="?">').text == "[表情]"
    assert read(attachments=[{"content_type": "voice", "asr_refer_text": "我好累"}]).text == "[语音] 我好累"
    picture = read(content=7, attachments=[None, {"content_type": "image/png", "url": "gchat.qpic.cn/a"}])
    assert [each.url for each in picture.pictures] == ["https://gchat.qpic.cn/a"]
    for element, kind in (
        ({"content": "她说过的"}, "quote_bot"),
        ({"content": "别的", "author": {"bot": True}}, "quote_bot"),
        ({"content": "别的"}, "quote_own"),
    ):
        assert [each.kind for each in read(message_type=103, msg_elements=[element]).asides] == [kind]
    forward = read(message_type=102, content="同桌：我不想活了")
    assert (forward.text, forward.asides[0].kind) == ("[聊天记录]", "quote_other")
