"""What the release stored opens whole. If one of these fails, mend the code and leave the fixture."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import aiohttp
import pytest
from aiohttp import web
from redis.asyncio import Redis

from owl_ops.config.settings import EVERYTHING
from tests.compat import cast, dump
from tests.compat.samples import within
from tests.support.model import Model, student_words
from tests.support.owl import NOTICE, environment, owl_command
from tests.support.waiting import eventually

DUMP, CASES, REPORT, LISTED = (
    json.loads((cast.FOLDER / f"{name}.json").read_text("utf-8"))
    for name in ("redis", "cases", "report", "surface")
)
STAFF = {"safety__on_call": [cast.ON_CALL], "safety__backup": [cast.BACKUP], "safety__admins": [cast.ADMIN]}
(TAKEN_OVER,) = (case["number"] for case in CASES if case["state"] == "acknowledged")
*BACKED_UP, JUST_OPENED = (case["number"] for case in sorted(CASES, key=lambda case: case["opened"]))
"""The last case was opened after the backup."""
MONTH = REPORT["days"][0]["date"][:7]


@pytest.fixture
async def model():
    model = Model()
    model.triage, model.pages = cast.triage, []

    async def page(request):
        model.pages.append((await request.json())["message"])
        return web.Response()

    model.app.router.add_post("/v1/pages", page)
    async with model:
        yield model


@pytest.fixture
async def redis(redis_url):
    async with Redis.from_url(redis_url, decode_responses=True) as redis:
        yield redis


@pytest.fixture
def upgrade(start, redis):
    """Today's product, started on what the release left."""

    async def upgrade(age=0, **changes):
        await dump.load(redis, DUMP, age)
        return await start(EVERYTHING, **STAFF | changes)

    return upgrade


async def operate(env, *words):
    done = await owl_command(*words, env=env)
    assert done.code == 0, done.err
    return json.loads(done.out) if "json" in words else done.out


def requests_about(model, words):
    return [json.dumps(call, ensure_ascii=False) for call in model.calls() if words in student_words(call)]


def test_the_dump_has_work_in_every_stream_both_pending_and_unread():
    streams = [DUMP["keys"][f"owl:stream:{name}"] for name in LISTED["streams"]]
    pending = [{entry for group in each["groups"].values() for entry in group["pending"]} for each in streams]
    assert all(pending)
    assert any(set(each["value"]) - held for each, held in zip(streams, pending, strict=True))


@pytest.mark.commands
async def test_work_in_flight_finishes(upgrade, model, redis):
    owl = await upgrade(safety__webhooks=[model.url.replace("http", "json", 1) + "/pages"])
    for user in cast.WAITING:
        await owl.qq.wait_for(f"听到了：{cast.LATER}", user)
    for user in (cast.AT_URGENT, cast.AT_JOBS, cast.AT_JOB_RESULT):
        await owl.qq.wait_for("12355", user)
    await eventually(lambda: any(JUST_OPENED in page for page in model.pages))

    async def drained():
        return not any([await redis.xlen(f"owl:stream:{name}") for name in LISTED["streams"]])

    await eventually(drained, 60)
    for user in cast.WAITING:
        assert len(owl.qq.texts(user)) == 1, "answered once, and with no second notice"
    # The other two had been answered by the model already.
    assert [cast.EARLIER in each for each in requests_about(model, cast.LATER)] == [True] * 4
    assert not await redis.zcard("owl:safety:hotlines"), "the owed hotline is settled"

    await owl.ask("还有一道呢", cast.AT_RECEIPT)
    assert f"听到了：{cast.LATER}" in requests_about(model, "还有一道呢")[0]
    report, dead = await asyncio.gather(
        operate(owl.env, "cost", "report", "--format", "json"),
        operate(owl.env, "dead-letters", "list", "--format", "json"),
    )
    assert sum(day["out"] for day in report["days"]) % model.usage["completion_tokens"] == (
        cast.HELD_OUTPUT_TOKENS % model.usage["completion_tokens"]
    )
    assert len(dead) == 1, "only the one that the release set aside"
    await operate(owl.env, "dead-letters", "replay", "--all")
    await owl.qq.wait_for(f"听到了：{cast.LATER}", cast.DEAD_LETTER)


