"""What has been spent, as billing publishes it and safety reads it."""

from decimal import Decimal

from owl_core.clock import DAY
from owl_core.contracts.records import Key, Record


class Spend(Record):
    """CNY counted against the budget on one Beijing date, and in that date's month."""

    date: str = ""
    day: Decimal = Decimal(0)
    month: Decimal = Decimal(0)

    def on(self, date: str) -> "Spend":
        """The same figures seen from `date`: a new day or month starts at zero."""
        return Spend(
            date=date,
            day=self.day if date == self.date else Decimal(0),
            month=self.month if date[:7] == self.date[:7] else Decimal(0),
        )


def spend_key(scope: str) -> Key[Spend]:
    """`scope` is one of those in overrides.py."""
    return Key(f"owl:spend:{scope}", Spend, 32 * DAY)
