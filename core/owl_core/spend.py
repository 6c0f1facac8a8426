"""What has been spent, as billing publishes it and safety reads it."""

from datetime import datetime, timedelta, timezone
from decimal import Decimal

from owl_core.records import DAY, Key, Record

BEIJING = timezone(timedelta(hours=8), "Beijing")


def beijing_time(at: float) -> datetime:
    return datetime.fromtimestamp(at, BEIJING)


def beijing_date(at: float) -> str:
    return beijing_time(at).date().isoformat()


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
