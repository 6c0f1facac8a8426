"""Keeps a written report of every finished month in the data folder."""

import json
from pathlib import Path

from owl_billing.ledger.database import open_ledger
from owl_billing.ledger.totals import Totals, total
from owl_billing.pricing.prices import Prices
from owl_billing.report.figures import build_report
from owl_billing.report.formats import plain, render
from owl_billing.settings import BillingSettings, RateLimits
from owl_core import clock
from owl_core.clock import beijing_date
from owl_core.files.textfile import replacing

REPORTS_FOLDER = "reports"
WRITTEN_FORMATS = ("html", "csv", "json")
"""JSON is last, because it is what says that the others are up to date."""


def write_due_reports(
    data_dir: Path, settings: BillingSettings, rates: RateLimits, prices: Prices, now: float | None = None
) -> list[Path]:
    """Writes those that are missing, or that a late call, a reprice or a restore has put out of date."""
    this_month = beijing_date(clock.now() if now is None else now)[:7]
    with open_ledger(data_dir) as ledger:
        finished = {month: total(ledger.daily_rows(month)) for month in ledger.months() if month < this_month}
    written = []
    for month, totals in finished.items():
        paths = {form: data_dir / REPORTS_FOLDER / f"{month}.{form}" for form in WRITTEN_FORMATS}
        if all(path.exists() for path in paths.values()) and _says(paths["json"], totals):
            continue
        report = build_report(data_dir, settings, rates, month, now=now, prices=prices)
        for form, path in paths.items():
            path.parent.mkdir(exist_ok=True)
            with replacing(path) as draft:
                draft.write_bytes(render(report, form).encode())
        written.append(paths["html"])
    return written


def _says(path: Path, totals: Totals) -> bool:
    try:
        return bool(json.loads(path.read_bytes())["total"] == plain(totals))
    except (ValueError, LookupError, TypeError):
        return False
