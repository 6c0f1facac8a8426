import json

import pytest
from click.testing import CliRunner

from owl_core.contracts.events import Tokens
from owl_ops.cli.commands.cost import command
from tests.billing.books import record, usage


def cost(line):
    return CliRunner().invoke(command, line.split(), catch_exceptions=False)


@pytest.mark.parametrize(
    ("at", "cny"),
    [
        ("2026-10-19T10:00:00", "0.00064"),
        ("2026-10-19T02:00:00Z", "0.00064"),
        ("2026-10-19T10:00Z", "0.00032"),
    ],
)
def test_price_reads_a_time_as_beijing_unless_it_has_an_offset(at, cny):
    result = cost(f"price --model deepseek-flash --at {at} --hit 1000 --miss 100 --output 50 --format json")
    assert json.loads(result.stdout)["cost_cny"] == cny


def test_price_warns_of_an_unpriced_model_and_an_unknown_year():
    result = cost("price --model mystery --at 2090-01-01 --miss 1000 --format json")
    assert json.loads(result.stdout).items() >= {"priced": False, "cost_cny": "0.009"}.items()
    assert "No price for mystery" in result.stderr
    assert "2090 are not known" in result.stderr


def test_a_price_correction_reaches_the_report(tmp_path, monkeypatch):
    record(tmp_path / "data", usage("2026-12-01 22:00", Tokens(miss=10**6), "qwen"))
    (tmp_path / "prices.yaml").write_text("models: {qwen: [{miss: 0.2, output: 1}]}")
    monkeypatch.setenv("OWL_BILLING__PRICES_FILE", str(tmp_path / "prices.yaml"))
    assert cost("reprice").stdout == "Repriced 1 of 1 calls: 9 CNY before, 0.2 CNY after.\n"
    assert json.loads(cost("report --month 2026-12 --format json").stdout)["days"][0]["cost_cny"] == "0.2"


def test_csv_is_the_same_bytes_on_stdout_and_in_a_file(tmp_path):
    printed = cost("report --format csv").stdout_bytes
    cost("report --format csv --to bill.csv")
    assert printed.startswith(b"\xef\xbb\xbf")
    assert (tmp_path / "bill.csv").read_bytes() == printed


@pytest.mark.parametrize(
    ("line", "mend"),
    [
        ("report --month 2026-13", "write the month as 2026-12"),
        ("report --to nowhere/bill.csv", "cannot write"),
        ("price --model m --at yesterday", "write it as"),
        ("price --model m --at 9999-12-31T23:59Z", "the year must be"),
        ("price --model m --miss -1", "not in the range"),
    ],
)
def test_bad_usage_exits_2_and_says_why(line, mend):
    result = cost(line)
    assert result.exit_code == 2
    assert mend in result.stderr
