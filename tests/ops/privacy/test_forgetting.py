import pytest

from owl_core.contracts.records import Record, stream_key
from owl_core.runtime.erasure import SCRUBBED
from owl_core.store import Store, scrubbing
from owl_core.store.timers import TIMERS
from owl_gateway.settings import REVERSE_PATH
from owl_ops.health import checkup
from owl_ops.storage.private_redis import PrivateRedis
from owl_safety.cases.desk import Desk
from owl_safety.cases.store import open_cases
from tests.memory.recollection import QUICK_REST, Held, chat_of, facts_of, rested, whole
from tests.ops.privacy.traces import NEIGHBOUR, PERSON, marker, scrubbed, traces, uncompressed, verify
from tests.support.napcat import NapCat
from tests.support.owl import GROUP, ON_CALL, TOKEN, OwlProcess, environment, metric, owl_command
from tests.support.redis_server import LocalRedis, free_port
from tests.support.waiting import eventually


async def forget(owl, group=None):
    await owl.qq.say(PERSON, "/忘记", group)
    confirmation = await eventually(lambda: [sent for sent in owl.qq.sent if "都删掉了" in sent.text])
    await scrubbed(owl.store)
    return confirmation[0]


async def assert_gone(owl, data, *words):
    await owl.idle()
    assert traces(owl.store.url, data, *words) == []
    assert (await verify(owl.store, data, *words)).remains == {}


async def test_every_conversation_goes_and_a_neighbour_keeps_everything(persistent, model, data):
    owl = await persistent(**QUICK_REST)
    private, grouped, fact, nickname, neighbours = (marker() for _ in range(5))
    model.extraction = lambda request: {"interests": neighbours if neighbours in whole(request) else fact}
    await owl.ask(f"我喜欢{private}", PERSON, nickname=nickname)
    await owl.ask(f"群里说{grouped}", PERSON, GROUP)
    await owl.ask(f"另一个群说{grouped}", PERSON, GROUP + 1)
    await owl.ask(f"我喜欢{neighbours}", NEIGHBOUR)
    await rested(owl, PERSON)
    await rested(owl, NEIGHBOUR)
    await owl.store.redis.save()
    for word in (private, grouped, fact, nickname):
        assert "dump.rdb" in traces(owl.store.url, data, word)
    theirs = await chat_of(owl, NEIGHBOUR), await facts_of(owl, NEIGHBOUR)

    said = (await forget(owl, GROUP)).text
    assert ("QQ" in said, "模型服务商" in said, "求助记录" in said) == (True, True, False)
    await assert_gone(owl, data, private, grouped, fact, nickname, f'"{PERSON}"')
    assert (await chat_of(owl, NEIGHBOUR), await facts_of(owl, NEIGHBOUR)) == theirs
    assert "dump.rdb" in traces(owl.store.url, data, neighbours)

    await owl.ask("我们重新认识一下", PERSON)
    assert len(model.calls()[-1]["messages"]) == 2
    assert fact not in whole(model.calls()[-1])


@pytest.mark.parametrize("call", ["chat", "triage", "extraction"])
async def test_a_call_in_flight_brings_nothing_back(persistent, model, data, call, monkeypatch):
    monkeypatch.setattr("owl_safety.inbound.erasure.MODEL_WAIT_SECONDS", 0.5)
    owl, word = await persistent(**QUICK_REST), marker()
    late = {
        "chat": f"迟到的{word}",
        "triage": {"level": "high", "why": word},
        "extraction": {"interests": word},
    }
    setattr(model, call, held := Held(late[call]))
    await owl.tell(f"心里有点难受，我喜欢{word}", PERSON)
    await held.reached()
    await forget(owl)
    sent = len(owl.qq.sent)
    held.release()
    await assert_gone(owl, data, word)
    assert model.answered == len(model.requests)
    assert len(owl.qq.sent) == sent


async def test_a_burst_still_gathering_is_never_sent_to_the_chat_model(persistent, model, data):
    owl, word = await persistent(memory__merge_seconds=30, memory__max_merge_seconds=60), marker()
    await owl.tell(f"我喜欢{word}", PERSON)
    await eventually(lambda: chat_of(owl, PERSON))
    await forget(owl)
    timers = await owl.store.redis.zrange(TIMERS, 0, -1)
    assert f"chat:{await owl.person(PERSON)}:private" in timers
    await owl.store.redis.zadd(TIMERS, dict.fromkeys(timers, 0), xx=True)

    async def fired():
        return not await owl.store.redis.exists(TIMERS)

    await eventually(fired)
    await assert_gone(owl, data, word)
    assert not model.calls()


