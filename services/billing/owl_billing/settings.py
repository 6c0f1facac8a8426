"""The BILLING section."""

from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from pydantic import Field

from owl_core.settings import Section


class BillingSettings(Section):
    daily_budget_cny: Decimal = Field(
        Decimal(10), ge=0, description="The most to spend in one Beijing day, in CNY; 0 is unlimited"
    )
    monthly_budget_cny: Decimal = Field(
        Decimal(150), ge=0, description="The most to spend in one calendar month, in CNY; 0 is unlimited"
    )
    prices_file: Path | None = Field(
        None, description="A YAML file of prices that add to or correct the bundled ones; reloaded on change"
    )


@dataclass(frozen=True)
class RateLimits:
    """Limits on turns; 0 is unlimited. Safety enforces them, and the report says if they would hold."""

    user_per_minute: int
    user_per_day: int
    global_per_minute: int
