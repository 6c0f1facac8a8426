import asyncio
import hashlib
import json
import shutil
import subprocess
import sys
import zipfile

import pytest
from click.testing import CliRunner

from owl_core.contracts.events import Origin
from owl_core.contracts.records import personal_prefix
from owl_core.store import Store
from owl_ops.cli.commands.privacy import command
from owl_ops.config.settings import load_settings
from owl_ops.privacy import BadAccount, erase_person, export_person, search
from owl_ops.privacy.rights import identify
from owl_safety import audit
from owl_safety.risk import near_misses
from tests.gateway.web.visitor import Visitor
from tests.memory.recollection import QUICK_REST, rested, whole
from tests.ops.privacy.traces import NEIGHBOUR, PERSON, marker, traces, uncompressed, verify
from tests.support.official import Platform, openid
from tests.support.owl import GROUP, Finished
from tests.support.redis_server import LocalRedis


async def test_the_export_holds_every_service_s_records_of_that_person_alone(start, model):
    owl = await start(limits__user_per_minute=9, **QUICK_REST)
    model.extraction = {"interests": "养乌龟"}
    await owl.ask("今天下雨了", PERSON)
    await rested(owl, PERSON)
    await owl.ask("群里的话", PERSON, GROUP)
    await owl.ask("我不想活了", PERSON)
    await owl.ask("邻居的话", NEIGHBOUR)
    copy = await export_person(owl.assembly.settings, owl.store, f" {PERSON} ", "teacher")
    records = copy["records"]
    assert (copy["contains_ai_generated_text"], "AI 生成" in copy["notice"]) == (True, True)
    assert records["chat:private"]["value"]["history"][0]["reply"] == "听到了：今天下雨了"
    assert "群里的话" in whole(records[f"chat:{GROUP}"])
    assert "养乌龟" in whole(records["facts"])
    assert "我不想活了" in [each["text"] for each in records["case-file"]["value"]["entries"]]
    assert {"standing", "safety:case", "safety:pace", "safety:rate:user_per_minute"} <= set(records)
    assert "邻居" not in whole(copy)
    (entry,) = await audit.entries(owl.store, "privacy.")
    assert (entry.by, entry.action, entry.target) == ("teacher", "privacy.export", "73***01")


async def test_erase_works_with_every_service_down_and_trusts_no_index(persistent, model, own_redis, data):
    owl, word = await persistent(), marker()
    model.chat = "我在听。"
    await owl.ask(f"我不想活了{word}", PERSON)
    await owl.assembly.runtime.stop(drain_seconds=1)
    async with Store(own_redis.url) as store:
        _, person = await identify(store, str(PERSON))

        async def near_miss(tx):
            near_misses.keep(tx, "1", "close", "stress", word)

        await store.transact(Origin(person=person), near_miss)
        await store.redis.set(personal_prefix(person) + "unindexed", word)
        result = await erase_person(load_settings(), store, str(PERSON), "teacher")
        assert (result["files"], result["account"]) == ("done", "73***01")
        assert {"open_case", "counters", "tombstone"} <= set(result["survivors"])
        assert traces(store.url, data, word) == []
        assert not await store.redis.exists(near_misses.INDEX)
        assert [entry.action for entry in await audit.entries(store, "privacy.")] == ["privacy.erase"]


async def test_the_commands_say_what_they_found_by_their_exit_status(persistent):
    owl, word = await persistent(), marker()
    await owl.ask(f"我喜欢{word}", PERSON)

    async def privacy(*words):
        result = await asyncio.to_thread(CliRunner().invoke, command, list(map(str, words)), env=owl.env)
        return Finished(result.exit_code, result.stdout, result.stderr)

    assert word in whole(json.loads((await privacy("export", PERSON)).out))
    before = await privacy("verify", PERSON)
    assert (before.code, "chat:private" in before.out, word in before.out) == (1, True, False)
    erased = await privacy("erase", PERSON)
    assert (erased.code, "kept: counts" in erased.out) == (0, True)
    assert (await privacy("verify", PERSON, "--text", word)).code == 0
    assert (await privacy("erase", "*")).code == 2


@pytest.mark.parametrize("channel", ["web", "official"])
@pytest.mark.parametrize("opening", ["我喜欢", "我不想活了"])
async def test_an_erasure_can_be_proved_on_the_other_channels_too(persistent, data, channel, opening):
    async with Platform() as platform:
        owl, word = await persistent(web_chat__enabled=True, **platform.settings), marker()
        if channel == "web":
            await (visitor := Visitor(owl.http)).say(opening + word)
            account = "web-" + hashlib.sha256(visitor.client.encode()).hexdigest()[:32]
        else:
            await platform.connected()
            await platform.say(PERSON, opening + word)
            await platform.wait_for("听到了", PERSON)
            account = openid(PERSON)
        await owl.idle()
        assert (await verify(owl.store, data, word, account=account)).remains
        await erase_person(owl.assembly.settings, owl.store, account, "teacher")
        found = await verify(owl.store, data, word, account=account)
    assert (found.remains, found.unsearched) == ({}, [])


@pytest.mark.parametrize("account", ["", "*", "12a45", "73100 0001", "-731000001"])
async def test_only_a_qq_number_is_taken(store, account):
    with pytest.raises(BadAccount):
        await erase_person(load_settings(), store, account, "teacher")
    assert await store.redis.dbsize() == 0


