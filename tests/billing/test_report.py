import csv
import io
import json
import shutil
from decimal import Decimal

import pytest

from owl_billing.limits import in_force
from owl_billing.pricing.prices import load_prices
from owl_billing.pricing.tariff import Tariff
from owl_billing.report import FORMATS, build_report, render
from owl_billing.report.archive import write_due_reports
from owl_billing.report.words import words
from owl_billing.settings import BillingSettings, RateLimits
from owl_core.contracts.events import Purpose, Tokens
from tests.billing.books import RATES, beijing, record, usage

YUAN = Tokens(hit=0, miss=600_000, output=100_000, reasoning=25_000)


def report(data, month="2026-12", now="2026-12-11 00:00", rates=RATES, **settings):
    return build_report(data, BillingSettings(**settings), rates, month, now=beijing(now))


@pytest.fixture
def data(tmp_path):
    record(
        tmp_path,
        usage("2026-11-20 22:00", YUAN),
        *(usage("2026-12-01 22:00", YUAN) for _ in range(3)),
        usage("2026-12-02 10:00", YUAN),
        usage("2026-12-02 22:00", Tokens(hit=9_600_000), purpose=Purpose.TRIAGE),
    )
    return tmp_path


def test_json_gives_days_shares_and_last_month(data):
    document = json.loads(render(report(data), "json"))
    columns = ("date", "calls", "in_hit", "in_miss", "out", "out_think", "cost_cny", "turns")
    assert [tuple(day[name] for name in columns) for day in document["days"]] == [
        ("2026-12-01", 3, 0, 1_800_000, 300_000, 75_000, "3", 3),
        ("2026-12-02", 2, 9_600_000, 600_000, 100_000, 25_000, "2.192", 1),
    ]
    assert [(row["purpose"], row["tariff"], row["cost_cny"]) for row in document["rows"]] == [
        ("chat", "off_peak", "3"),
        ("chat", "peak", "2"),
        ("triage", "off_peak", "0.192"),
    ]
    shares = ("cache_hit_rate", "reasoning_share", "peak_share", "cost_per_turn_cny", "projected_cny")
    assert [document[name] for name in shares] == ["0.8", "0.25", "0.385208", "1.298", "16.0952"]
    assert (document["last_month"]["month"], document["last_month"]["total"]["cost_cny"]) == ("2026-11", "1")


def test_growth_names_the_limits_that_would_not_hold(data):
    growth = report(data, monthly_budget_cny=200).growth
    assert [(step.times, step.month_cny, step.people_needed, step.exceeds) for step in growth] == [
        (1, Decimal("16.0952"), 1, []),
        (10, Decimal("160.952"), 5, ["daily_budget_cny"]),
        (30, Decimal("482.856"), 15, ["monthly_budget_cny", "daily_budget_cny", "global_per_minute"]),
    ]
    unlimited = report(data, rates=RateLimits(0, 0, 0), monthly_budget_cny=0, daily_budget_cny=0)
    assert unlimited.growth[-1].exceeds == []
    assert "不限" in render(unlimited, "html")


def test_the_first_month_is_projected_from_the_day_the_ledger_began(data):
    assert report(data, "2026-11", "2026-11-22 00:00").projected_cny == Decimal("5.5")
    assert report(data, "2026-11").projected_cny == 1


@pytest.mark.parametrize("value", ["lots", "NaN", "-1", ""])
def test_an_unreadable_live_limit_leaves_the_setting_in_force(value):
    assert in_force(BillingSettings(), RATES, {"all/daily_budget_cny": value}).daily_budget_cny == 10


def test_unknown_and_unpriced_calls_are_flagged_and_counted(tmp_path):
    record(tmp_path, usage("2026-12-01 22:00", None), usage("2026-12-01 22:00", Tokens(miss=1000), "mystery"))
    flagged = report(tmp_path)
    [day] = json.loads(render(flagged, "json"))["days"]
    assert (day["in_miss"], day["unknown_calls"], day["unpriced_calls"]) == (1000, 1, 1)
    assert (day["cost_cny"], day["unknown_cny"], day["counted_cny"]) == ("0.009", "0.012", "0.021")
    assert "No price for mystery" in render(flagged, "table")
    assert "价格表里没有 mystery" in render(flagged, "html")


def test_a_year_without_holiday_arrangements_is_warned_of(tmp_path):
    assert "for 2090 are not known" in render(report(tmp_path, "2090-01"), "table")
    assert "not known" not in render(report(tmp_path), "table")


@pytest.mark.parametrize("model", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "＝1", "\t=1"])
def test_no_csv_cell_can_become_a_formula(tmp_path, model):
    record(tmp_path, usage("2026-12-01 22:00", model=model))
    text = render(report(tmp_path), "csv")
    heads, row = csv.reader(io.StringIO(text.removeprefix("\ufeff")))
    assert text.startswith("\ufeff")
    assert heads[:3] == ["日期", "模型", "用途"]
    assert row[:3] == ["2026-12-01", f"'{model.lstrip(chr(9))}", "聊天回复"]


def test_a_model_name_stays_text_in_the_page_and_the_terminal(tmp_path):
    record(tmp_path, usage("2026-12-01 22:00", model="<script>x</script>\x1b[2J"))
    page = render(report(tmp_path), "html")
    assert "<script" not in page
    assert "&lt;script&gt;x" in page
    assert "\x1b" not in render(report(tmp_path), "table")


def test_an_empty_month_renders_in_every_format_and_creates_nothing(tmp_path):
    empty = {form: render(report(tmp_path / "none"), form) for form in FORMATS}
    assert json.loads(empty["json"])["days"] == []
    assert "No calls." in empty["table"]
    assert "还没有调用过模型" in empty["html"]
    assert empty["csv"].count("\n") == 1
    assert not (tmp_path / "none").exists()


def test_a_month_of_free_calls_renders(tmp_path):
    record(tmp_path, usage("2026-12-01 22:00", Tokens(), "searxng", Purpose.SEARCH))
    assert "联网搜索" in render(report(tmp_path), "html")
    assert "searxng" in render(report(tmp_path), "table")


def test_every_purpose_and_tariff_has_a_chinese_name():
    assert (set(words()["purposes"]), set(words()["tariffs"])) == (set(Purpose), set(Tariff))


def test_finished_months_are_written_once_and_again_when_their_figures_change(data):
    def write(now):
        return [
            path.name
            for path in write_due_reports(data, BillingSettings(), RATES, load_prices(), beijing(now))
        ]

    assert write("2026-11-30 23:59") == []
    assert write("2026-12-01 00:00") == ["2026-11.html"]
    assert write("2026-12-01 00:10") == []
    record(data, usage("2026-11-30 23:59", YUAN))
    assert write("2027-02-03 12:00") == ["2026-11.html", "2026-12.html"]
    assert json.loads((data / "reports/2026-11.json").read_bytes())["total"]["cost_cny"] == "2"


@pytest.mark.browser
@pytest.mark.parametrize("width", [360, 1280])
def test_the_page_fits_the_screen_and_fetches_nothing(data, width):
    from playwright.sync_api import sync_playwright

    (data / "report.html").write_bytes(render(report(data), "html").encode())
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, requests = browser.new_page(viewport={"width": width, "height": 800}), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((data / "report.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        first, _, peak = (bar.bounding_box()["height"] for bar in page.locator(".plot rect").all())
        assert peak / first == pytest.approx(2 / 3, abs=0.01)
        assert len(requests) == 1
