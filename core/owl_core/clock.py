"""Durations in seconds, and Beijing time."""

from datetime import datetime, timedelta, timezone

MINUTE = 60.0
HOUR = 60 * MINUTE
DAY = 24 * HOUR
BEIJING = timezone(timedelta(hours=8), "Beijing")


def beijing_time(at: float) -> datetime:
    return datetime.fromtimestamp(at, BEIJING)


def beijing_date(at: float) -> str:
    return beijing_time(at).date().isoformat()
