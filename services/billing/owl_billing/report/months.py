"""Months, written as 2026-12."""

import calendar
import re

from owl_core.text import narrow

_MONTH = re.compile(r"(2[0-9]{3})[-/.年](0?[1-9]|1[0-2])月?")


def parse_month(text: str) -> str:
    """Raises ValueError."""
    found = _MONTH.fullmatch(narrow(text).strip())
    if not found:
        raise ValueError("write the month as 2026-12")
    return f"{found[1]}-{int(found[2]):02}"


def month_before(month: str) -> str:
    year, index = divmod(int(month[:4]) * 12 + int(month[5:]) - 2, 12)
    return f"{year}-{index + 1:02}"


def dates_of(month: str) -> list[str]:
    _, days = calendar.monthrange(int(month[:4]), int(month[5:]))
    return [f"{month}-{day:02}" for day in range(1, days + 1)]
