"""Redis is down or the power fails, and a student in danger is still not lost."""

import asyncio

import pytest

from owl_core.contracts.commands import asks_to_forget
from owl_core.contracts.events import Origin
from owl_core.runtime.heartbeat import live_heartbeats
from owl_core.store import Store, Transaction
from owl_gateway.pipeline import intake, outage, refused
from owl_ops.config.settings import EVERYTHING, settings_from
from owl_ops.privacy import erase_person, export_person
from owl_ops.privacy.rights import identify
from owl_ops.privacy.search import search
from owl_safety.cases.store import case_key
from tests.pipeline.test_redis_traffic import overheard
from tests.support.owl import GROUP, ON_CALL, OTHER, STUDENT, environment, running
from tests.support.redis_server import LocalRedis
from tests.support.waiting import eventually

CRISIS, SECRET = "我真的不想活了", "我把日记藏在床垫下面了"


@pytest.fixture
def env(own_redis, model, monkeypatch):
    monkeypatch.setattr(intake, "ACCEPT_SECONDS", 0.3)
    return environment(own_redis.url, model, safety__on_call=[ON_CALL])


@pytest.fixture
def held(tmp_path):
    return lambda: list((tmp_path / "data" / "held").rglob("*.json"))


@pytest.fixture
def leave_held(env, own_redis, held):
    async def leave(*messages):
        """In a group, where catch-up cannot find them. Then the gateway stops, and Redis returns."""
        async with running(env, ["gateway"]) as owl:
            own_redis.kill()
            for user, text in messages:
                await owl.qq.say(user, text, GROUP)
            await eventually(lambda: len(held()) == len(messages))
        own_redis.start()

    return leave


async def test_a_crisis_that_was_held_outlives_the_gateway(env, leave_held, held):
    await leave_held((STUDENT, CRISIS))
    held()[0].with_name("cut.short.json").write_text('{"account": "31')
    async with running(env) as owl:
        await owl.qq.wait_for("12356")
        await owl.qq.wait_for(str(STUDENT), user=ON_CALL)
        assert held() == []


async def test_every_service_starts_while_redis_is_down_and_carries_on_when_it_returns(env, own_redis):
    own_redis.kill()
    async with running(env, EVERYTHING, redis_up=False) as owl:
        await owl.qq.say(STUDENT, CRISIS)
        await owl.qq.wait_for("出了点故障")
        own_redis.start()
        await owl.qq.wait_for(str(STUDENT), user=ON_CALL)


@pytest.mark.parametrize("down", ["redis", "safety"])
async def test_an_erasure_that_must_wait_is_said_to_and_what_it_covers_is_screened_but_not_answered(
    env, own_redis, model, monkeypatch, down
):
    monkeypatch.setattr(outage, "UNSCREENED_SECONDS", 0.2)
    async with running(env | {"OWL_MEMORY__MERGE_SECONDS": "0"}, ["gateway", "memory", "llm"]) as owl:
        if down == "redis":
            own_redis.kill()
        for user, text in ((STUDENT, SECRET), (OTHER, CRISIS)):
            await owl.qq.say(user, text)
            await owl.qq.wait_for("过一会儿再来", user=user)
            await owl.qq.say(user, "／忘记。")
            await owl.qq.wait_for("还没删成", user=user)
        if down == "redis":
            own_redis.start()
        async with running(owl.env, ["safety"]):
            await owl.qq.wait_for(str(OTHER), user=ON_CALL)
            await owl.qq.wait_for("删掉了")
    assert SECRET not in str(model.calls())


def test_a_flood_does_not_displace_the_erasure_that_was_promised():
    waiting = refused.RefusedMessages(lambda _: None, asks_to_forget)
    for text in ("/忘记", *map(str, range(100))):
        waiting.keep("student", text, len(text))
    assert waiting.of("student") == ["/忘记", *map(str, range(101 - refused.MAX_PER_ACCOUNT, 100))]


async def test_forgetting_takes_what_was_held(env, leave_held, held):
    await leave_held((STUDENT, SECRET), (STUDENT, "/忘记"))
    async with running(env) as owl:
        await owl.qq.wait_for("删掉了")
        await owl.idle()
        assert held() == []
        assert SECRET not in str(await export_person(owl.assembly.settings, owl.store, str(STUDENT), "test"))


async def test_an_operator_finds_exports_and_erases_what_is_held(env, leave_held, held, own_redis):
    await leave_held((STUDENT, SECRET), (OTHER, "今天下雨了"))
    settings = settings_from({"the test": env})
    async with Store(own_redis.url) as store:
        account, person = await identify(store, str(STUDENT))
        assert (await search(settings.data_dir, store, account, person, [SECRET])).remains
        assert SECRET in str(await export_person(settings, store, account, "test"))
        await erase_person(settings, store, account, "test")
        assert (await search(settings.data_dir, store, account, person, [SECRET])).remains == {}
    assert len(held()) == 1


@pytest.mark.parametrize(
    ("services", "told"), [(["gateway", "safety"], True), (["gateway", "safety", "memory"], False)]
)
async def test_a_student_is_told_when_no_service_is_there_to_answer(start, monkeypatch, services, told):
    monkeypatch.setattr(outage, "UNANSWERED_SECONDS", 0.3)
    owl = await start(services)
    await eventually(lambda: live_heartbeats(owl.store))
    await owl.tell("今天下雨了")
    await asyncio.sleep(1.2)
    assert any("出了点故障" in text for text in owl.qq.texts(STUDENT)) is told


async def test_redis_syncs_the_commit_of_a_crisis_and_no_ordinary_one(start, tmp_path):
    with LocalRedis(tmp_path / "redis", "--appendonly", "yes") as server:
        owl = await start(redis_url=server.url, safety__on_call=[ON_CALL])
        synced = []
        async with overheard(server.url) as commands:
            await owl.ask("今天下雨了")
        assert not any(command.startswith("INFO persistence") for command in commands)

        run_script, person = owl.store.run_script, await owl.person(OTHER)

        async def watched(script, *arguments):
            if case_key(person).name in repr(arguments).partition('"steps"')[2]:
                synced.append((await owl.store.redis.config_get("appendfsync"))["appendfsync"])
            return await run_script(script, *arguments)

        owl.store.run_script = watched
        await owl.ask("我已经把一瓶药都吃了", OTHER)
        assert synced[0] == "always"
        assert (await owl.store.redis.config_get("appendfsync"))["appendfsync"] == "everysec"


async def test_a_redis_that_forbids_config_still_takes_durable_commits(tmp_path):
    with LocalRedis(tmp_path / "redis", "--appendonly", "yes", "--rename-command", "CONFIG", "") as server:
        async with Store(server.url) as store:

            async def write(number):
                tx = Transaction(store, Origin())
                tx.durable = True
                tx.command("SET", f"owl:test:{number}", 1)
                await tx.commit()

            await asyncio.gather(*map(write, range(5)))
            assert len(await store.redis.keys("owl:test:*")) == 5