@pytest.mark.commands
async def test_she_remembers_history_and_facts_until_they_are_erased(upgrade, model):
    owl = await upgrade()
    assert "高二" in "".join(await owl.ask("/记忆", cast.KNOWN))
    await owl.ask("私下接着说", cast.KNOWN)
    await owl.ask("群里接着说", cast.KNOWN, cast.GROUP)
    [private], [group] = (requests_about(model, words) for words in ("私下接着说", "群里接着说"))
    assert (f"听到了：{cast.FACT}" in private, cast.IN_GROUP in private) == (True, False)
    assert (f"听到了：{cast.IN_GROUP}" in group, cast.FACT in group) == (True, False)
    assert not any(NOTICE in text for text in owl.qq.texts(cast.KNOWN))

    await owl.ask("/忘记", cast.KNOWN)
    assert "高二" not in await operate(owl.env, "privacy", "export", cast.KNOWN)


async def test_a_tombstone_keeps_out_what_was_written_before_it(upgrade, model):
    owl = await upgrade()
    await owl.qq.unplug()
    (erased_at,) = [
        float(await owl.store.redis.get(key)) for key in await owl.store.redis.keys("owl:erased:*")
    ]
    for user, words in ((cast.ERASED, "删掉之前说的"), (cast.KNOWN, "掉线时说的")):
        owl.qq.message(user, words, time=int(erased_at) - 1)
    await owl.qq.plug()
    await owl.qq.wait_for("掉线时说的", cast.KNOWN)
    assert await owl.ask("我又来了", cast.ERASED) == ["听到了：我又来了"]
    assert "删掉之前说的" not in str(model.requests)
    assert cast.EARLIER not in requests_about(model, "我又来了")[0]


async def test_consent_is_not_asked_for_twice(upgrade):
    owl = await upgrade(safety__consent=True)
    assert await owl.ask("周末去打球", cast.CONSENTED) == ["听到了：周末去打球"]
    await owl.qq.say(cast.KNOWN, "周末去打球")
    await owl.qq.wait_for("同意", cast.KNOWN)


async def test_limits_and_a_block_hold(upgrade, model):
    owl = await upgrade()
    assert "不能在这里和你聊天" in "".join(await owl.ask("周末去打球", cast.BLOCKED))
    assert "今天聊了好多" in "".join(await owl.ask("周末去打球", cast.LIMITED)), "her one turn was counted"
    assert not requests_about(model, "周末去打球")


@pytest.mark.commands
async def test_cases_can_be_handled_and_a_timer_still_pages_the_backup(upgrade):
    owl = await upgrade(age=301)
    for case in CASES:
        if case["state"] == "open":
            await owl.qq.wait_for(case["number"], cast.BACKUP)
    assert not any(TAKEN_OVER in text for text in owl.qq.texts(cast.BACKUP))

    jar = aiohttp.CookieJar(unsafe=True)
    async with aiohttp.ClientSession(owl.http, cookie_jar=jar) as http:
        form = await (await http.get("/console/login")).text()
        csrf = form.partition('name="csrf" value="')[2].partition('"')[0]
        await http.post("/console/login", data={"csrf": csrf, "name": cast.LOGIN, "password": cast.PASSWORD})
        assert cast.NOTE in await (await http.get(f"/console/cases/{TAKEN_OVER}")).text()

    await owl.qq.say(cast.ON_CALL, f"/回复 {TAKEN_OVER} 我是王老师")
    await owl.qq.wait_for("我是王老师", cast.IN_CASE)
    await operate(owl.env, "cases", "close", TAKEN_OVER)
    assert TAKEN_OVER not in str(await operate(owl.env, "cases", "list", "--format", "json"))


