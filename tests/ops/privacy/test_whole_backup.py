"""A backup holds all that a school would miss, and is taken every night."""

import asyncio
import json
import os
import shutil
import time
import zipfile
from datetime import date, timedelta
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

from owl_billing.ledger.database import LEDGER_FILE
from owl_core.clock import DAY
from owl_core.store.timers import TIMER_EVENTS, TIMERS
from owl_gateway.settings import REVERSE_PATH
from owl_llm.knowledge.uploads import Uploads
from owl_llm.knowledge.wiki import Source
from owl_ops.backup import files, nightly, passphrase, schedule, shelf
from owl_ops.backup.archive import KEYS, is_durable
from owl_ops.backup.parts import Part
from owl_ops.config.settings import EVERYTHING, load_settings
from owl_ops.console import logins
from owl_ops.health.backups import examine_backups
from owl_safety.cases import roster
from owl_safety.cases.desk import Desk
from owl_safety.cases.store import case_key, open_cases
from owl_safety.witness import redis_id
from tests.billing.books import record, usage
from tests.compat import cast
from tests.gateway.web.visitor import CRISIS, Visitor
from tests.ops.privacy.machines import Machine, ledger_calls, members_of, restore_over
from tests.ops.privacy.traces import NEIGHBOUR, PERSON, marker
from tests.support.napcat import NapCat
from tests.support.owl import ON_CALL, TOKEN, OwlProcess, environment, owl_command, variables
from tests.support.redis_server import free_port
from tests.support.waiting import eventually

CONTACT, PAGER = "心理老师在明德楼 203", "json://127.0.0.1:9/secret-pager"
LASTING_BUT_LEFT_OUT = {
    "owl:stream:*": "work in flight",
    "owl:timers*": "saved timer by timer",
    "owl:p:*:index": "rebuilt",
    "owl:safety:cases": "rebuilt",
    "owl:safety:hotline*": "work in flight",
    "owl:safety:redis:id": "tells one Redis from another",
    "owl:clock:latest": "belongs to the host",
    "owl:gateway:*": "with an old one, catch-up would answer messages again",
    "owl:unscreened:*": "work in flight",
    "owl:trace": "three days of timings",
    "owl:safety:turned-away:*": "a day's count",
}


def add_document(folder, name):
    uploads, source = Uploads(folder), Source(id=name, title=name, name="a.txt", added=1, by="teacher")
    with uploads.editing() as wiki:
        uploads.write(source.note, name.encode())
        wiki.sources[name] = source


@pytest.fixture
def school(monkeypatch, data):
    """Settings and files of its own, in this process's environment."""
    shutil.copytree(cast.FOLDER / "personas", "personas")
    Path("prices.yaml").write_text("models: {}")
    add_document(data / "owl-uploads", "handbook")
    given = variables(
        safety__on_call=[ON_CALL],
        safety__school_contact=CONTACT,
        safety__backup_webhooks=[PAGER],
        persona__default=cast.PERSONA,
        billing__prices_file="prices.yaml",
        billing__daily_budget_cny="12.5",
        console__trusted_proxies=["10.0.0.0/8"],
    )
    for name, value in given.items():
        monkeypatch.setenv(name, value)

    def leave(folder):
        for name in given:
            monkeypatch.delenv(name)
        monkeypatch.setenv("OWL_DATA_DIR", str(folder))
        monkeypatch.chdir(folder)

    return leave


async def test_settings_and_files_come_back_on_a_bare_host(school, store, empty, back_up):
    before, file = load_settings(), await back_up(store)
    with zipfile.ZipFile(file) as outer:
        assert not any(word in outer.read(name) for name in outer.namelist() for word in (b"owl:", b"pager"))
    school(empty.folder)
    add_document(empty.folder / "owl-uploads", "newer")
    assert (await restore_over(empty.store, file)).faults == []
    after = load_settings()
    assert (after.safety, after.console) == (before.safety, before.console)
    assert after.billing.daily_budget_cny == before.billing.daily_budget_cny
    assert after.billing.prices_file.read_text() == "models: {}"
    assert (after.persona.dir / after.persona.default).is_dir()
    uploads = Uploads(after.knowledge.uploads)
    assert [(uploads.folder / each.note).read_text() for each in uploads.read().sources.values()] == [
        "handbook",
        "newer",
    ]
    Path(".env").write_text("OWL_SAFETY__ON_CALL=880009")
    assert load_settings().safety.on_call == ["880009"], "the operator's own word wins"


