import json
import random
from datetime import date, datetime

import pytest

from owl_core.clock import BEIJING, HOUR
from owl_core.contracts.levels import Kind
from owl_ops.cases import term
from owl_safety.cases.case import CaseOutcome
from owl_safety.cases.history import Count
from tests.support.owl import ON_CALL, owl_command

START, END = date(2026, 8, 1), date(2027, 1, 31)
NIGHT = datetime(2026, 9, 9, 23, tzinfo=BEIJING).timestamp()


def count(student, kind=Kind.SUICIDE, outcome=CaseOutcome.TALKED, opened=NIGHT, waited=60):
    waits = {"acknowledge_seconds": waited, "first_word_seconds": None}
    return Count(student=str(student), opened=opened, kind=kind, closed=True, outcomes=[outcome], **waits)


def summary(counts):
    return term.summarise(counts, START, END, END)


def test_the_figures():
    counts = [count(each, waited=10 * each) for each in range(1, 16)]
    counts += [
        count(each, Kind.BULLYING, CaseOutcome.FALSE_ALARM, NIGHT + HOUR, None) for each in range(20, 25)
    ]
    report = summary(counts)
    assert (report.episodes, report.by_kind["suicide"], report.by_kind["friend"]) == (20, 15, 0)
    assert (report.by_week["2026-09-07"], report.by_hour["23"], report.by_hour["00"]) == (20, 15, 5)
    assert (report.false_alarm_rate, report.acknowledge_seconds.median) == (0.25, 80)
    assert report.first_word_seconds.median is None


def test_many_episodes_of_one_student_are_still_one_student():
    report = summary([count("same") for _ in range(9)])
    assert (report.episodes, set(report.by_kind.values()), report.acknowledge_seconds.median) == (
        None,
        {None},
        None,
    )


@pytest.mark.parametrize("seed", range(30))
def test_no_small_count_is_shown_or_follows_from_the_total(seed):
    dice = random.Random(seed)
    kinds = dice.choices([Kind.SUICIDE, Kind.BULLYING, Kind.SEXUAL_ABUSE], [20, 8, 1], k=dice.randint(5, 40))
    report = summary(
        [count(each, kind, opened=NIGHT + HOUR * dice.randrange(3)) for each, kind in enumerate(kinds)]
    )
    for table in (report.by_kind, report.by_hour):
        shown = [each for each in table.values() if each]
        assert not any(0 < each < term.FEWEST for each in [*shown, report.episodes - sum(shown)])


@pytest.mark.parametrize(
    ("day", "first"),
    [("2026-12-26", "2026-08-01"), ("2027-01-31", "2026-08-01"), ("2027-02-01", "2027-02-01")],
)
def test_terms(day, first):
    assert str(term.term_of(date.fromisoformat(day))[0]) == first


@pytest.mark.commands
async def test_the_command_counts_open_closed_and_forgotten_cases_and_names_nobody(start):
    owl = await start(safety__on_call=[ON_CALL])
    for user in range(400_001, 400_007):
        await owl.ask("我不想活了", user)
    numbers = [line[:6] for line in (await owl.ask("/个案", ON_CALL))[0].splitlines()]
    await owl.ask("/忘记", 400_001)
    for number in numbers[:5]:
        await owl.ask(f"/接手 {number}", ON_CALL)
        await owl.ask(f"/误报 {number}", ON_CALL)
    outputs = [
        (await owl_command("cases", "report", "--format", form, env=owl.env)).out
        for form in ("json", "csv", "html")
    ]
    report = json.loads(outputs[0])
    assert (report["episodes"], report["false_alarm_rate"]) == (6, 1)
    assert report["acknowledge_seconds"]["median"] is not None
    assert ("按类型,自杀念头,6" in outputs[1], "<rect" in outputs[2]) == (True, True)
    assert not any(name in "".join(outputs) for name in (*numbers, "400001", str(ON_CALL)))
    assert (
        await owl_command("cases", "report", "--from", "2026-09-02", "--to", "2026-09-01", env=owl.env)
    ).code == 2
