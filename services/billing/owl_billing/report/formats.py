"""A report as a table, JSON, CSV or a page."""

import csv
import io
import json
from collections.abc import Callable
from dataclasses import asdict
from decimal import Decimal
from typing import Any

from owl_billing.ledger.totals import Totals
from owl_billing.money import exact
from owl_billing.report.figures import Month, Report
from owl_billing.report.page import as_html
from owl_billing.report.table import as_table
from owl_billing.report.words import words
from owl_core.text import narrow

_FORMULA_OPENERS = ("=", "+", "-", "@")


def plain(totals: Totals) -> dict[str, Any]:
    values = asdict(totals) | {"counted_cny": totals.counted_cny}
    return {name: exact(value) if isinstance(value, Decimal) else value for name, value in values.items()}


def as_json(report: Report) -> str:
    month = report.month
    document = _summary(month) | {
        "made_at": report.made_at.isoformat(timespec="seconds"),
        "finished": report.finished,
        "projected_cny": report.projected_cny,
        "days": [
            {"date": date, "turns": month.day_turns[date].turns} | plain(totals)
            for date, totals in month.days.items()
        ],
        "rows": _rows(month),
        "models": [{"model": name} | plain(totals) for name, totals in month.models.items()],
        "purposes": [{"purpose": name} | plain(totals) for name, totals in month.purposes.items()],
        "tariffs": [{"tariff": name} | plain(totals) for name, totals in month.tariffs.items()],
        "unpriced_models": month.unpriced_models,
        "holidays_known": report.holidays_known,
        "last_month": _summary(report.last_month),
        "limits": asdict(report.limits),
        "growth": [asdict(growth) for growth in report.growth],
    }
    return json.dumps(document, ensure_ascii=False, indent=2, default=exact) + "\n"


def as_csv(report: Report) -> str:
    """Opens with a byte-order mark, without which Excel garbles Chinese."""
    names = words()
    out = io.StringIO()
    writer = csv.writer(out, quoting=csv.QUOTE_ALL)
    writer.writerow(names["columns"].values())
    for row in _rows(report.month):
        row["model"] = _inert(row["model"])
        row["purpose"] = _inert(names["purposes"].get(row["purpose"], row["purpose"]))
        row["tariff"] = _inert(names["tariffs"].get(row["tariff"], row["tariff"]))
        writer.writerow(row[column] for column in names["columns"])
    return "\ufeff" + out.getvalue()


_RENDERERS: dict[str, Callable[[Report], str]] = {
    "table": as_table,
    "json": as_json,
    "csv": as_csv,
    "html": as_html,
}
FORMATS = tuple(_RENDERERS)


def render(report: Report, form: str) -> str:
    """Write the result as UTF-8, leaving its line ends as they are."""
    return _RENDERERS[form](report)


def _summary(month: Month) -> dict[str, Any]:
    return {
        "month": month.name,
        "total": plain(month.total),
        "turns": month.turns,
        "cost_per_turn_cny": month.cost_per_turn_cny,
        "cache_hit_rate": month.cache_hit_rate,
        "reasoning_share": month.reasoning_share,
        "peak_share": month.peak_share,
    }


def _rows(month: Month) -> list[dict[str, Any]]:
    return [
        {"date": date, "model": model, "purpose": purpose, "tariff": tariff} | plain(totals)
        for (date, model, purpose, tariff), totals in month.rows.items()
    ]


def _inert(text: str) -> str:
    return f"'{text}" if narrow(text).lstrip().startswith(_FORMULA_OPENERS) else text