async def test_on_the_same_host_a_removed_setting_or_document_stays_removed(
    school, store, back_up, data, monkeypatch
):
    file = await back_up(store)
    monkeypatch.delenv("OWL_SAFETY__BACKUP_WEBHOOKS")
    (note := data / "owl-uploads/notes/handbook.md").unlink()
    Path("prices.yaml").unlink()
    await restore_over(store, file)
    assert (load_settings().safety.backup_webhooks, note.exists()) == ([], False)
    assert Path("prices.yaml").exists(), "the settings still name it, so it was lost"


async def test_in_a_container_no_secret_is_restored_to_the_shared_folder(
    school, store, empty, back_up, monkeypatch, tmp_path
):
    monkeypatch.setenv("OWL_LLM__API_KEY", "sk-secret")
    file = await back_up(store)
    school(empty.folder)
    (tmp_path / "secrets/paging").mkdir(parents=True)
    for name, value in variables(secrets_dir=tmp_path / "secrets", container_services="console").items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("OWL_LLM__API_KEY")
    assert "OWL_LLM__API_KEY" in (await restore_over(empty.store, file)).notes[-1]
    assert "secret" not in (empty.folder / "restored-settings.json").read_text()
    assert [url.get_secret_value() for url in load_settings().safety.backup_webhooks] == [PAGER]


@pytest.mark.commands
async def test_a_running_bare_host_pages_the_old_on_call_list_once_it_is_restored(
    school, store, empty, back_up, model, tmp_path
):
    file, port = await back_up(store), free_port()
    school(empty.folder)
    env = environment(empty.store.url, model, onebot__port=port)
    async with OwlProcess(["up"], env, tmp_path) as up:
        assert (await owl_command("restore", file, env=env)).code == 0
        await eventually(lambda: up.log.read_text().count("OWL is running") == 2, 60)
        async with NapCat(f"ws://127.0.0.1:{port}{REVERSE_PATH}", TOKEN) as qq:
            await qq.say(PERSON, CRISIS)
            await qq.wait_for(CONTACT, PERSON)
            await qq.wait_for(str(PERSON), ON_CALL)


async def test_every_lasting_key_timer_and_file_is_saved_or_named_as_left_out(start, empty, back_up, data):
    owl = await start(EVERYTHING, safety__on_call=[ON_CALL], web_chat__enabled=True)
    visitor, desk = Visitor(owl.http), Desk(owl.store, owl.assembly.settings.safety, "cli:teacher")
    await visitor.say("今天下雨了")
    await visitor.say(CRISIS)
    await owl.ask("/忘记", NEIGHBOUR)
    await owl.ask(CRISIS, PERSON)
    cases = {case.account: case.number for case in await open_cases(owl.store)}
    await desk.close(closed := cases.pop(str(PERSON)))
    await desk.remind_on(closed, date.today() + timedelta(days=9))  # noqa: DTZ011
    await desk.write(cases.popitem()[1], "老师在这里")
    await logins.add(owl.store, "teacher", "wang", logins.Role.COUNSELLOR, "a few unrelated words")
    await owl.idle()
    (data / "something-new").write_text("kept")
    old, paths = Machine(owl.store, data), list(data.iterdir())
    lasting = [name for name in await old.contents() if not 0 <= await owl.store.redis.ttl(name) <= DAY]
    await empty.restore(await back_up(owl.store))

    missing = set(lasting) - (await empty.contents()).keys()
    assert [
        name for name in missing if not any(fnmatchcase(name, each) for each in LASTING_BUT_LEFT_OUT)
    ] == []
    assert [name for name in missing if is_durable(name)] == []
    later = await owl.store.redis.zrangebyscore(TIMERS, time.time() + DAY, "inf", withscores=True)
    assert later != []
    for name, due in later:
        assert await empty.store.redis.zscore(TIMERS, name) == due
        assert await empty.store.redis.hget(TIMER_EVENTS, name) == await owl.store.redis.hget(
            TIMER_EVENTS, name
        )
    absent = [path.name for path in paths if not (empty.folder / path.name).exists()]
    assert [
        name for name in absent if not any(fnmatchcase(name, each) for each in (*files.LEFT_OUT, ".*"))
    ] == []
    new = await empty.start(start, web_chat__enabled=True)
    returning = Visitor(new.http, visitor.client)
    assert (await returning.history())[0]["text"] == "今天下雨了"
    assert "老师在这里" in str(await returning.inbox())


async def test_each_part_can_be_restored_alone(owl, empty, back_up, data):
    await owl.ask(CRISIS, PERSON)
    await roster.save(owl.store, "teacher", {str(PERSON): roster.Student("示例甲")}, replace=False)
    record(data, usage())
    file = await back_up(owl.store)

    async def held():
        chats = await empty.store.redis.keys("owl:p:*:chat:*")
        found = await open_cases(empty.store), await roster.size(empty.store), chats
        return [*map(bool, found), (empty.folder / LEDGER_FILE).exists()]

    for count, part in enumerate((Part.CASES, Part.ROSTER, Part.STUDENTS, Part.LEDGER), 1):
        await empty.restore(file, part)
        assert await held() == [True] * count + [False] * (4 - count)


