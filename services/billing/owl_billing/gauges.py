"""The ledger's figures as metrics. Replicas all export the same ones, so aggregate with max."""

from prometheus_client import Gauge

from owl_billing.ledger.totals import DailyRow, dearest_first, total, total_by
from owl_billing.limits import EffectiveLimits
from owl_billing.pricing.tariff import Tariff
from owl_core.contracts.events import Purpose

MAX_MODELS = 12
OTHER_MODELS = "other"

_BY = ["model", "purpose", "tariff"]
SPEND = Gauge("owl_spend_cny", "Counted against the budget in this Beijing day or month", ["period"])
BUDGET = Gauge("owl_budget_cny", "The budget in force; 0 is unlimited", ["period"])
COST = Gauge("owl_month_cost_cny", "Counted against this month's budget", _BY)
CALLS = Gauge("owl_month_calls", "This month's calls", _BY)
TOKENS = Gauge("owl_month_tokens", "This month's tokens; reasoning is also inside output", [*_BY, "kind"])
TURNS = Gauge("owl_month_turns", "This month's turns that called the chat model")
UNKNOWN = Gauge("owl_month_unknown_calls", "This month's calls whose usage never arrived")
UNPRICED = Gauge("owl_month_unpriced_calls", "This month's calls to a model that has no price")
HOLIDAYS_UNKNOWN = Gauge("owl_holidays_unknown", "1 while this year's holiday arrangements are missing")


def show_budgets(limits: EffectiveLimits) -> None:
    BUDGET.labels("day").set(float(limits.daily_budget_cny))
    BUDGET.labels("month").set(float(limits.monthly_budget_cny))


def show_month(today: str, rows: list[DailyRow], turns: int) -> None:
    month = total(rows)
    SPEND.labels("day").set(float(total([row for row in rows if row.date == today]).counted_cny))
    SPEND.labels("month").set(float(month.counted_cny))
    TURNS.set(turns)
    UNKNOWN.set(month.unknown_calls)
    UNPRICED.set(month.unpriced_calls)

    named = list(dearest_first(total_by(rows, lambda row: row.model)))[:MAX_MODELS]
    series = total_by(
        rows, lambda row: (row.model if row.model in named else OTHER_MODELS, row.purpose, row.tariff)
    )
    # So that a dashboard shows zero, rather than no data, before the month's first call.
    empty = {(OTHER_MODELS, Purpose.CHAT.value, tariff.value): month for tariff in Tariff}
    for gauge in (COST, CALLS, TOKENS):
        gauge.clear()
    for labels, totals in (series or empty).items():
        COST.labels(*labels).set(float(totals.counted_cny))
        CALLS.labels(*labels).set(totals.calls)
        TOKENS.labels(*labels, "hit").set(totals.in_hit)
        TOKENS.labels(*labels, "miss").set(totals.in_miss)
        TOKENS.labels(*labels, "output").set(totals.out)
        TOKENS.labels(*labels, "reasoning").set(totals.out_think)