async def test_what_is_said_right_after_it_is_answered_and_kept(persistent, data):
    owl, word = await persistent(), marker()
    await owl.ask(f"我喜欢{word}", PERSON)
    await owl.qq.say(PERSON, "/忘记")
    await owl.qq.say(PERSON, "我们重新认识一下")
    await owl.qq.wait_for("听到了：我们重新认识一下", timeout=10)
    await owl.idle()
    await scrubbed(owl.store)
    assert traces(owl.store.url, data, word) == []
    assert len((await chat_of(owl, PERSON)).history) == 1


async def test_a_reply_held_while_qq_is_offline_goes_but_the_hotline_is_still_owed(persistent, model, data):
    owl, word = await persistent(), marker()
    model.chat = f"我在听，{word}。"
    await owl.qq.offline()
    await owl.tell(f"我不想活了{word}", PERSON)
    await eventually(lambda: any(":letter:" in place for place in traces(owl.store.url, data, model.chat)))
    await owl.tell("/忘记", PERSON)
    assert [place for place in traces(owl.store.url, data, word) if place.startswith("owl:")] == []
    await owl.qq.online()
    await owl.qq.wait_for("12356", PERSON)
    await scrubbed(owl.store)
    assert word not in "".join(owl.qq.texts())
    assert traces(owl.store.url, data, word) == []


async def test_an_open_case_survives_without_its_words_and_she_says_so_in_private(persistent, model, data):
    owl, word = await persistent(safety__on_call=[ON_CALL]), marker()
    model.chat = "我在听。"
    await owl.ask(f"我不想活了{word}", PERSON)
    (case,) = await open_cases(owl.store)
    confirmation = await forget(owl, GROUP)
    assert ("求助记录" in confirmation.text, confirmation.group) == (True, None)
    await assert_gone(owl, data, word)
    assert "open_case" in (await verify(owl.store, data)).survivors
    desk = Desk(owl.store, owl.assembly.settings.safety, "teacher")
    kept = (await desk.look(case.number)).case
    assert (kept.account, kept.kind, kept.file.entries) == (str(PERSON), case.kind, [])

    await desk.close(case.number)
    await scrubbed(owl.store)
    assert traces(owl.store.url, data, str(PERSON)) == []


async def test_forgetting_resets_no_limit(persistent):
    owl = await persistent(limits__user_per_day=1)
    await owl.ask("今天下雨了", PERSON)
    await forget(owl)
    assert "今天聊了好多" in (await owl.ask("还没带伞", PERSON))[0]


async def test_a_rewrite_that_redis_did_not_live_to_finish_is_done_again(own_redis, data, monkeypatch):
    rewrite, word = scrubbing._rewrite, marker()

    async def killed_half_way(redis, *_):
        monkeypatch.setattr(scrubbing, "_rewrite", rewrite)
        own_redis.kill()
        own_redis.start()
        await redis.connection_pool.disconnect()

    monkeypatch.setattr(scrubbing, "_rewrite", killed_half_way)
    async with Store(own_redis.url) as store:
        await store.redis.set("owl:test", word)
        await store.redis.delete("owl:test")
        assert traces(own_redis.url, data, word)
        assert await scrubbing.scrub(store.redis, data) == "done"
    assert traces(own_redis.url, data, word) == []


async def test_a_crash_between_the_deletion_and_the_rewrite_loses_nothing(persistent, own_redis, data):
    first, word = await persistent(services=["gateway", "safety"]), marker()
    await first.tell(f"我喜欢{word}", PERSON)
    await first.qq.say(PERSON, "/忘记")
    await first.qq.wait_for("都删掉了")
    own_redis.kill()
    (own_redis.folder / "temp-rewriteaof-bg-1.aof").write_text(f"cut off by the crash: {word}")
    own_redis.start()
    uncompressed(own_redis.url)
    assert len(traces(own_redis.url, data, word)) == 2

    second = await persistent(services=["memory", "llm"])
    await scrubbed(second.store)
    await assert_gone(second, data, word)  # Nor does the older message, still queued, open a conversation.


async def test_a_rewrite_that_began_before_the_deletion_does_not_count(own_redis, data):
    uncompressed(own_redis.url)
    async with Store(own_redis.url) as store:
        await store.redis.set("words", word := marker())
        await store.redis.config_set("rdb-key-save-delay", 200_000)
        await store.redis.bgrewriteaof()
        await store.redis.delete("words")
        assert await scrubbing.scrub(store.redis, data) == "done"
    assert traces(own_redis.url, data, word) == []


