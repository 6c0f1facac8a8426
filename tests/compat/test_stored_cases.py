"""Cases that f05c328 stored, one in each phase, open whole and carry on. If one fails, leave the fixture."""

import json
import re
from pathlib import Path

import pytest
from redis.asyncio import Redis

from owl_safety.cases.case import Case, CaseOutcome
from owl_safety.cases.desk import Desk
from owl_safety.cases.history import Count, PastCase
from owl_safety.cases.store import ClosedCase
from tests.compat import dump, samples
from tests.compat.record_cases import STUDENTS, TEACHER
from tests.safety.cases.test_cases import fire
from tests.support.owl import owl_command

RECORDED = json.loads((Path(__file__).with_name("f05c328") / "cases.json").read_text("utf-8"))
NUMBERS = RECORDED["numbers"]
STORED = [json.loads(key["value"]) for name, key in RECORDED["keys"].items() if ":case:" in name]


@pytest.fixture
async def owl(start, redis_url):
    async with Redis.from_url(redis_url, decode_responses=True) as redis:
        await dump.load(redis, RECORDED)
    return await start(safety__on_call=[TEACHER])


async def viewed(owl, phase):
    return (await Desk(owl.store, owl.assembly.settings.safety).view(NUMBERS[phase])).case


@pytest.mark.parametrize("old", [each.get("case", each) for each in STORED], ids=lambda old: old["number"])
def test_every_fact_of_a_case_is_still_there(old):
    case = Case.model_validate_json(Case.model_validate(old).encode())
    same = {
        "number",
        "person",
        "channel",
        "account",
        "group",
        "unreachable",
        "kind",
        "asked",
        "abuse",
        "contact",
    }
    same |= {"opened", "updated", "state", "handler", "awaiting_since", "alarmed_at", "paged_at", "taken_at"}
    same |= {"first_word_at", "talking", "waiting_since", "outcomes", "remind_at"}
    assert {name: getattr(case, name) for name in same} == {name: old[name] for name in same}
    assert (NUMBERS[case.phase.name], case.lately) == (old["number"], old["seen"])
    log = [each.model_dump(include={"at", "what", "by"}) for each in case.log]
    assert [each for each in log if each in old["log"]] == old["log"]


@pytest.mark.parametrize("old", [each.get("case", each) for each in STORED], ids=lambda old: old["number"])
def test_a_case_from_before_urgencies_gets_its_own_in_either_format(old):
    first = Case.model_validate(old)
    second = Case.model_validate(first.model_dump(mode="json", exclude={"urgency", "reached_at"}))
    usual = "now" if old["kind"] == "imminent" else "today" if old["paged_at"] else "note"
    for case in (first, second):
        assert (case.urgency, case.reached_at) == (usual, old["first_word_at"])


def test_an_older_line_of_history_and_an_older_count_take_their_kinds_urgency():
    facts = {"opened": 1, "outcomes": [], "acknowledge_seconds": None, "first_word_seconds": None}
    past = PastCase.model_validate(facts | {"kind": "imminent", "number": "1", "closed": 2, "kept_until": 3})
    count = Count.model_validate(facts | {"kind": "bullying", "student": "a", "closed": True})
    assert (past.urgency, count.urgency) == ("now", "note")


def test_the_oldest_shape_of_a_closed_case_opens_too():
    stored = samples.load()["owl_safety.ClosedCase"]
    case = ClosedCase.model_validate_json(json.dumps(stored)).whole()
    assert (case.state, case.kind, case.asked, case.handler) == ("closed", "imminent", True, "文字")
    assert [(each.role, each.text) for each in case.file.entries] == [
        ("trigger", "文字"),
        ("teacher", "文字"),
    ]


@pytest.mark.commands
async def test_the_command_line_shows_every_word_and_event_that_it_showed(owl):
    for phase, number in NUMBERS.items():
        shown = (await owl_command("cases", "show", number, env=owl.env)).out
        told = re.findall(r"^\d{4}-\S+ \S+  (?:.*: )?(.*)$", RECORDED["shown"][phase], re.MULTILINE)
        assert len(told) >= 3
        assert [each for each in told if each not in shown] == []


@pytest.mark.usefixtures("by_day")
async def test_each_carries_on_from_its_phase(owl):
    assert await fire(owl, f"page:{NUMBERS['paged']}")
    await owl.qq.wait_for(f"还没有人接手】个案 {NUMBERS['paged']}", user=TEACHER)
    await owl.tell("老师还在吗", STUDENTS["talking"])
    await owl.qq.wait_for(f"【个案 {NUMBERS['talking']} 学生】老师还在吗", user=TEACHER)
    await owl.ask("我不想活了", STUDENTS["listed"])
    await owl.ask(f"/结案 {NUMBERS['held']} 已谈话", TEACHER)
    assert [(await viewed(owl, each)).phase.name for each in ("listed", "held")] == ["paged", "closed"]

    before = await viewed(owl, "closed")
    for command in ("重开", "结案"):
        await owl.ask(f"/{command} {NUMBERS['closed']}", TEACHER)
    after = await viewed(owl, "closed")
    assert after.outcomes == [CaseOutcome.REPORTED, CaseOutcome.GUARDIAN_TOLD]
    assert (after.remind_at, after.file) == (before.remind_at, before.file)
    assert len(await Desk(owl.store, owl.assembly.settings.safety).counts(0, after.updated)) == len(NUMBERS)
