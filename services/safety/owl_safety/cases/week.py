"""What the last seven days have asked of the staff, for the console and the charts."""

from typing import NamedTuple

from owl_core import clock
from owl_core.clock import DAY
from owl_core.store import Store
from owl_safety.cases import history, store
from owl_safety.cases.case import Case, CaseOutcome
from owl_safety.metrics import WEEK


class Week(NamedTuple):
    """Of the cases that were opened in it."""

    cases: int
    rang: int
    rings: int
    """Repeats included."""
    paged: int
    pages: int
    closed: int
    false_alarms: int

    @property
    def false_alarm_share(self) -> float | None:
        return self.false_alarms / self.closed if self.closed else None


async def figures(redis: Store, open_cases: list[Case], now: float) -> Week:
    counts = await history.counts(redis, since := now - 7 * DAY, now + DAY)
    counts += [history.Count.of(case, "") for case in open_cases if case.opened >= since]
    return Week(
        cases=len(counts),
        rang=sum(bool(each.rings) for each in counts),
        rings=sum(each.rings for each in counts),
        paged=sum(bool(each.pages) for each in counts),
        pages=sum(each.pages for each in counts),
        closed=sum(each.closed for each in counts),
        false_alarms=sum(CaseOutcome.FALSE_ALARM in each.outcomes for each in counts),
    )


async def measure(redis: Store) -> None:
    """Gauges, since a case may be closed in a process that has no metrics."""
    for name, value in (await figures(redis, await store.open_cases(redis), clock.now()))._asdict().items():
        WEEK.labels(name).set(value)
