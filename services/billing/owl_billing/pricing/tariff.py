"""DeepSeek's peak hours: Beijing time, Monday to Friday, except statutory holidays."""

import functools
from collections.abc import Collection
from datetime import date
from enum import StrEnum

from owl_core.clock import beijing_time

PEAK_HOURS = frozenset([*range(9, 12), *range(14, 18)])
SATURDAY = 5


class Tariff(StrEnum):
    PEAK = "peak"
    OFF_PEAK = "off_peak"
    FLAT = "flat"
    """The model has one price all day."""


def is_peak(at: float, extra_holidays: Collection[date]) -> bool:
    """A weekend that is worked to make up for a holiday is still a weekend."""
    moment = beijing_time(at)
    if moment.hour not in PEAK_HOURS or moment.weekday() >= SATURDAY:
        return False
    return moment.date() not in extra_holidays and moment.date() not in _calendar(moment.year)[0]


def is_announced(year: int) -> bool:
    """Whether the `holidays` package has that year's notice. Without it, bridge days are missing."""
    return _calendar(year)[1]


@functools.lru_cache(maxsize=8)
def _calendar(year: int) -> tuple[frozenset[date], bool]:
    from holidays.countries.china import China

    china = China(years=year)  # type: ignore[no-untyped-call]
    return frozenset(china), year in china.special_public_holidays
