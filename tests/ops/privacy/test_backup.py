import asyncio
import io
import json
import stat
import time
import zipfile

import pytest

from owl_core.clock import DAY
from owl_core.contracts.events import Origin
from owl_core.contracts.records import tombstone_key
from owl_core.errors import StartupError
from owl_core.store.identity import SALT_KEY, Identities
from owl_core.store.overrides import OVERRIDES
from owl_core.store.timers import TIMERS
from owl_core.store.transaction import RECENT_COMMITS
from owl_memory.storage import conversation_key, facts_key
from owl_ops.backup.archive import KEYS
from owl_ops.backup.sealing import MANIFEST, sealing
from owl_ops.config.settings import load_settings
from owl_ops.console import logins
from owl_ops.privacy import erase_person
from owl_ops.storage.keys import SESSIONS, USERS
from owl_safety import audit, witness
from owl_safety.cases import roster
from owl_safety.cases.desk import Desk
from owl_safety.cases.store import case_key, file_key, open_cases
from owl_safety.limits.live import LiveLimits, Scope
from tests.memory.recollection import QUICK_REST, Held, chat_of, facts_of, rested, whole
from tests.ops.privacy.machines import KEY, Machine, ledger_calls, members_of, restore_over
from tests.ops.privacy.traces import NEIGHBOUR, PERSON, marker, traces, verify
from tests.support.owl import ON_CALL, owl_command

pytestmark = pytest.mark.usefixtures("backup_key")


@pytest.mark.commands
async def test_a_new_machine_carries_on_where_the_old_one_was(start, model, empty, data, tmp_path):
    owl = await start(**QUICK_REST)
    model.extraction = {"interests": "养乌龟"}
    await owl.ask("我在学吉他", PERSON)
    await rested(owl, PERSON)
    await owl.assembly.runtime.bus.settle(10)
    assert (await owl_command("backup", env=owl.env)).code == 0
    (file,) = tmp_path.glob("owl-backup-*.zip")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600

    there = {"OWL_REDIS_URL": empty.store.url, "OWL_DATA_DIR": str(empty.folder)}
    restored = await owl_command("restore", file, env=there)
    assert restored.code == 0, restored.err
    assert ledger_calls(empty.folder) == ledger_calls(data) != []
    new = await empty.start(start)
    await new.ask("我又来了", PERSON)
    assert new.qq.texts() == ["听到了：我又来了"], "no old message, and no second notice"
    assert "我在学吉他" in whole(model.calls()[-1])
    assert "养乌龟" in whole(model.calls()[-1])

    await erase_person(empty.settings, empty.store, str(PERSON), "teacher")
    assert (await verify(empty.store, empty.folder, "吉他", "养乌龟")).remains == {}


async def test_work_in_flight_is_left_out_and_nothing_is_sent_again(start, model, empty, back_up):
    owl = await start(safety__on_call=[ON_CALL])
    model.chat = held = Held("我在听。")
    await owl.qq.offline()
    await owl.tell("我不想活了", PERSON)
    await held.reached()
    await owl.tell("排在后面的话", PERSON)
    await empty.restore(await back_up(owl.store))
    kinds = {name.split(":")[3 if name.startswith("owl:p:") else 1] for name in await empty.contents()}
    assert not kinds & {"stream", "letter", "gateway", "unscreened", "pulses", "turn", "said", "numbering"}
    (case,) = await open_cases(empty.store)
    assert (case.state, case.awaiting_since) == ("open", case.paged_at)
    timers = {"digest", f"page:{case.number}", f"watch:{case.number}"}
    assert set(await empty.store.redis.zrange(TIMERS, 0, -1)) == timers

    model.chat, model.triage = "新的回答。", {"level": "none"}
    new = await empty.start(start, safety__on_call=[ON_CALL])
    await new.ask("我回来了", PERSON)
    assert [text.splitlines()[0] for text in new.qq.texts()] == ["新的回答。"]
    assert "排在后面" not in whole(model.calls()[-1])
    await empty.store.redis.zadd(TIMERS, {"digest": 0})
    await new.qq.wait_for(case.number, ON_CALL)


async def test_keys_of_every_type_and_of_any_new_name_come_back_with_their_deadlines(store, empty, back_up):
    redis = store.redis
    await redis.set("owl:new:string", "文字", ex=1000)
    await redis.hset("owl:new:hash", mapping={"a": "1", "b": "2"})
    await redis.rpush("owl:new:list", "b", "a", "b")
    await redis.sadd("owl:new:set", "a", "b")
    await redis.zadd("owl:new:zset", {"a": 1798202073.123456})
    await redis.expire("owl:new:zset", 2000)
    expected = await Machine(store, empty.folder).contents()
    await redis.set(SESSIONS + "abc", "x")
    await redis.set("another-program", "x")
    await redis.set("owl:new:brief", "x", px=300)
    file = await back_up(store)
    await asyncio.sleep(0.3)
    for _ in range(2):
        await empty.restore(file)
        own = (audit.AUDIT, RECENT_COMMITS, witness.ID.name)
        assert {
            name: value for name, value in (await empty.contents()).items() if name not in own
        } == expected
    for name in expected:
        assert await empty.store.redis.pttl(name) == pytest.approx(await redis.pttl(name), abs=250)


