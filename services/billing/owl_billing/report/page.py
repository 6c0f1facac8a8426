"""The report as one page. Charts are drawn in percentages, so their text keeps its size on a phone."""

from dataclasses import dataclass
from decimal import Decimal
from itertools import accumulate
from pathlib import Path

from owl_billing.money import exact, rounded
from owl_billing.report.figures import Month, Report
from owl_billing.report.table import percent
from owl_billing.report.words import words

AXIS_STEPS = 4
ROUND_STEPS = tuple(map(Decimal, ("1", "1.5", "2", "2.5", "3", "4", "5", "6", "8", "10")))
BUDGET_IN_VIEW = 3
"""A budget further above the spend than this many times is left off a chart, which it would flatten."""


@dataclass(frozen=True)
class Axis:
    top: Decimal
    budget: Decimal
    """0 when none is drawn."""

    @classmethod
    def fitting(cls, highest: Decimal, budget: Decimal) -> "Axis":
        budget = budget if budget <= highest * BUDGET_IN_VIEW else Decimal(0)
        least = (max(highest, budget) or Decimal(1)) / AXIS_STEPS
        steps = (step.scaleb(least.adjusted()) for step in ROUND_STEPS)
        return cls(next(step for step in steps if step >= least) * AXIS_STEPS, budget)

    @property
    def ticks(self) -> list[Decimal]:
        return [self.top * step / AXIS_STEPS for step in range(AXIS_STEPS + 1)]

    def height(self, cny: Decimal) -> float:
        return round(float(cny / self.top * 100), 2)

    def y(self, cny: Decimal) -> float:
        return round(100 - self.height(cny), 2)


@dataclass(frozen=True)
class RunningChart:
    """The points of polylines in a 100 by 100 box."""

    axis: Axis
    days: int
    this: list[str]
    last: list[str]
    projected: list[str]


def as_html(report: Report) -> str:
    from owl_core.files.templates import templates_in  # Late, so that the service loads Jinja only for this.

    environment = templates_in(Path(__file__).parent)
    environment.filters.update(yuan=rounded, exact=exact, percent=percent, count="{:,}".format)
    return environment.get_template("page.html").render(
        report=report,
        words=words(),
        daily=Axis.fitting(report.month.dearest_day().counted_cny, report.limits.daily_budget_cny),
        running=_running(report),
    )


def _running(report: Report) -> RunningChart:
    month, last, now = report.month, report.last_month, report.made_at
    days = max(len(month.dates), len(last.dates))
    axis = Axis.fitting(max(report.projected_cny, last.total.counted_cny), report.limits.monthly_budget_cny)
    gone = len(month.dates) if report.finished else now.day - 1 + (now.hour + now.minute / 60) / 24

    def point(day: float, cny: Decimal) -> str:
        return f"{day / days * 100:.2f},{axis.y(cny)}"

    this = [point(min(day, gone), cny) for day, cny in enumerate(_so_far(month)) if day <= gone + 1]
    return RunningChart(
        axis=axis,
        days=days,
        this=this,
        last=[point(day, cny) for day, cny in enumerate(_so_far(last))] if last.total.calls else [],
        projected=[] if report.finished else [this[-1], point(len(month.dates), report.projected_cny)],
    )


def _so_far(month: Month) -> list[Decimal]:
    spent = (month.days[date].counted_cny if date in month.days else Decimal(0) for date in month.dates)
    return list(accumulate(spent, initial=Decimal(0)))
