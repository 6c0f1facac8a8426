"""The term report. It names nobody, and hides any figure that rests on only a few students."""

import csv
import io
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, time, timedelta
from statistics import median, quantiles

from pydantic import BaseModel

from owl_core.clock import BEIJING, beijing_time, time_of
from owl_core.contracts.levels import Kind, Urgency
from owl_safety.admin import CaseOutcome, Count, Desk, staff_say

FEWEST = 5
MAX_DAYS = 731

Counts = Sequence[Count]
Table = dict[str, int | None]
"""A count for each name, or None where the count is hidden."""


class BadDates(ValueError):
    pass


class Waits(BaseModel):
    median: int | None = None
    p90: int | None = None


class TermReport(BaseModel):
    start: date
    end: date
    fewest: int = FEWEST
    episodes: int | None
    by_urgency: Table
    by_kind: Table
    by_week: Table
    by_hour: Table
    outcomes: Table
    false_alarm_rate: float | None
    acknowledge_seconds: Waits
    first_word_seconds: Waits
    reached_seconds: Waits


def term_of(day: date) -> tuple[date, date]:
    """The first and last day of the term, holiday included: August to January, or February to July."""
    if 2 <= day.month <= 7:
        return date(day.year, 2, 1), date(day.year, 7, 31)
    year = day.year - (day.month == 1)
    return date(year, 8, 1), date(year + 1, 1, 31)


async def build(desk: Desk, today: date, start: date | None = None, end: date | None = None) -> TermReport:
    """Both dates are included. Raises BadDates."""
    if not all(2000 < each.year < 3000 for each in (start, end) if each):
        raise BadDates("The dates must be of this century.")
    start, end = start or term_of(end or today)[0], end or max(term_of(start or today)[1], today)
    if not 0 <= (end - start).days < MAX_DAYS:
        raise BadDates("The last day must come after the first, by two years at most.")
    since, until = (time_of(datetime.combine(day, time(), BEIJING)) for day in (start, end + timedelta(1)))
    return summarise(await desk.counts(since, until), start, end, today)


def summarise(counts: Counts, start: date, end: date, today: date) -> TermReport:
    mondays = range(_monday(start).toordinal(), min(end, today).toordinal() + 1, 7)
    closed = [count for count in counts if count.closed]
    outcomes = _table(closed, [*CaseOutcome, "none"], lambda count: count.outcomes or ["none"])
    false_alarms = outcomes[CaseOutcome.FALSE_ALARM]
    kinds = [kind for kind in reversed(Kind) if kind is not Kind.STRESS]
    return TermReport(
        start=start,
        end=end,
        episodes=None if _few(counts) else len(counts),
        by_urgency=_table(counts, [Urgency.NOW, Urgency.TODAY, Urgency.NOTE], lambda count: [count.urgency]),
        by_kind=_table(
            counts, kinds, lambda count: [count.kind if count.kind.level.is_crisis else Kind.NONE]
        ),
        by_week=_table(
            counts,
            [str(date.fromordinal(day)) for day in mondays],
            lambda count: [str(_monday(beijing_time(count.opened).date()))],
        ),
        by_hour=_table(
            counts, [f"{hour:02}" for hour in range(24)], lambda count: [f"{beijing_time(count.opened):%H}"]
        ),
        outcomes=outcomes,
        false_alarm_rate=round(false_alarms / len(closed), 2)
        if closed and false_alarms is not None
        else None,
        acknowledge_seconds=_waits(counts, lambda count: count.acknowledge_seconds),
        first_word_seconds=_waits(counts, lambda count: count.first_word_seconds),
        reached_seconds=_waits(counts, lambda count: count.reached_seconds),
    )


def _monday(day: date) -> date:
    return day - timedelta(day.weekday())


def _few(counts: Iterable[Count]) -> bool:
    return 0 < len({count.student for count in counts}) < FEWEST


def _table(counts: Counts, names: Sequence[str], names_of: Callable[[Count], Sequence[str]]) -> Table:
    cells = defaultdict[str, list[Count]](list)
    for count in counts:
        for name in names_of(count):
            cells[name].append(count)
    hidden = {name for name in names if _few(cells[name])} | set(names if _few(counts) else ())
    # The total less the rest would give a hidden figure away, so the next smallest is hidden with it.
    for name in sorted((name for name in names if cells[name]), key=lambda name: len(cells[name])):
        if _few(count for each in hidden for count in cells[each]):
            hidden.add(name)
    return {str(name): None if name in hidden else len(cells[name]) for name in names}


def _waits(counts: Counts, seconds_of: Callable[[Count], int | None]) -> Waits:
    timed = [(count, waited) for count in counts if (waited := seconds_of(count)) is not None]
    if not timed or _few(count for count, _ in timed):
        return Waits()
    seconds = [each for _, each in timed]
    return Waits(median=round(median(seconds)), p90=round(quantiles(seconds, n=10, method="inclusive")[-1]))


def as_csv(report: TermReport) -> str:
    """Opens with a byte-order mark, without which Excel garbles Chinese."""

    def say(name: str) -> str:
        return staff_say(f"report_{name}")

    rows: list[tuple[str, str, object]] = [
        (say("episodes"), f"{report.start} ~ {report.end}", report.episodes),
        *((say("by_urgency"), staff_say(f"urgency_{name}"), n) for name, n in report.by_urgency.items()),
        *((say("by_kind"), staff_say(f"kind_{name}"), count) for name, count in report.by_kind.items()),
        *((say("by_week"), name, count) for name, count in report.by_week.items()),
        *((say("by_hour"), f"{name}:00", count) for name, count in report.by_hour.items()),
        *((say("outcomes"), staff_say(f"outcome_{name}"), count) for name, count in report.outcomes.items()),
        (say("false_alarm_rate"), "", report.false_alarm_rate),
        *((say("acknowledge"), say(name), seconds) for name, seconds in report.acknowledge_seconds),
        *((say("first_word"), say(name), seconds) for name, seconds in report.first_word_seconds),
        *((say("reached"), say(name), seconds) for name, seconds in report.reached_seconds),
    ]
    writer = csv.writer(out := io.StringIO())
    writer.writerow(say("columns").split())
    writer.writerows((table, name, say("hidden") if value is None else value) for table, name, value in rows)
    return "\ufeff" + out.getvalue()
