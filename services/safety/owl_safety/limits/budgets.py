"""How much of a budget is left for a turn."""

from decimal import Decimal

from owl_core.clock import beijing_date
from owl_core.contracts.spend import Spend, spend_key
from owl_safety.limits.live import InForce
from owl_safety.policy.visit import Visit


def within_budget(visit: Visit, limits: InForce, *, reserve_percent: float = 0) -> bool:
    """The visit's transaction must have peeked at the spend of each scope."""
    stretch = 1 + Decimal(reserve_percent) / 100
    for scope, caps in limits.totals.items():
        spend = (visit.tx.get(spend_key(scope)) or Spend()).on(beijing_date(visit.now))
        for spent, budget in ((spend.day, caps.daily_budget_cny), (spend.month, caps.monthly_budget_cny)):
            if budget and spent >= budget * stretch:
                return False
    return True