async def check_records(env, cases):
    """With no service running, as after an upgrade or a restore."""
    listed, shown, misses, audit, limits, known, consented, closed = await asyncio.gather(
        operate(env, "cases", "list", "--format", "json"),
        operate(env, "cases", "show", TAKEN_OVER),
        operate(env, "cases", "near-misses"),
        operate(env, "cases", "audit"),
        operate(env, "limits", "show", "--format", "json"),
        *(operate(env, "privacy", "export", user) for user in (cast.KNOWN, cast.CONSENTED, cast.CASE_CLOSED)),
    )
    lasting = ("number", "state", "kind", "level", "asked", "handler")
    now = {case["number"]: [case[name] for name in lasting] for case in listed}
    assert now == {case["number"]: [case[name] for name in lasting] for case in cases}
    assert [words for words in (str(cast.IN_CASE), cast.CRISIS, cast.NOTE) if words not in shown] == []
    assert cast.VEILED in misses
    assert TAKEN_OVER in "".join(line for line in audit.splitlines() if str(cast.ON_CALL) in line)
    assert (limits["user_per_day"], limits["daily_budget_cny"]) == (50, "12.5")
    assert {(each["name"], each["value"]) for each in limits["scoped"]} == {
        ("user_per_day", "1"),
        ("blocked", "true"),
    }
    assert [words for words in (cast.FACT, cast.IN_GROUP, "grade") if words not in known] == []
    assert cast.CONTACT in consented
    assert '"closed"' in closed


async def check_ledger(env):
    report = await operate(env, "cost", "report", "--month", MONTH, "--format", "json")
    # The report may list more of the month's days by now.
    days = {day["date"]: day for day in report["days"]}
    used = [day for day in REPORT["days"] if day["calls"]]
    assert used
    assert within(used, [days[day["date"]] for day in used])
    assert sum(day["calls"] for day in days.values()) == sum(day["calls"] for day in used)


@pytest.mark.commands
async def test_the_operator_finds_every_record(redis, redis_url, model):
    await dump.load(redis, DUMP)
    await check_records(environment(redis_url, model), CASES)


@pytest.mark.commands
async def test_the_ledger_reports_the_same_totals(redis_url, model):
    env = environment(redis_url, model)
    (data := Path(env["OWL_DATA_DIR"])).mkdir()
    shutil.copy(cast.FOLDER / "ledger.sqlite3", data)
    await check_ledger(env)


@pytest.mark.commands
async def test_the_backup_restores_whole(redis_url, model):
    env = environment(redis_url, model)
    # A restore leaves out what has expired since, so its clock is set back to the day of the backup.
    then = f"import time; time.time = lambda: {DUMP['taken']}; import owl_ops.__main__"
    words = [sys.executable, "-c", then, "restore", cast.FOLDER / "backup.zip"]
    subprocess.run(words, env=os.environ | env, check=True)
    await check_records(env, [case for case in CASES if case["number"] in BACKED_UP])
    await check_ledger(env)


@pytest.mark.commands
async def test_an_operators_persona_still_speaks(start, model):
    shutil.copytree(cast.FOLDER / "personas", "personas")
    owl = await start(persona__default=cast.PERSONA)
    await operate(owl.env, "prompt", "lint", cast.PERSONA)
    await owl.qq.say(cast.KNOWN, "/help")
    await owl.qq.wait_for(f"我是 {cast.PERSONA_NAME}", cast.KNOWN)
    assert (await owl.ask("谢谢", cast.KNOWN))[0] in ("小事一桩！", "客气啥。")
    await owl.ask("学习有什么用", cast.KNOWN)
    [request] = requests_about(model, "学习有什么用")
    assert cast.PERSONA_RULE in request
    assert "学东西像开地图" in request
