"""Only a school that uses a QQ channel is told that it is offline."""

import math

import pytest
from prometheus_client import REGISTRY

from owl_core.contracts.events import Stream
from owl_core.contracts.records import stream_key
from owl_gateway.storage import HEARD
from owl_ops.console.pages.today import concerns
from owl_ops.health.overview import overview
from owl_ops.health.services import examine_services
from tests.support.official import Platform
from tests.support.owl import environment, running
from tests.support.waiting import eventually


@pytest.fixture(autouse=True)
def quick_alarm(monkeypatch):
    monkeypatch.setattr("owl_gateway.channels.onebot.presence.ALARM_SECONDS", 0)


def gauge():
    return REGISTRY.get_sample_value("owl_qq_online")


async def told_offline(owl):
    """The places that say so."""
    settings = owl.assembly.settings

    async def reported():
        return (await overview(settings, owl.store)).services["gateway"].replicas

    await eventually(reported)
    state = await overview(settings, owl.store)
    doctor = [each async for each in examine_services(settings, owl.store, test_page=False)]
    places = {
        "status": False in state.channels.values(),
        "console": any("不在线" in each.text for each in concerns(state, counsellor=True)),
        "doctor": any(each.subject == "QQ" and each.status != "ok" for each in doctor),
        "alert": gauge() == 0,
        "alarm": "qq_offline" in str(await owl.store.redis.xrange(stream_key(Stream.TO_SAFETY))),
    }
    return [place for place, told in places.items() if told]


@pytest.mark.parametrize("onebot", [None, "false"])
async def test_a_school_with_only_the_web_chat_is_never_told(redis_url, model, onebot):
    env = environment(redis_url, model, web_chat__enabled="true", onebot__enabled=onebot)
    async with running(env, ["gateway"], connect=False) as owl:
        assert await told_offline(owl) == []
        assert math.isnan(gauge())


async def test_an_end_that_has_gone_is_missed_after_a_restart_until_onebot_is_turned_off(redis_url, model):
    env = environment(redis_url, model, web_chat__enabled="true")
    async with running(env, ["gateway"]) as owl:
        await eventually(lambda: owl.store.read(HEARD))
        assert gauge() == 1
    async with running(env, ["gateway"], connect=False) as owl:
        assert await told_offline(owl) == ["status", "console", "doctor", "alert", "alarm"]
        await owl.store.redis.xtrim(stream_key(Stream.TO_SAFETY), 0, approximate=False)
    async with running(env | {"OWL_ONEBOT__ENABLED": "false"}, ["gateway"]) as owl:
        assert await told_offline(owl) == []


async def test_a_school_with_only_the_official_bot_is_never_told(redis_url, model):
    async with Platform() as platform:
        env = environment(redis_url, model, **platform.settings)
        async with running(env, ["gateway"], connect=False) as owl:

            async def online():
                return (await overview(owl.assembly.settings, owl.store)).qq_online

            await eventually(online)
            assert (await told_offline(owl), gauge()) == ([], 1)
