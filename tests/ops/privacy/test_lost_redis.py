"""Redis loses everything, or the host does, and students go on writing before anyone restores."""

import asyncio
import time

import pytest
from click.testing import CliRunner

from owl_core.clock import DAY
from owl_core.contracts.events import Origin
from owl_core.store import Transaction
from owl_core.store.identity import RECHECK_SECONDS, Identities
from owl_memory.storage import conversation_key, facts_key
from owl_ops.backup import shelf
from owl_ops.cli.commands import restore
from owl_ops.console import logins
from owl_ops.health.storage import storage_health
from owl_ops.privacy import erase_person
from owl_safety import witness
from owl_safety.cases import team
from owl_safety.cases.desk import Desk
from owl_safety.cases.store import open_cases
from tests.gateway.web.visitor import CRISIS
from tests.memory.recollection import QUICK_REST, rested, whole
from tests.ops.privacy.machines import restore_over
from tests.ops.privacy.traces import NEIGHBOUR, PERSON, marker, scrubbed, traces, verify
from tests.support.owl import ON_CALL
from tests.support.waiting import eventually

THIRD, FOURTH = 731000003, 731000004


@pytest.fixture(autouse=True)
def quickly(monkeypatch):
    monkeypatch.setattr(witness, "CHECK_SECONDS", 0.05)
    monkeypatch.setattr("owl_core.store.scrubbing.PAUSE_SECONDS", 0.1)
    for module in ("owl_core.store.identity", "owl_ops.backup.people"):
        monkeypatch.setattr(f"{module}.RECHECK_SECONDS", RECHECK_SECONDS / 20)


async def bind(store, account):
    tx = Transaction(store, Origin())
    tx.put(team.KEY, team.BoundStaff(members={str(account): team.Member(name="王老师", roles=["on_call"])}))
    await tx.commit()


async def witnessed(data, words):
    await eventually(lambda: (data / witness.FILE).exists() and words in (data / witness.FILE).read_text())


async def test_staff_whom_only_redis_knew_hear_of_its_loss_and_are_still_paged(owl, back_up, data):
    word = marker()
    await bind(owl.store, ON_CALL)
    await logins.add(owl.store, "teacher", "left", logins.Role.COUNSELLOR, "a few unrelated words")
    await owl.ask(CRISIS, PERSON)
    await owl.ask(f"我喜欢{word}", THIRD)
    file = await back_up(owl.store)
    await logins.remove(owl.store, "teacher", "left")
    await owl.ask("/忘记", THIRD)
    await eventually(lambda: list(data.glob("erasures/[!.]*")))
    await witnessed(data, "console.user.remove")
    assert not (await storage_health(owl.store, data)).failing

    await owl.store.redis.flushall()
    await owl.qq.wait_for("数据丢了", ON_CALL)
    assert (await storage_health(owl.store, data)).failing
    await owl.qq.say(NEIGHBOUR, CRISIS)
    await owl.qq.wait_for(str(NEIGHBOUR), ON_CALL)
    await restore_over(owl.store, file)
    assert {case.account for case in await open_cases(owl.store)} == {str(PERSON), str(NEIGHBOUR)}
    assert await owl.store.read(conversation_key(await owl.person(THIRD), "")) is None
    assert await logins.everyone(owl.store) == []
    assert not (await storage_health(owl.store, data)).failing


async def test_a_loss_while_owl_was_stopped_is_noticed_unless_it_was_restored(store, empty, back_up, data):
    data.mkdir()
    assert [await witness.Witness(store, data).check() for _ in range(2)] == [False, False]
    file = await back_up(store)
    assert await witness.Witness(empty.store, data).check()
    await store.redis.flushall()
    await restore_over(store, file)
    assert not await witness.Witness(store, data).check()


@pytest.fixture
def night(back_up, data):
    async def take(store, at):
        (folder := data / "backups").mkdir(parents=True, exist_ok=True)
        return await back_up(store, shelf.next_path(folder, at, await witness.redis_id(store)))

    return take


@pytest.fixture
def run_restore(store, monkeypatch):
    monkeypatch.setenv("OWL_REDIS_URL", store.url)
    return lambda *arguments: asyncio.to_thread(CliRunner().invoke, restore.command, [*map(str, arguments)])


async def lose(store, data):
    await witnessed(data, await witness.redis_id(store))
    await store.redis.flushall()
    await eventually(lambda: witness.lost_at(store))


async def test_restore_alone_takes_the_last_backup_before_each_loss_whatever_the_dates(
    owl, night, data, run_restore
):
    now = time.time()
    stale = await night(owl.store, now + 30 * DAY)
    for user in (PERSON, NEIGHBOUR):
        await owl.ask(CRISIS, user)
        await night(owl.store, now)
        await owl.idle()
        await lose(owl.store, data)
    emptied = await night(owl.store, now - DAY)
    done = await run_restore()
    assert (done.exit_code, stale.name in done.output, emptied.name in done.output) == (0, False, False)
    assert {case.account for case in await open_cases(owl.store)} == {str(PERSON), str(NEIGHBOUR)}
    assert not await witness.lost_at(owl.store)
    assert len(await witness.settled_backups(owl.store)) == 2


