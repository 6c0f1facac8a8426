"""What a month's report says, in whatever format."""

import math
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from pathlib import Path

from owl_billing.ledger.database import DayTurns, Ledger, open_ledger
from owl_billing.ledger.totals import Totals, dearest_first, total, total_by
from owl_billing.limits import EffectiveLimits, in_force
from owl_billing.pricing.prices import Prices, load_prices
from owl_billing.pricing.tariff import Tariff
from owl_billing.report.months import dates_of, month_before, parse_month
from owl_billing.settings import BillingSettings, RateLimits
from owl_core import clock
from owl_core.clock import BEIJING, DAY, beijing_time, time_of

GROWTH = (1, 10, 30)
RATIO_STEP = Decimal("0.000001")


def ratio(part: Decimal | int, whole: Decimal | int) -> Decimal | None:
    return (Decimal(part) / whole).quantize(RATIO_STEP) if whole else None


class Month:
    def __init__(self, ledger: Ledger, name: str) -> None:
        rows = ledger.daily_rows(name)
        self.name, self.dates = name, dates_of(name)
        self.total = total(rows)
        self.days = total_by(rows, lambda row: row.date)
        self.day_tariffs = total_by(rows, lambda row: (row.date, row.tariff))
        self.rows = total_by(rows, lambda row: (row.date, row.model, row.purpose, row.tariff))
        self.models = dearest_first(total_by(rows, lambda row: row.model))
        self.purposes = dearest_first(total_by(rows, lambda row: row.purpose))
        self.tariffs = dearest_first(total_by(rows, lambda row: row.tariff))
        self.unpriced_models = sorted({row.model for row in rows if not row.priced})
        self.day_turns = dict.fromkeys(self.dates, DayTurns(0, 0)) | ledger.turns(name)
        self.turns = sum(day.turns for day in self.day_turns.values())
        spent = self.total.counted_cny
        self.cache_hit_rate = ratio(self.total.in_hit, self.total.in_hit + self.total.in_miss)
        self.reasoning_share = ratio(self.total.out_think, self.total.out)
        self.peak_share = ratio(self.tariffs.get(Tariff.PEAK, total([])).counted_cny, spent)
        self.cost_per_turn_cny = ratio(spent, self.turns)

    def dearest_day(self) -> Totals:
        return max(self.days.values(), key=lambda day: day.counted_cny, default=self.total)


@dataclass(frozen=True)
class Growth:
    """A whole month at `times` the traffic, taken to come from more people who behave as today's do."""

    times: int
    month_cny: Decimal
    dearest_day_cny: Decimal
    busiest_minute_turns: int
    people_needed: int
    """The fewest people who could send that much within the limits on each person."""
    exceeds: list[str]
    """The names of the limits that would turn messages away."""


@dataclass(frozen=True)
class Report:
    month: Month
    last_month: Month
    made_at: datetime
    finished: bool
    projected_cny: Decimal
    growth: list[Growth]
    limits: EffectiveLimits
    holidays_known: bool


def build_report(
    data_dir: Path,
    settings: BillingSettings,
    rates: RateLimits,
    month: str | None = None,
    *,
    now: float | None = None,
    prices: Prices | None = None,
) -> Report:
    """Blocks, and needs no Redis. `month` defaults to this one; a bad one raises ValueError."""
    made_at = beijing_time(clock.now() if now is None else now)
    name = parse_month(month or f"{made_at:%Y-%m}")
    with open_ledger(data_dir) as ledger:
        this, last = Month(ledger, name), Month(ledger, month_before(name))
        limits = in_force(settings, rates, ledger.overrides())
        first_date = ledger.first_date()
    days_used, days_left = _days(this, first_date, made_at)
    pace = this.total.counted_cny / days_used
    return Report(
        month=this,
        last_month=last,
        made_at=made_at,
        finished=not days_left,
        projected_cny=this.total.counted_cny + (pace * days_left).quantize(RATIO_STEP),
        growth=[_growth(this, pace, times, limits) for times in GROWTH],
        limits=limits,
        holidays_known=(prices or load_prices(settings.prices_file)).knows_holidays(int(name[:4])),
    )


def _days(month: Month, first_date: str | None, now: datetime) -> tuple[Decimal, Decimal]:
    """Days gone since the month or the ledger began (at least one), and days to come."""
    began = _midnight(max(month.dates[0], first_date or ""))
    ends = _midnight(month.dates[-1]) + int(DAY)
    moment = min(int(time_of(now)), ends)
    return max(Decimal(1), Decimal(moment - began) / int(DAY)), Decimal(ends - moment) / int(DAY)


def _midnight(date: str) -> int:
    return int(time_of(datetime.fromisoformat(date).replace(tzinfo=BEIJING)))


def _growth(month: Month, pace: Decimal, times: int, limits: EffectiveLimits) -> Growth:
    whole = (pace * len(month.dates) * times).quantize(RATIO_STEP)
    day = month.dearest_day().counted_cny * times
    day_turns = max(day.turns for day in month.day_turns.values()) * times
    minute_turns = max(day.busiest_minute for day in month.day_turns.values()) * times
    shared: dict[str, tuple[Decimal | int, Decimal | int]] = {
        "monthly_budget_cny": (whole, limits.monthly_budget_cny),
        "daily_budget_cny": (day, limits.daily_budget_cny),
        "global_per_minute": (minute_turns, limits.global_per_minute),
    }
    personal = ((day_turns, limits.user_per_day), (minute_turns, limits.user_per_minute))
    return Growth(
        times=times,
        month_cny=whole,
        dearest_day_cny=day,
        busiest_minute_turns=minute_turns,
        people_needed=max(math.ceil(turns / limit) if limit else min(turns, 1) for turns, limit in personal),
        exceeds=[name for name, (need, limit) in shared.items() if limit and need > limit],
    )
