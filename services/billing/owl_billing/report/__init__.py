"""A month's bill: `build_report` gathers it, and `render` writes it in one of `FORMATS`."""

from owl_billing.report.figures import Report, build_report
from owl_billing.report.formats import FORMATS, render
from owl_billing.report.months import parse_month

__all__ = ["FORMATS", "Report", "build_report", "parse_month", "render"]