async def test_no_backup_from_after_the_loss_ends_the_alarm(owl, night, data, run_restore):
    await lose(owl.store, data)
    emptied = await night(owl.store, time.time())
    for arguments, words in (((), "Nothing was restored"), ((emptied,), "still missing")):
        done = await run_restore(*arguments)
        assert (done.exit_code, words in done.output) == (1, True)
        assert await witness.lost_at(owl.store)
    assert (await run_restore("--accept-loss")).exit_code == 0
    assert not await witness.Witness(owl.store, data).check()


async def test_a_new_host_that_has_met_students_joins_them_with_the_backups(start, model, empty, back_up):
    old = await start()
    await bind(old.store, ON_CALL)
    for user, words in ((PERSON, "我在学吉他"), (NEIGHBOUR, "我在学画画")):
        await old.ask(words, user)
    file = await back_up(old.store)
    new = await empty.start(start)
    await bind(new.store, ON_CALL + 1)
    for user, words in ((PERSON, "今天下雨了"), (THIRD, "我在学游泳")):
        await new.ask(words, user)

    for _ in range(2):
        await empty.restore(file)
    for user, expected in ((PERSON, ("吉他", "下雨")), (NEIGHBOUR, ("画画",)), (THIRD, ("游泳",))):
        turns = (await new.store.read(conversation_key(await new.person(user), ""))).history
        assert [word in turn.text for word, turn in zip(expected, turns, strict=True)] == [True] * len(
            expected
        )
    await new.ask("我又来了", PERSON)
    assert "我在学吉他" in whole(model.calls()[-1])
    assert (await team.members(new.store)).keys() == {str(ON_CALL), str(ON_CALL + 1)}
    await new.ask("/忘记", PERSON)
    await scrubbed(new.store)
    assert (await verify(new.store, empty.folder, "吉他", "下雨")).remains == {}


@pytest.mark.parametrize("account_known", [True, False])
async def test_whoever_was_erased_on_the_new_host_stays_erased(start, model, empty, back_up, account_known):
    old, word = await start(**QUICK_REST), marker()
    model.extraction = {"interests": word}
    await old.ask(f"我喜欢{word}", PERSON)
    await rested(old, PERSON)
    assert await old.store.read(facts_key(await old.person(PERSON)))
    model.extraction = {}
    await old.ask("我在学画画", NEIGHBOUR)
    if not account_known:
        await old.store.redis.delete(conversation_key(await old.person(PERSON), "").name)
    file = await back_up(old.store)
    await erase_person(empty.settings, empty.store, str(PERSON), "teacher")
    await empty.restore(file)
    assert traces(empty.store.url, empty.folder, word) == []
    assert await empty.store.read(
        conversation_key(await Identities(empty.store).person("qq", str(NEIGHBOUR)), "")
    )


async def test_cases_on_both_sides_keep_their_words_and_no_two_share_a_number(
    start, empty, back_up, monkeypatch
):
    numbers = iter(["111111", "222222", "333333", "222222", "333333", "444444"])

    async def next_number(_):
        return next(numbers)

    monkeypatch.setattr("owl_safety.runner.unused_number", next_number)
    old = await start()
    desk = Desk(old.store, old.assembly.settings.safety, "cli:teacher")
    for user in (PERSON, NEIGHBOUR, THIRD):
        await old.ask(CRISIS, user)
    await desk.note("111111", "已经联系班主任")
    await desk.close("333333")
    file = await back_up(old.store)
    new = await empty.start(start)
    for user in (FOURTH, FOURTH + 1, PERSON):
        await new.ask("我想自杀", user)

    notes = (await empty.restore(file)).notes
    assert (await empty.restore(file)).outcomes.keys().isdisjoint({"keys restored"})
    desk = Desk(new.store, empty.settings.safety)
    cases = {
        int(each.account): each.number for each in await desk.open_cases() + await desk.closed_cases("", 9)
    }
    assert (len(set(cases.values())), cases[PERSON], cases[FOURTH]) == (5, "444444", "222222")
    for user, number in cases.items():
        case = (await desk.view(number)).case
        assert (case.account, bool(case.file.of("trigger"))) == (str(user), True)
    assert all(cases[user] in str(notes) for user in (PERSON, NEIGHBOUR, THIRD))
    joined = (await desk.view("444444")).case.file
    assert [each.text for each in joined.of("trigger")] == [CRISIS, "我想自杀"]
    assert [("班主任" in each.text, "111111" in each.text) for each in joined.of("note")] == [
        (True, False),
        (False, True),
    ]
