"""How much of a budget is left for a turn."""

from decimal import Decimal

from owl_core.clock import beijing_date
from owl_core.contracts.spend import Spend
from owl_safety.context import Context


def within_budget(context: Context, *, reserve_percent: float = 0) -> bool:
    stretch = 1 + Decimal(reserve_percent) / 100
    for scope, caps in context.limits.totals.items():
        spend = (context.spend(scope) or Spend()).on(beijing_date(context.now))
        for spent, budget in ((spend.day, caps.daily_budget_cny), (spend.month, caps.monthly_budget_cny)):
            if budget and spent >= budget * stretch:
                return False
    return True
