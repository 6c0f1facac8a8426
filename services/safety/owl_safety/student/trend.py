"""What a student's messages add up to, over an evening and over days. It holds no words."""

from collections.abc import Mapping

from pydantic import Field

from owl_core.clock import DAY, HOUR, beijing_date
from owl_core.contracts.records import Key, Record, personal_key

HALF_LIFE_SECONDS = 4 * HOUR
FAINTEST = 0.15
KEPT_DAYS, LOW_WINDOW_DAYS = 30, 14
LOW_MESSAGES_A_DAY, LOW_DAYS = 2, 3


class Trend(Record):
    signs: dict[str, float] = Field(default_factory=dict)
    """The strongest that each warning sign has been, as of `at`."""
    at: float = 0
    low: dict[str, int] = Field(default_factory=dict)
    """Low messages by date."""
    case_on: str = ""
    """The date of the last alarming message that was not found to be a false alarm."""
    seen_on: str = ""
    """When a counsellor last took them off the list."""
    account: str = ""
    channel: str = ""

    def signs_at(self, now: float) -> dict[str, float]:
        fade = 0.5 ** (max(0, now - self.at) / HALF_LIFE_SECONDS)
        return {sign: strength * fade for sign, strength in self.signs.items() if strength * fade >= FAINTEST}

    def joined(self, signs: Mapping[str, float], now: float) -> dict[str, float]:
        """A sign that comes again is no stronger for it, so one sad theme never adds up."""
        known = self.signs_at(now)
        return known | {sign: max(new, known.get(sign, 0)) for sign, new in signs.items() if new >= FAINTEST}

    def count_low(self, now: float) -> None:
        today, first = beijing_date(now), beijing_date(now - LOW_WINDOW_DAYS * DAY)
        self.low = {date: count for date, count in self.low.items() if date > first}
        self.low[today] = self.low.get(today, 0) + 1

    def low_days(self, now: float) -> list[str]:
        first = beijing_date(now - LOW_WINDOW_DAYS * DAY)
        return sorted(
            date for date, count in self.low.items() if date > first and count >= LOW_MESSAGES_A_DAY
        )

    def had_case(self, now: float) -> bool:
        return self.case_on > beijing_date(now - KEPT_DAYS * DAY)

    def is_read_closely(self, now: float) -> bool:
        return self.had_case(now) or len(self.low_days(now)) >= LOW_DAYS

    def needs_attention(self, now: float) -> bool:
        """Low on several days, or low again after a case, and not since looked at."""
        days = self.low_days(now)
        again = self.had_case(now) and any(day > self.case_on for day in days)
        return (len(days) >= LOW_DAYS or again) and days[-1] > self.seen_on


def trend_key(person: str, *, across_days: bool = True) -> Key[Trend]:
    return personal_key(person, "trend", Trend, (KEPT_DAYS if across_days else 0.5) * DAY)
