"""The budgets and rate limits in force: the settings, unless a live value stands in for one."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from decimal import Decimal, InvalidOperation

from owl_billing.settings import BillingSettings, RateLimits
from owl_core.store.overrides import EVERYONE, field


@dataclass(frozen=True)
class EffectiveLimits(RateLimits):
    daily_budget_cny: Decimal
    monthly_budget_cny: Decimal


LIVE_FIELDS = {limit.name: field(EVERYONE, limit.name) for limit in fields(EffectiveLimits)}


def in_force(settings: BillingSettings, rates: RateLimits, overrides: Mapping[str, str]) -> EffectiveLimits:
    def value(name: str, setting: Decimal | int) -> Decimal:
        try:
            live = Decimal(overrides.get(LIVE_FIELDS[name], setting))
        except InvalidOperation:
            return Decimal(setting)
        return live if live.is_finite() and live >= 0 else Decimal(setting)

    return EffectiveLimits(
        **{name: int(value(name, setting)) for name, setting in asdict(rates).items()},
        daily_budget_cny=value("daily_budget_cny", settings.daily_budget_cny),
        monthly_budget_cny=value("monthly_budget_cny", settings.monthly_budget_cny),
    )