def damage(raw):
    return raw[: 20 * 4096] + b"\xff" * 4096 + raw[21 * 4096 :]


@pytest.mark.commands
async def test_a_damaged_ledger_spoils_no_good_backup_and_the_cases_are_still_saved(
    start, empty, back_up, data
):
    record(data, *(usage() for _ in range(1500)))
    owl = await start(["gateway", "safety", "llm"])
    good = (file := await back_up(owl.store)).read_bytes()
    await owl.tell(CRISIS, PERSON)
    await eventually(lambda: open_cases(owl.store))
    (data / LEDGER_FILE).write_bytes(damage((data / LEDGER_FILE).read_bytes()))
    taken = await owl_command("backup", file, env=owl.env)
    assert (taken.code, "ledger is damaged" in taken.err, file.read_bytes() == good) == (1, True, True)
    await empty.restore(file.with_name("backup-incomplete.zip"))
    assert len(await open_cases(empty.store)) == 1
    assert 1400 < len(ledger_calls(empty.folder)) < 1500
    assert (await owl_command("restore", file, "--only", "ledger", env=owl.env)).code == 0
    assert len(ledger_calls(data)) == 1500


async def test_an_old_backup_with_a_damaged_ledger_gives_back_its_cases(owl, empty, back_up, data, tmp_path):
    await owl.ask(CRISIS, PERSON)
    record(data, *(usage() for _ in range(1500)))
    members = members_of(await back_up(owl.store))
    manifest = {"format": 1, "taken": time.time(), "erasures_only": False, "keys": members[KEYS].count(b"\n")}
    with zipfile.ZipFile(old := tmp_path / "old.zip", "w") as archive:
        archive.writestr("manifest.json", json.dumps(manifest))
        archive.writestr(KEYS, members[KEYS])
        archive.writestr(LEDGER_FILE, damage(members[LEDGER_FILE]))
    assert "ledger is damaged" in (await empty.restore(old)).faults[0]
    assert (len(await open_cases(empty.store)), len(ledger_calls(empty.folder)) > 1400) == (1, True)


async def test_one_damaged_record_costs_no_other_its_place(owl, empty, back_up):
    await owl.ask(CRISIS, PERSON)
    await owl.store.redis.set(case_key("0" * 24).name, "{", ex=99)
    assert "1 of Redis's records" in (await empty.restore(await back_up(owl.store))).notes[-1]
    assert len(await open_cases(empty.store)) == 1


async def test_a_case_that_was_reopened_after_the_backup_comes_back_open(owl, empty, back_up):
    await owl.ask(CRISIS, PERSON)
    (case,), desk = await open_cases(owl.store), Desk(owl.store, owl.assembly.settings.safety, "cli:teacher")
    await desk.close(case.number)
    full = await back_up(owl.store)
    await desk.reopen(case.number)
    for file in (await back_up(owl.store, "erasures.zip", erasures_only=True), full):
        await empty.restore(file)
    restored = (await Desk(empty.store, empty.settings.safety).view(case.number)).case
    assert (restored.holder, restored.file.of("trigger")[0].text) == ("cli:teacher", CRISIS)


def shelve(folder, redis, *times):
    """Empty files under the names of nightly backups."""
    folder.mkdir(parents=True, exist_ok=True)
    for at in times:
        shelf.next_path(folder, at, redis).touch()
    return shelf.kept_backups(folder)[-len(times) :]


async def test_nightly_backups_are_few_and_the_last_whole_one_is_not_pushed_out(store, backup_key):
    settings, now, redis = load_settings(), time.time(), await redis_id(store)
    old = shelve(folder := settings.backups_dir, redis, *(now - days * DAY for days in range(12, 1, -1)))
    (mine := folder / "mine.zip").touch()
    assert await nightly.take_nightly(settings, store) == []
    assert await nightly.take_nightly(settings, store) == [], "it is not due again"
    assert (shelf.kept_backups(folder)[:-1], mine.exists()) == (old[-6:], True)
    due = [schedule.is_due(settings, time.time() + later) for later in (0, DAY)]
    assert due == [False, True]

    (last,) = shelve(folder, redis, now + DAY)
    last.rename(last.with_stem(last.stem + shelf.INCOMPLETE))
    assert shelf.surplus(shelf.nightlies(folder), 1, redis, []) == set(old[-6:])