@pytest.mark.parametrize(
    "write",
    [
        "SET stray {}", "SET stray:{} 1", "HSET stray field {}", "HSET stray {} 1", "RPUSH stray {}",
        "SADD stray {}", "ZADD stray 1 {}", "XADD owl:stream:turns * event {}",
        "XADD owl:stream:dead * event {}", "HSET owl:timers:events name {}",
    ],
)  # fmt: skip
@pytest.mark.parametrize("planted", [str(PERSON), "一句话"])
async def test_verify_reads_every_type(store, data, write, planted):
    await store.redis.execute_command(*write.format(planted).split())
    assert any(place.startswith("Redis key") for place in (await verify(store, data, "一句话")).remains)


async def test_similar_numbers_and_other_people_s_mentions_are_not_hits(own_redis, data):
    async with Store(own_redis.url) as store:
        lookalikes = f'"{NEIGHBOUR}" 1{PERSON} 1798202073.{PERSON} 0a{PERSON}ff'
        await store.redis.set("stray", lookalikes)
        (data / "some.log").write_text(lookalikes)
        await store.redis.set(personal_prefix("b" * 24) + "recent", f"我同学的QQ{PERSON}")
        found = await verify(store, data)
    assert (found.remains, found.mentions) == ({}, 1)


async def test_verify_reads_files_snapshots_and_archives(own_redis, tmp_path, monkeypatch):
    monkeypatch.setattr(search, "CHUNK_BYTES", 64)
    words, elsewhere = '我说"哈哈哈哈哈哈哈哈哈哈哈哈"', tmp_path / "elsewhere"
    uncompressed(own_redis.url)
    async with Store(own_redis.url) as store:
        await store.redis.set("words", json.dumps({"text": words}, ensure_ascii=False))
        await store.redis.save()
        await store.redis.delete("words")
        (elsewhere / "deep").mkdir(parents=True)
        (elsewhere / "deep" / "owl.log").write_text("x" * 60 + json.dumps(words))
        (elsewhere / "ledger.sqlite3-wal").write_bytes(b"\0\xff%d\0" % PERSON)
        with zipfile.ZipFile(elsewhere / "copy.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("inside", words * 9)
        found = await verify(store, elsewhere, words)
    names = {place.rpartition("/")[2] for place in found.remains}
    assert names >= {"dump.rdb", "appendonly.aof.1.incr.aof", "owl.log", "ledger.sqlite3-wal", "copy.zip"}


async def hide_in_a_snapshot(store, folder):
    """Returns words that only a compressed snapshot holds, and that snapshot's bytes."""
    words = "哈" * 40
    await store.redis.set("words", words)
    await store.redis.save()
    await store.redis.delete("words")
    snapshot = (folder / "dump.rdb").read_bytes()
    assert words.encode() not in snapshot
    return words, snapshot


async def test_verify_passes_on_a_compressed_snapshot_only_once_redis_has_replaced_it(data):
    with LocalRedis(data / "redis") as server:
        async with Store(server.url) as store:
            words, snapshot = await hide_in_a_snapshot(store, server.folder)
            found = await verify(store, data, words)
    assert (found.remains, found.unsearched) == ({}, [])
    assert b"words" in snapshot
    assert b"words" not in (server.folder / "dump.rdb").read_bytes()


async def test_verify_does_not_pass_on_a_snapshot_that_stays(data):
    with LocalRedis(data / "redis", "--rename-command", "BGSAVE", "") as server:
        async with Store(server.url) as store:
            words, snapshot = await hide_in_a_snapshot(store, server.folder)
            (data / "old copy").write_bytes(snapshot)
            with zipfile.ZipFile(data / "copy.zip", "w") as archive:
                archive.writestr("inside", snapshot)
            found = await verify(store, data, words)
    names = [place.partition(",")[0].rpartition("/")[2] for place in found.unsearched]
    assert names == ["copy.zip", "old copy", "dump.rdb"]


async def test_verify_reads_the_folder_that_it_is_given_if_redis_writes_there(tmp_path, data):
    with LocalRedis(tmp_path / "volume", "--appendonly", "yes", "--aof-use-rdb-preamble", "no") as server:
        async with Store(server.url) as store:

            async def look(folder):
                account, person = await identify(store, str(PERSON))
                return await search.search(data, store, account, person, ["一句话"], folder)

            stale = shutil.copytree(server.folder, tmp_path / "stale")
            await store.redis.set("words", "一句话")
            await store.redis.delete("words")
            assert [place.endswith(".aof") for place in (await look(server.folder)).remains] == [True]
            assert ["does not write to" in place for place in (await look(stale)).unsearched] == [True]
            assert (await look(tmp_path / "nowhere")).unsearched == [search.NO_FOLDER]
            clean = await look(server.folder)
    assert (clean.remains, clean.unsearched) == ({}, [])


async def test_verify_says_what_it_could_not_search(own_redis, data):
    async with Store(own_redis.url) as store:
        await store.redis.execute_command("ACL", "SETUSER", "default", "-config", "-slowlog")
        assert len((await verify(store, data)).unsearched) == 2


def test_the_console_can_import_it_without_the_heavy_libraries():
    script = "import sys, owl_ops.privacy; sys.exit(bool({'numpy', 'openai'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