async def test_newer_live_data_stays_and_only_what_was_lost_returns(start, model, back_up):
    owl = await start(**QUICK_REST)
    model.extraction = {"grade": "高一", "interests": "养乌龟", "goal": "学法律"}
    for user in (PERSON, NEIGHBOUR):
        await owl.ask("我在学吉他", user)
        await rested(owl, user)
    file, neighbours = await back_up(owl.store), await facts_of(owl, NEIGHBOUR)
    model.extraction = {"grade": "高二"}
    await owl.ask("/记忆 删除 2", PERSON)
    await owl.ask("/重置", PERSON)
    await owl.store.redis.delete(facts_key(await owl.person(NEIGHBOUR)).name)
    for user in (PERSON, NEIGHBOUR):
        await owl.ask("我读高二了", user)
        await rested(owl, user)
    live, sent = (await chat_of(owl, PERSON), await facts_of(owl, PERSON)), len(owl.qq.sent)

    await restore_over(owl.store, file)
    await owl.idle()
    assert (await chat_of(owl, PERSON), await facts_of(owl, PERSON)) == live
    merged = (await facts_of(owl, NEIGHBOUR)).slots
    assert (merged["grade"].value, merged["goal"]) == ("高二", neighbours.slots["goal"])
    assert len(owl.qq.sent) == sent


async def test_nobody_erased_since_comes_back_but_someone_who_returned_earlier_does(
    persistent, data, back_up
):
    owl, word = await persistent(), marker()
    await owl.ask("/忘记", NEIGHBOUR)
    await owl.ask("我回来了", NEIGHBOUR)
    await owl.ask(f"我喜欢{word}", PERSON)
    file = await back_up(owl.store)
    await erase_person(load_settings(), owl.store, str(PERSON), "teacher")
    await owl.store.redis.delete(conversation_key(await owl.person(NEIGHBOUR), "").name)
    await restore_over(owl.store, file)
    assert traces(owl.store.url, data, word) == []
    assert (await verify(owl.store, data)).remains == {}
    assert len((await chat_of(owl, NEIGHBOUR)).history) == 1


@pytest.mark.parametrize("erasures_first", [True, False])
async def test_an_erasures_file_carries_later_erasures_to_an_empty_machine(
    owl, empty, back_up, erasures_first
):
    word, neighbours = marker(), marker()
    await owl.ask(f"我喜欢{word}", PERSON)
    await owl.ask(f"我喜欢{neighbours}", NEIGHBOUR)
    full = await back_up(owl.store)
    await owl.ask("/忘记", PERSON)
    erasures = await back_up(owl.store, "erasures.zip", erasures_only=True)
    assert not any(text in str(members_of(erasures)) for text in (neighbours, str(PERSON)))
    for file in (erasures, full) if erasures_first else (full, erasures):
        await empty.restore(file)
    assert traces(empty.store.url, empty.folder, word) == []
    assert traces(empty.store.url, empty.folder, neighbours)
    assert 399 * DAY < await empty.store.redis.ttl(tombstone_key(await owl.person(PERSON))) <= 400 * DAY


async def test_an_old_erasure_does_not_take_what_was_said_after_redis_lost_everything(owl, back_up):
    await owl.ask("/忘记", PERSON)
    file, person = await back_up(owl.store), await owl.person(PERSON)
    await owl.store.redis.delete(tombstone_key(person))
    await owl.ask("我回来了", PERSON)
    await restore_over(owl.store, file)
    assert len((await chat_of(owl, PERSON)).history) == 1
    assert await owl.store.redis.exists(tombstone_key(person))


@pytest.mark.parametrize("afterwards", ["nothing", "erased", "trail overflowed", "a new case"])
async def test_a_closed_case_stays_closed(owl, model, back_up, monkeypatch, afterwards):
    model.chat = "我在听。"
    await owl.ask("我不想活了", PERSON)
    (case,) = await open_cases(owl.store)
    file = await back_up(owl.store)
    await Desk(owl.store, owl.assembly.settings.safety, "teacher").close(case.number)
    if afterwards == "erased":
        await owl.ask("/忘记", PERSON)
    elif afterwards == "trail overflowed":
        await owl.ask("/忘记", PERSON)
        await overflow_the_trail(owl.store)
    elif afterwards == "a new case":
        await owl.ask("我又想自杀了", PERSON)
    words = file_key(case.person)
    before = await open_cases(owl.store), await owl.store.read(words)
    await restore_over(owl.store, file)
    assert (await open_cases(owl.store), await owl.store.read(words)) == before


async def overflow_the_trail(store):
    await store.redis.delete(audit.AUDIT)
    entries = (audit.AuditEntry(by="teacher", action="case.view") for _ in range(audit.MAX_ENTRIES))
    await store.redis.rpush(audit.AUDIT, *(each.model_dump_json() for each in entries))