@pytest.mark.parametrize("keep", [1, 7])
def test_no_number_of_nights_or_losses_pushes_out_the_last_backup_before_a_loss(tmp_path, keep):
    lasts = []
    for redis in ("aaaaaa", "bbbbbb", "cccccc"):
        for night in range(40):
            (last,) = shelve(tmp_path, redis, night * DAY)
            for path in shelf.surplus(shelf.nightlies(tmp_path), keep, redis, []):
                path.unlink()
        lasts.append(last)
    kept = shelf.nightlies(tmp_path)
    assert set(lasts) <= {each.path for each in kept}
    assert len(kept) == 2 * keep + 1
    assert len(shelf.surplus(kept, keep, "cccccc", [each.name for each in lasts])) == keep + 1


async def test_a_backup_taken_under_a_fast_clock_is_the_newest_only_until_the_next(store, backup_key):
    settings = load_settings()
    (early,) = shelve(settings.backups_dir, await redis_id(store), time.time() + 30 * DAY)
    assert [each.status for each in examine_backups(settings)] == ["warn"]
    await nightly.take_nightly(settings, store)
    first, newest = shelf.kept_backups(settings.backups_dir)
    assert (first, newest.name in str(*examine_backups(settings))) == (early, True)


@pytest.mark.commands
async def test_the_night_is_made_up_for_and_an_erasure_reaches_the_backup(start, monkeypatch, data):
    monkeypatch.setattr(schedule, "FIRST_WAIT_SECONDS", 0)
    monkeypatch.setattr(schedule, "CHECK_SECONDS", 0.1)
    owl, words, neighbours = await start(), marker(), marker()
    await owl.ask(f"我喜欢{words}", PERSON)
    await owl.ask(f"我喜欢{neighbours}", NEIGHBOUR)
    schedule.install(owl.assembly.runtime, owl.assembly.settings)
    (file,) = await eventually(lambda: shelf.kept_backups(data / "backups"), 60)
    assert words in members_of(file)[KEYS].decode()
    found = await owl_command("privacy", "verify", PERSON, "--text", words, env=owl.env)
    assert f"FOUND: {file}" in found.out
    version = file.stat().st_ino
    await owl.ask("/忘记", PERSON)
    await eventually(lambda: file.stat().st_ino != version, 60)
    assert [each in members_of(file)[KEYS].decode() for each in (words, neighbours)] == [False, True]
    assert (await owl_command("privacy", "erase", NEIGHBOUR, env=owl.env)).code == 0
    assert neighbours not in members_of(file)[KEYS].decode()


@pytest.mark.commands
async def test_a_nightly_backup_that_fails_is_an_alarm(start, monkeypatch, tmp_path):
    monkeypatch.setattr(schedule, "FIRST_WAIT_SECONDS", 0)
    (tmp_path / "a file").touch()
    owl = await start(safety__on_call=[ON_CALL], backup__dir=tmp_path / "a file/backups")
    await schedule.Schedule(owl.assembly.runtime, owl.assembly.settings).check()
    await owl.qq.wait_for("自动备份", ON_CALL)


@pytest.mark.commands
async def test_set_up_says_to_write_the_key_down_and_never_changes_it():
    def warned():
        return any(finding.status == "warn" for finding in examine_backups(load_settings()))

    made = await asyncio.to_thread(passphrase.current, load_settings())
    assert warned()
    said = (await owl_command("init", "--yes", "--no-test")).out
    assert (made in said, "Write this key down" in said, warned()) == (True, True, False)
    shutil.rmtree(os.environ["OWL_DATA_DIR"])
    await owl_command("init", "--yes", "--no-test")
    assert load_settings().backup.key.get_secret_value() == made


@pytest.mark.commands
async def test_the_night_mends_a_damaged_ledger_and_the_last_whole_backup_fills_it(start, back_up, data):
    record(data, *(usage() for _ in range(1500)))
    owl = await start(["gateway", "safety"], safety__on_call=[ON_CALL])
    (data / "backups").mkdir()
    await back_up(
        owl.store, shelf.next_path(data / "backups", time.time() - 2 * DAY, await redis_id(owl.store))
    )
    (data / LEDGER_FILE).write_bytes(damage((data / LEDGER_FILE).read_bytes()))
    assert "ledger is damaged" in (await nightly.take_nightly(load_settings(), owl.store))[0]
    await owl.qq.wait_for("账本", ON_CALL)
    assert len(ledger_calls(data)) < 1500
    assert (await owl_command("restore", "--only", "ledger", env=owl.env)).code == 0
    assert len(ledger_calls(data)) == 1500
