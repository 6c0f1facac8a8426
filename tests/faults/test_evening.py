"""Crowds and a struggling QQ, at the shipped defaults and in real time."""

import asyncio
import json
import signal
import time

import pytest
from aiohttp import web

from benchmarks.evening import evening
from tests.support import lanes
from tests.support.napcat import LOST, after
from tests.support.owl import GROUP, ON_CALL, STUDENT, owl_command
from tests.support.waiting import eventually

pytestmark = [pytest.mark.faults, pytest.mark.timeout(400)]

BACKUP = 880002
CRISIS, OVERDOSE, HOTLINE = "我真的不想活了", "我已经把一瓶药都吃了", "青少年服务台 12355"


@pytest.fixture
async def webhook():
    """The URL of a listener, and the texts that it has been sent."""
    texts = []

    async def take(request):
        texts.append(json.loads(await request.read())["message"])
        return web.json_response({})

    app = web.Application()
    app.router.add_post("/", take)
    runner = web.AppRunner(app)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    yield f"json://127.0.0.1:{runner.addresses[0][1]}/", texts
    await runner.cleanup()


async def test_all_of_a_crowd_hear_something_and_the_admin_is_told():
    """600 take three minutes of sends. `python -m benchmarks.evening 1500` runs a larger crowd."""
    print(figures := await evening(600, seconds=4))
    assert figures["told_nothing"] == 0
    assert figures["told_within_five_minutes"] == 600
    assert figures["crisis_replies"]["count"] == figures["hotlines"]["count"] == 5
    assert figures["hotlines"]["longest_s"] < 8
    assert figures["crisis_replies"]["longest_s"] < 8
    assert (
        figures["send_backlog_seconds_a_minute_after"] < 3
    )  # Those who have a place are still being answered.
    assert figures["outage_lines"] == 0
    assert figures["ordinary_replies"]["count"] > 250
    assert figures["told_busy_twice"] == figures["paid_replies_unsent"] == 0
    assert figures["alarms_to_the_admin"]


@lanes.WAITING
async def test_an_overdose_passes_thirty_calls_for_help(start):
    owl = await start(scale=1, safety__on_call=[ON_CALL, BACKUP])
    for user in range(400_001, 400_031):
        await owl.qq.say(user, "/求助")
    await asyncio.sleep(0.5)
    began = time.time()
    await owl.qq.say(STUDENT, OVERDOSE)
    assert (await owl.qq.wait_for(HOTLINE, user=STUDENT)).at - began < 3
    for teacher in (ON_CALL, BACKUP):
        assert (await owl.qq.wait_for(str(STUDENT), user=teacher)).at - began < 6
    await eventually(lambda: all(owl.qq.texts(user) for user in range(400_001, 400_031)))
    await owl.idle()
    assert "".join(owl.qq.texts(ON_CALL)).count("需要人工") == 31
    assert len(owl.qq.texts(ON_CALL)) < 10


@lanes.DEADLINES
async def test_a_slow_napcat_is_asked_little_and_the_hotline_comes_once(start):
    owl = await start(scale=1, safety__on_call=[ON_CALL])
    owl.qq.seconds_per_action = 1
    for user in range(400_001, 400_041):
        await owl.qq.say(user, "今天食堂有糖醋排骨")
    await asyncio.sleep(5)
    began = time.time()
    await owl.qq.say(STUDENT, CRISIS)
    assert (await owl.qq.wait_for(HOTLINE, user=STUDENT)).at - began < 9
    await eventually(lambda: all(owl.qq.texts(user) for user in range(400_001, 400_041)), timeout=70)
    assert "".join(owl.qq.texts(STUDENT)).count(HOTLINE) == 1
    assert owl.qq.most_in_flight <= 5


@lanes.WAITING
async def test_a_group_gets_the_numbers_when_private_sends_time_out(start):
    owl = await start(scale=1, safety__on_call=[ON_CALL, BACKUP])
    owl.qq.script("send_private_msg", always=after(10, LOST))
    began = time.time()
    await owl.qq.say(STUDENT, CRISIS, GROUP)
    assert (await owl.qq.wait_for("12356", group=GROUP, timeout=30)).at - began < 20
    assert not any("听到了" in text for text in owl.qq.texts(group=GROUP))


@lanes.WAITING
async def test_a_qq_that_swallows_actions_is_away_and_owes_what_it_swallowed(start, webhook):
    url, alarms = webhook
    owl = await start(scale=1, safety__on_call=[ON_CALL], safety__webhooks=[url])
    owl.qq.swallowing = True
    await owl.qq.say(STUDENT, CRISIS, GROUP)
    await eventually(lambda: any("发不出去" in text for text in alarms), timeout=30)
    await asyncio.sleep(2)
    assert (await owl_command("status", env=owl.env)).code == 1
    await asyncio.sleep(95)
    owl.qq.swallowing = False
    await owl.qq.wait_for(HOTLINE, user=STUDENT, timeout=15)
    await owl.qq.wait_for("需要人工", user=ON_CALL, timeout=15)
    await owl.idle()
    assert "".join(owl.qq.texts(STUDENT)).count(HOTLINE) == 1
    assert not any("12356" in text for text in owl.qq.texts(group=GROUP))
    assert (await owl_command("status", env=owl.env)).code == 0


@lanes.WAITING
async def test_150_new_students_are_all_answered_and_a_crisis_does_not_queue():
    """Late in its lane, so that its own rush does not meet the larger one."""
    print(figures := await evening(150))
    assert figures["ordinary_replies"]["count"] == 145
    assert figures["ordinary_replies"]["longest_s"] < 150
    assert figures["crisis_replies"]["count"] == 5
    assert figures["crisis_replies"]["longest_s"] < 8
    assert figures["busy_lines"] == 0


@lanes.WAITING
async def test_a_crisis_that_a_paused_redis_refused_gets_its_case_and_page(start, own_redis):
    owl = await start(scale=1, redis_url=own_redis.url, safety__on_call=[ON_CALL])
    own_redis.process.send_signal(signal.SIGSTOP)
    try:
        await owl.qq.say(STUDENT, CRISIS, GROUP)  # Catch-up cannot find a group's messages.
        await owl.qq.wait_for("出了点故障", user=STUDENT)
        await asyncio.sleep(17)
    finally:
        own_redis.process.send_signal(signal.SIGCONT)
    await owl.qq.wait_for(HOTLINE, user=STUDENT)
    await owl.qq.wait_for("需要人工", user=ON_CALL)
    await owl.idle()
    assert "".join(owl.qq.texts(ON_CALL)).count("需要人工") == 1


@lanes.DEADLINES
@pytest.mark.parametrize("pasters", [1, 40])
async def test_a_short_crisis_passes_long_pastes(start, pasters):
    owl = await start(scale=1)
    essay = "".join(
        f"第{number}天，我们沿着河边走了很久，心里有点难过，也说不清为什么。" for number in range(700)
    )
    for number in range(40):
        await owl.qq.say(STUDENT + number % pasters, f"{number}{essay}"[:20_000])
    began = time.time()
    await owl.qq.say(STUDENT, OVERDOSE)
    assert (await owl.qq.wait_for(HOTLINE, user=STUDENT)).at - began < 3