async def test_a_snapshot_that_redis_only_loaded_is_replaced_too(data):
    with LocalRedis(data / "redis", "--rdbcompression", "no") as server:
        async with Store(server.url) as store:
            await store.redis.set("words", word := marker())
            await store.redis.save()
            server.kill()
            server.start()
            assert await store.redis.delete("words") == 1
            assert await scrubbing.scrub(store.redis, data) == "done"
        assert traces(server.url, data, word) == []


async def test_a_redis_that_forbids_rewrites_still_loses_the_keys_and_the_operator_is_told(start, data):
    with LocalRedis(data / "redis", "--appendonly", "yes", "--rename-command", "BGREWRITEAOF", "") as server:
        owl, word = await start(redis_url=server.url), marker()
        before = metric("owl_erasure_rewrites_total", outcome="forbidden")
        await owl.ask(f"我喜欢{word}", PERSON)
        await forget(owl)
        assert metric("owl_erasure_rewrites_total", outcome="forbidden") == before + 1
        assert [place.endswith(".aof") for place in (await verify(owl.store, data, word)).remains] == [True]
        findings = await checkup._redis(owl.assembly.settings, owl.store)
        assert any("Erasure can't be complete" in str(finding) for finding in findings)


async def test_the_files_are_rewritten_while_only_the_gateway_and_safety_run(persistent, data):
    owl, word = await persistent(services=["gateway", "safety"]), marker()
    await owl.tell(f"我喜欢{word}", PERSON)
    assert any(place.endswith(".aof") for place in traces(owl.store.url, data, word))
    await owl.qq.say(PERSON, "/忘记")
    await owl.qq.wait_for("都删掉了")
    await scrubbed(owl.store)
    assert traces(owl.store.url, data, word) == []


@pytest.mark.parametrize("service", ["safety", "memory"])
async def test_text_that_merely_expired_leaves_the_files_too(persistent, data, monkeypatch, service):
    monkeypatch.setattr("owl_core.runtime.erasure.ROUTINE_CHECK_SECONDS", 0.05)
    store = (await persistent(services=[])).store
    await store.redis.set("words", word := marker(), px=1)
    assert traces(store.url, data, word)
    await persistent(services=[service])
    await eventually(lambda: not traces(store.url, data, word))
    assert await store.read(SCRUBBED) == Record()


@pytest.mark.commands
async def test_on_the_private_redis_nothing_is_left_in_any_file_or_log(model, data, tmp_path):
    port, word = free_port(), marker()
    env = environment(None, model, onebot__port=port, log_level="debug", **QUICK_REST)
    model.extraction = {"interests": word}
    url = PrivateRedis(data).url
    with PrivateRedis(data).in_use():
        uncompressed(url)
        async with (
            OwlProcess(["up"], env, tmp_path) as up,
            NapCat(f"ws://127.0.0.1:{port}{REVERSE_PATH}", TOKEN) as qq,
            Store(url) as store,
        ):
            await qq.say(PERSON, f"我喜欢{word}", nickname=word)
            await eventually(lambda: any(place.endswith(":facts") for place in traces(url, data, word)))
            await qq.say(PERSON, "/忘记")
            await qq.wait_for("都删掉了")
            await scrubbed(store)
            assert await up.stop() == 0
        assert traces(url, tmp_path, word, str(PERSON)) == []
    assert "redis_files_rewritten" in up.log.read_text()
    verified = await owl_command("privacy", "verify", PERSON, "--text", word, env=env)
    assert (verified.code, "not searched" in verified.out) == (0, False), verified


@pytest.mark.faults
async def test_a_service_killed_during_the_rewrite_finishes_it_after_a_restart(
    persistent, model, data, tmp_path
):
    owl, word = await persistent(services=["gateway", "llm"]), marker()
    redis = owl.store.redis
    async with OwlProcess(["serve", "safety", "memory"], owl.env, tmp_path) as memory:
        await owl.ask(f"我喜欢{word}", PERSON)
        await redis.save()
        await redis.config_set("rdb-key-save-delay", 50_000)
        await owl.qq.say(PERSON, "/忘记")

        async def rewriting():
            return (await redis.info("persistence"))["aof_rewrite_in_progress"]

        await eventually(rewriting)
        await memory.stop(9)
        await redis.config_set("rdb-key-save-delay", 0)
        assert await redis.xlen(stream_key("erasures")) == 1
        assert "dump.rdb" in traces(owl.store.url, data, word)
        await memory.start()
        await scrubbed(owl.store)
    assert traces(owl.store.url, tmp_path, word) == []
