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
    closed = await history.counts(redis, since := now - 7 * DAY, now + DAY)
    cases: list[Case | history.Count] = [*closed, *(case for case in open_cases if case.opened >= since)]
    rings, pages = [each.rings for each in cases], [each.pages for each in cases]
    return Week(
        cases=len(cases),
        rang=sum(map(bool, rings)),
        rings=sum(rings),
        paged=sum(map(bool, pages)),
        pages=sum(pages),
        closed=len(closed),
        false_alarms=sum(CaseOutcome.FALSE_ALARM in each.outcomes for each in closed),
    )


async def measure(redis: Store) -> None:
    """Gauges, since a case may be closed in a process that has no metrics."""
    for name, value in (await figures(redis, await store.open_cases(redis), clock.now()))._asdict().items():
        WEEK.labels(name).set(value)
