import time
from decimal import Decimal

import pytest

from owl_billing.money import exact, from_units, rounded, to_units
from owl_billing.pricing.prices import load_prices
from owl_core.contracts.events import Tokens
from owl_core.errors import FileFault
from owl_ops.cli.commands.init import SMALL_PRESETS
from tests.billing.books import beijing

MILLION_EACH = Tokens(hit=10**6, miss=10**6, output=10**6)
NIGHT, MORNING = beijing("2026-12-21 22:00"), beijing("2026-12-21 10:00")


@pytest.fixture
def own(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "prices.yaml").write_bytes(text.encode(encoding))
        return load_prices(tmp_path / "prices.yaml")

    return load


@pytest.fixture(params=["UTC", "America/Los_Angeles", "Asia/Shanghai"])
def _host_zone(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", request.param)
        time.tzset()
        yield
    time.tzset()


@pytest.mark.usefixtures("_host_zone")
def test_peak_follows_beijing_weekdays_and_holidays_in_any_host_zone():
    expected = {
        "2026-10-01 10:00": "off_peak",  # National Day
        "2026-10-07 10:00": "off_peak",  # a bridge day
        "2026-10-10 10:00": "off_peak",  # a Saturday that is worked
        "2026-10-17 10:00": "off_peak",
        "2026-10-19 10:00": "peak",
        "2026-10-19 08:59:59": "off_peak",
        "2026-10-19 09:00": "peak",
        "2026-10-19 11:59:59": "peak",
        "2026-10-19 12:00": "off_peak",
        "2026-10-19 14:00": "peak",
        "2026-10-19 18:00": "off_peak",
    }
    prices = load_prices()
    assert {at: prices.price("deepseek-flash", beijing(at), Tokens()).tariff for at in expected} == expected


@pytest.mark.parametrize(
    ("model", "night", "morning"),
    [
        ("deepseek-flash", "5.02", "10.04"),
        ("DeepSeek-V4-Flash", "5.02", "10.04"),
        ("deepseek-v4-pro", "18.15", "36.3"),
        ("deepseek-search", "0.005", "0.005"),
        ("searxng", "0", "0"),
    ],
)
def test_bundled_prices(model, night, morning):
    costs = [load_prices().price(model, at, MILLION_EACH) for at in (NIGHT, MORNING)]
    assert [(exact(cost.cny), cost.priced) for cost in costs] == [(night, True), (morning, True)]


def test_reasoning_is_not_charged_twice():
    assert load_prices().price("deepseek-flash", NIGHT, Tokens(output=100, reasoning=90)).cny == Decimal(
        "0.0004"
    )


def test_the_smallest_price_survives_the_ledgers_units(own):
    cost = own("models: {tiny: [{miss: 0.000001, output: 0}]}").price("tiny", NIGHT, Tokens(miss=3)).cny
    assert exact(from_units(to_units(cost))) == "0.000000000003"


def test_every_model_that_set_up_offers_has_a_price():
    prices = load_prices()
    assert all(prices.price(model, NIGHT, MILLION_EACH).priced for _, model in SMALL_PRESETS.values())


def test_an_unpriced_model_is_flagged_and_never_free():
    prices = load_prices()
    cost = prices.price("mystery", NIGHT, MILLION_EACH)
    assert (cost.cny, cost.priced) == (Decimal("36.3"), False)
    assert prices.price("mystery-search", NIGHT, Tokens()).cny == Decimal("0.005")
    assert not prices.price("deepseek-flash", beijing("2026-09-09 23:59"), MILLION_EACH).priced


def test_a_call_without_usage_costs_an_allowance_unless_the_model_is_free(own):
    prices = own("models: {local: [{miss: 0, output: 0}]}")
    assert prices.price("deepseek-flash", NIGHT, None).cny == Decimal("0.012")
    assert prices.price("local", NIGHT, None).cny == 0


def test_a_new_price_applies_from_its_moment_and_to_aliases(own):
    prices = own("models:\n  deepseek-flash:\n    - {from: 2026-12-21 22:00, miss: 3, output: 5}")
    assert prices.price("deepseek-v4-flash", NIGHT - 1, MILLION_EACH).cny == Decimal("5.02")
    assert prices.price("deepseek-v4-flash", NIGHT, MILLION_EACH).cny == 11


@pytest.mark.parametrize("day", ["2026-12-01", "2026/12/1", "2026.12.1", "2026年12月1日"])
def test_a_date_with_the_year_first_means_midnight_in_beijing(own, day):
    prices, midnight = own(f"models: {{m: [{{from: {day}, per_request: 1}}]}}"), beijing("2026-12-01")
    assert [prices.price("m", at, Tokens()).priced for at in (midnight - 1, midnight)] == [False, True]


def test_an_undated_price_is_not_hidden_by_a_dated_bundled_one(own):
    prices = own("models: {deepseek-flash: [{miss: 3, output: 5}]}")
    assert prices.price("deepseek-flash", MORNING, MILLION_EACH).cny == 11


def test_an_operator_can_supply_a_year_of_holidays(own):
    day = beijing("2090-03-01 10:00")
    assert load_prices().knows_holidays(2026)
    assert not load_prices().knows_holidays(2090)
    assert load_prices().price("deepseek-flash", day, Tokens()).tariff == "peak"
    prices = own("holidays: [2090-03-01]")
    assert prices.knows_holidays(2090)
    assert prices.price("deepseek-flash", day, Tokens()).tariff == "off_peak"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_a_file_typed_with_a_chinese_input_method_is_read(own, encoding):
    prices = own("models:\r\n　通义:\r\n　　- miss：０．５\r\n　　  output：2\r\n", encoding)
    assert prices.price("通义", NIGHT, MILLION_EACH).cny == 3


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ("{miss: 1, ouput: 2}", "ouput: is not a known key"),
        ("{miss: 1}", "give both miss and output"),
        ("{from: 2027-01-01}", "give both miss and output"),
        ("{miss: -1, output: 2}", "greater than or equal to 0"),
        ("{miss: nan, output: 2}", "finite"),
        ("{miss: .nan, output: 2}", "valid decimal"),
        ("{miss: 0.0000001, output: 2}", "6 decimal places"),
        ("{miss: 1元, output: 2}", "valid decimal"),
        ("{from: 01/02/2027, miss: 1, output: 2}", "write it as 2027-01-31"),
        ("{miss: 1, output: 2, peak: {miss: 2}}", "give both miss and output"),
        ("{miss: 1, output: 2, peak: {per_request: 1}}", "peak needs its own"),
        ("{miss: 1, output: 2, per_request: 1, peak: {miss: 2, output: 4}}", "peak needs its own"),
    ],
)
def test_a_bad_price_is_refused_with_its_line(own, entry, problem):
    with pytest.raises(FileFault, match=problem) as fault:
        own(f"models:\n  m:\n    - {entry}\n")
    assert fault.value.line == 3


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("aliases: {a: nothing}", "no price is listed under nothing"),
        ("models: {m: [{per_request: 1}, {per_request: 2}]}", "same time"),
        ("models: {m: [{per_request: 1}], M: [{per_request: 2}]}", "m appears twice"),
    ],
)
def test_an_ambiguous_file_is_refused(own, text, problem):
    with pytest.raises(FileFault, match=problem):
        own(text)


def test_rounding_never_shows_a_small_cost_as_zero():
    shown = [rounded(Decimal(amount)) for amount in ("0", "0.000432", "0.5", "1234.565")]
    assert shown == ["0.00", "0.00043", "0.50", "1,234.57"]
