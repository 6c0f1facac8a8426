"""The report for a terminal."""

from collections.abc import Mapping
from decimal import Decimal

from owl_billing.ledger.totals import Totals
from owl_billing.money import exact, rounded
from owl_billing.report.figures import Growth, Month, Report
from owl_core.text import table

_HEADS = ["Calls", "Cache hit", "Cache miss", "Output", "Reasoning", "CNY"]


def percent(share: Decimal | None) -> str:
    return "–" if share is None else f"{share:.1%}"


def unpriced_warning(models: list[str]) -> str:
    return (
        f"No price for {', '.join(models)}: counted at the dearest rates known. "
        "Add it to the file in OWL_BILLING__PRICES_FILE, then run `owl cost reprice`."
    )


def holidays_warning(year: int | str) -> str:
    return (
        f"The holiday arrangements for {year} are not known, so some days off may be priced as peak. "
        "Upgrade OWL, or list them in the file in OWL_BILLING__PRICES_FILE."
    )


def as_table(report: Report) -> str:
    month = report.month
    parts = [f"OWL costs for {month.name}, in Beijing time"]
    if month.total.calls:
        parts += [
            _totals("Date", month.days | {"Total": month.total}),
            _totals("Model", month.models),
            _totals("Purpose", month.purposes),
            _totals("Tariff", month.tariffs),
            _beside(month, report.last_month),
            "" if report.finished else f"At this pace the month ends at {rounded(report.projected_cny)} CNY.",
            _growth(report.growth),
        ]
    else:
        parts.append("No calls.")
    return "\n\n".join(filter(None, parts + _warnings(report))) + "\n"


def _totals(title: str, rows: Mapping[str, Totals]) -> str:
    def cells(t: Totals) -> list[str]:
        counts = (t.calls, t.in_hit, t.in_miss, t.out, t.out_think)
        return [*(f"{count:,}" for count in counts), f"{t.counted_cny:,.4f}"]

    return _grid([[title, *_HEADS], *([name, *cells(totals)] for name, totals in rows.items())])


def _beside(*months: Month) -> str:
    return _grid(
        [
            ["", *(month.name for month in months)],
            ["CNY", *(rounded(month.total.counted_cny) for month in months)],
            ["Turns", *(f"{month.turns:,}" for month in months)],
            ["CNY a turn", *(rounded(m.cost_per_turn_cny or Decimal(0)) if m.turns else "–" for m in months)],
            ["Input from the cache", *(percent(month.cache_hit_rate) for month in months)],
            ["Output that is reasoning", *(percent(month.reasoning_share) for month in months)],
            ["Spent at peak", *(percent(month.peak_share) for month in months)],
        ]
    )


def _growth(growth: list[Growth]) -> str:
    grid = _grid(
        [
            ["Traffic", *(f"x{step.times}" for step in growth)],
            ["CNY a month", *(rounded(step.month_cny) for step in growth)],
            ["CNY on the dearest day", *(rounded(step.dearest_day_cny) for step in growth)],
            ["Turns in the busiest minute", *(f"{step.busiest_minute_turns:,}" for step in growth)],
            ["Today's limits hold", *("no" if step.exceeds else "yes" for step in growth)],
        ]
    )
    over = [f"x{step.times} exceeds {', '.join(step.exceeds)}." for step in growth if step.exceeds]
    return "\n".join([grid, *over])


def _warnings(report: Report) -> list[str]:
    month, found = report.month, []
    if month.total.unknown_calls:
        found.append(
            f"Calls whose usage never arrived: {month.total.unknown_calls:,}. "
            f"The amounts above include {exact(month.total.unknown_cny)} CNY for them."
        )
    if month.unpriced_models:
        found.append(unpriced_warning(month.unpriced_models))
    if not report.holidays_known:
        found.append(holidays_warning(month.name[:4]))
    return found


def _grid(rows: list[list[str]]) -> str:
    return table(rows, ["left", *["right"] * len(rows[0][1:])])
