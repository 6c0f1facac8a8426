"""Time spent chatting, and the reminders that it earns."""

from owl_core.clock import DAY, HOUR, MINUTE, beijing_date
from owl_safety.student.state import Activity
from owl_safety.text.intents import shows_reliance

PAUSE_SECONDS = 15 * MINUTE
"""A longer silence ends a stretch of continuous chat."""
COUNTED_GAP_SECONDS = 5 * MINUTE
BREAK_SECONDS = 2 * HOUR
HEAVY_DAY_SECONDS = 1.5 * HOUR
HEAVY_DAYS = 5


def minutes_today(activity: Activity, now: float) -> float:
    return activity.seconds_by_date.get(beijing_date(now), 0) / MINUTE


def count_time(activity: Activity, text: str, now: float) -> list[str]:
    """Adds an admitted message to the clock, and returns the reminders now due."""
    gap, activity.last_at = now - activity.last_at, now
    if gap > PAUSE_SECONDS:
        activity.session_since, gap = now, 0
    today, week_ago = beijing_date(now), beijing_date(now - 7 * DAY)
    week = {date: seconds for date, seconds in activity.seconds_by_date.items() if date > week_ago}
    activity.seconds_by_date = week | {today: week.get(today, 0) + min(gap, COUNTED_GAP_SECONDS)}

    reminders = []
    if now - activity.session_since >= BREAK_SECONDS:
        activity.session_since = now
        reminders.append("break")
    heavy_week = sum(seconds >= HEAVY_DAY_SECONDS for seconds in week.values()) >= HEAVY_DAYS
    if (heavy_week or shows_reliance(text)) and activity.first_in(DAY, "reliance", now):
        reminders.append("reliance")
    return reminders
