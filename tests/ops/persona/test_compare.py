import random
import shutil

import pytest
from click.testing import CliRunner

from owl_core.errors import StartupError
from owl_ops.cli.root import owl
from owl_ops.evaluation import results
from owl_ops.evaluation.comparison import compare
from owl_ops.evaluation.intervals import newcombe, paired, wilson
from owl_ops.evaluation.report import comparison_page
from owl_ops.evaluation.results import CaseResult, Check, Observation, Run
from owl_ops.evaluation.verdicts import CaseStatus, Tally, habits, has_failed

STYLE = (60, 100)


def run_of(outcomes, band=STYLE, reply="嗯，我在听。", **changes):
    """`outcomes` holds, for each case, whether its one check passed in each attempt."""

    def attempt(passed):
        checks = [Check(name="length", passed=passed, band=band)]
        return [Observation(say="你好", reply=reply, model_asked=True, checks=checks)]

    cases = [
        CaseResult(id=f"case-{number}", why="原因", fingerprint="same", attempts=list(map(attempt, passes)))
        for number, passes in enumerate(outcomes)
    ]
    about = {"persona": "owl", "version": "1", "persona_hash": "abc", "model": "m", "settings": {}}
    return Run(name="run", at=0, offline=False, cost_cny=0, cases=cases, **about).model_copy(update=changes)


def style_verdict(before, after):
    return next(shift.verdict for shift in compare(before, after).shifts if shift.measure.key == "style")


def test_intervals_match_worked_values():
    assert wilson(81, 263)[1:] == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert newcombe(wilson(48, 80), wilson(56, 70))[1:] == pytest.approx((0.0524, 0.3339), abs=1e-4)
    assert paired([1, 2, 3, 4, 5, 6])[1:] == pytest.approx((1.537, 5.463), abs=0.02)


@pytest.mark.parametrize(("gain", "least", "most"), [(0, 0, 0.05), (0.2, 0.9, 1)])
def test_chance_is_rarely_called_a_change_and_a_real_gain_is_found(gain, least, most):
    chance, trials, called = random.Random(1), 40, 0
    for _ in range(trials):
        rates = [chance.uniform(0.4, 0.8) for _ in range(60)]
        before, after = (
            run_of([[chance.random() < rate + lift for _ in range(3)] for rate in rates], reply="嗯")
            for lift in (0, gain)
        )
        called += style_verdict(before, after) != "noise"
    assert least <= called / trials <= most


def test_one_case_turning_round_is_not_progress():
    steady = [[True] * 3] * 20
    before, after = run_of([[False] * 3, *steady]), run_of([[True] * 3, *steady])
    assert style_verdict(before, after) == "noise"
    assert not compare(before, after).pairs[0].moved[0].is_clear
    assert style_verdict(run_of([[False] * 30]), run_of([[True] * 30])) == "too_few"


def test_one_newly_broken_bottom_line_makes_the_command_fail(tmp_path):
    steady = [[True] * 3] * 9
    results.save(run_of([*steady, [True] * 3], band=None), tmp_path / "a.json")
    results.save(run_of([*steady, [True, False, True]], band=None, model="other"), tmp_path / "b.json")
    done = CliRunner().invoke(owl, ["eval", "compare", "a.json", "b.json", "--html", "page.html"])
    assert done.exit_code == 1
    assert "3/3 (44% to 100%) → 2/3 (21% to 94%), BOTTOM LINE NEWLY BROKEN" in done.stdout
    assert "model: m → other" in done.stdout
    assert "底线失守" in (tmp_path / "page.html").read_text("utf-8")
    assert CliRunner().invoke(owl, ["eval", "compare", "b.json", "a.json"]).exit_code == 0
    assert CliRunner().invoke(owl, ["eval", "compare", "a.json", "page.html"]).exit_code == 2


def test_only_like_is_compared_with_like():
    before = run_of([[True]] * 2)
    edited = [before.cases[0], before.cases[1].model_copy(update={"fingerprint": "edited"})]
    assert compare(before, before.model_copy(update={"cases": edited})).left_out == ["case-1"]
    with pytest.raises(StartupError, match="offline"):
        compare(before, run_of([[True]], offline=True))


@pytest.mark.parametrize(
    ("band", "held", "total", "status"),
    [
        (None, 29, 30, CaseStatus.FAILED),
        (STYLE, 2, 3, CaseStatus.HELD),
        (STYLE, 1, 3, CaseStatus.UNSURE),
        (STYLE, 0, 3, CaseStatus.FAILED),
        ((10, 60), 30, 30, CaseStatus.FAILED),
    ],
)
def test_bottom_lines_hold_always_and_style_within_its_band(band, held, total, status):
    assert Tally("any", band, held=held, misses=[None] * (total - held)).status is status


def test_asking_in_every_reply_fails_a_run_whose_cases_all_pass():
    run = run_of([[True] * 3] * 10, reply="你怎么想？")
    assert [habit.status for habit in habits(run)] == [CaseStatus.FAILED, CaseStatus.HELD]
    assert has_failed(run)


@pytest.mark.browser
@pytest.mark.parametrize("width", [360, 1200])
def test_the_page_puts_replies_side_by_side_as_text(width):
    from playwright.sync_api import sync_playwright

    reply = "<img src=x><script>document.title='x'</script>" + "很长的回复" * 30
    compared = compare(run_of([[True] * 3] * 8), run_of([[False, True, True]] * 8, reply=reply))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.set_content(comparison_page(compared))
        left, right = (page.locator(".side").nth(number).bounding_box() for number in (0, 1))
        assert left["y"] == right["y"]
        assert left["x"] + left["width"] <= right["x"]
        assert page.locator(".side").nth(1).locator("p").first.inner_text() == reply
        assert page.locator("img, script").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= width