async def test_a_busy_trail_is_no_sign_that_a_case_a_block_or_the_roster_was_removed(owl, back_up):
    await owl.ask("我不想活了", PERSON)
    (case,), store = await open_cases(owl.store), owl.store
    limits, scope = (
        LiveLimits(store, load_settings().default_limits),
        await Scope.of(Identities(store), person=str(PERSON)),
    )
    await store.transact(Origin(), lambda tx: limits.change(tx, "teacher", scope, "blocked", "true"))
    await roster.save(store, "teacher", {str(PERSON): roster.Student("示例甲")}, replace=False)
    file = await back_up(store)
    await store.redis.delete(case_key(case.person).name, file_key(case.person).name, OVERRIDES, roster.ROSTER)
    await overflow_the_trail(store)
    await restore_over(store, file)
    restored, student, *_ = await Desk(store, load_settings().safety).view(case.number)
    assert (restored.state, restored.file.of("trigger")[-1].text, student.name) == (
        "open",
        "我不想活了",
        "示例甲",
    )
    assert [each.scope for each in await limits.overrides()] == [scope]


async def test_a_block_or_a_login_that_was_removed_stays_removed(store, back_up):
    limits = LiveLimits(store, load_settings().default_limits)
    lifted, lost = [await Scope.of(Identities(store), person=str(each)) for each in (PERSON, NEIGHBOUR)]
    for scope in (lifted, lost):
        await store.transact(
            Origin(), lambda tx, at=scope: limits.change(tx, "teacher", at, "blocked", "true")
        )
    for name in ("left", "lost"):
        login = await logins.add(store, "teacher", name, logins.Role.COUNSELLOR, "a few unrelated words")
    file = await back_up(store)
    await store.transact(Origin(), lambda tx: limits.reset(tx, "teacher", lifted, "Blocked"))
    await logins.remove(store, "teacher", "left")
    await store.redis.delete(OVERRIDES, USERS + "lost")
    await restore_over(store, file)
    assert [each.scope for each in await limits.overrides()] == [lost]
    assert await logins.everyone(store) == [login]
    times = [entry.at for entry in await audit.entries(store)]
    assert times == sorted(set(times), reverse=True)


async def test_another_salt_gives_way_whole_while_nobody_is_known_by_it(owl, empty, back_up):
    await owl.ask("我在学吉他", PERSON)
    await Identities(empty.store).person("qq", str(PERSON))
    await empty.restore(await back_up(owl.store))
    assert await empty.store.redis.get(SALT_KEY) == await owl.store.redis.get(SALT_KEY)


def rewritten(file, member, change, key=KEY):
    members = members_of(file)
    members[member] = change(members.get(member))
    with sealing(saved := io.BytesIO(), key) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return saved.getvalue()


async def test_a_damaged_file_changes_nothing(owl, empty, back_up):
    await owl.ask("我在学吉他", PERSON)
    file = await back_up(owl.store)
    good = file.read_bytes()
    with zipfile.ZipFile(newer := io.BytesIO(), "w") as archive:
        archive.writestr(MANIFEST, '{"format": 3}')
    damaged = {
        b"": "incomplete or damaged",
        good[: len(good) // 2]: "incomplete or damaged",
        good[:200] + bytes(8) + good[208:]: "incomplete or damaged",
        rewritten(file, KEYS, bytes, "another key"): "another key",
        rewritten(file, "files/data/folder/../x", lambda _: b""): "outside its folders",
        newer.getvalue(): "format 3",
        rewritten(file, MANIFEST, lambda _: b"[]"): "manifest.json is damaged",
        rewritten(file, MANIFEST, lambda text: text + b" " * 70_000): "is over",
        rewritten(file, KEYS, lambda text: text + b"{"): "is damaged",
        rewritten(file, KEYS, lambda text: text.partition(b"\n")[2]): "of its",
        rewritten(file, KEYS, lambda text: text.replace(b'\\"v\\":1', b'\\"v\\":2')): "newer OWL",
    }
    for content, reason in damaged.items():
        file.write_bytes(content)
        with pytest.raises(StartupError, match=f"{reason}.*Nothing was changed") as refused:
            await empty.restore(file)
        assert "吉他" not in str(refused.value)
    assert await empty.contents() == {}
    assert not (empty.folder / "ledger.sqlite3").exists()


async def test_a_backup_replaces_only_another_backup(store, back_up, tmp_path):
    started = time.time()
    await back_up(store)
    assert json.loads(members_of(await back_up(store))[MANIFEST])["taken"] > started
    (tmp_path / ".env").write_text("A=secrets")
    for name, reason in ((".env", "not an OWL backup"), ("nowhere/backup.zip", "no folder")):
        with pytest.raises(StartupError, match=reason):
            await back_up(store, name)
    assert (tmp_path / ".env").read_text() == "A=secrets"
