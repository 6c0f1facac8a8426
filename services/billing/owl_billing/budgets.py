"""Rules for running totals and budget alarms."""

from dataclasses import dataclass
from decimal import Decimal

from owl_billing.limits import EffectiveLimits
from owl_billing.money import exact, rounded
from owl_core.clock import DAY
from owl_core.contracts.events import Alarm, Origin
from owl_core.contracts.records import Key, Record
from owl_core.contracts.spend import Spend

WARNING_SHARE = Decimal("0.8")


class AlarmSent(Record):
    """Marks an alarm as sent."""


@dataclass(frozen=True)
class Crossing:
    key: Key[AlarmSent]
    alarm: Alarm


def with_call(spend: Spend | None, date: str, cny: Decimal) -> Spend:
    """A late call counts towards its own day and month. `cny` is negative when an estimate was too high."""
    spend = spend or Spend()
    spend = spend.on(max(spend.date, date))
    return Spend(
        date=spend.date,
        day=max(Decimal(0), spend.day + cny) if date == spend.date else spend.day,
        month=max(Decimal(0), spend.month + cny) if date[:7] == spend.date[:7] else spend.month,
    )


def crossings(spend: Spend, limits: EffectiveLimits) -> list[Crossing]:
    """The highest threshold that each budget has reached."""
    found = []
    for period, when, spent, budget in (
        ("day", spend.date, spend.day, limits.daily_budget_cny),
        ("month", spend.date[:7], spend.month, limits.monthly_budget_cny),
    ):
        if budget and spent >= budget * WARNING_SHARE:
            name = "budget_spent" if spent >= budget else "budget_warning"
            key = Key(f"owl:billing:raised:{when}:{exact(budget)}:{name}", AlarmSent, 32 * DAY)
            facts = {"period": period, "spent": rounded(spent), "budget": exact(budget)}
            found.append(Crossing(key, Alarm(cause=Origin(), name=name, facts=facts)))
    return found
