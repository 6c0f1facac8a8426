"""Hours of the day in Beijing, for what should not be sent at night."""

from datetime import datetime, time

from owl_core.clock import BEIJING, DAY, beijing_time, time_of


def next_at(clock: time, now: float) -> float:
    today = time_of(datetime.combine(beijing_time(now).date(), clock, BEIJING))
    return today if today > now else today + DAY


def first_between(start: time, end: time, now: float) -> float:
    """`now` if it falls within those hours, and otherwise their next start. Equal times are the whole day."""
    return now if next_at(end, now) <= next_at(start, now) else next_at(start, now)
