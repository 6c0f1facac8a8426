"""OWL's clock, durations in seconds, and Beijing time.

Every stored time and every wait is read from `now`, which is the host's clock plus a lead. The lead is 0
until the host's clock steps back, and then grows by that step, so that order holds and no wait stretches. A
step forward passes through, because it cannot be told from a host that was asleep. `beijing_time` takes the
lead off again, so people always see the time that the host showed. store/clock_sync.py shares the lead
between processes.
"""

import time
from collections.abc import Iterable
from datetime import datetime, timedelta, timezone
from typing import NamedTuple

MINUTE = 60.0
HOUR = 60 * MINUTE
DAY = 24 * HOUR
BEIJING = timezone(timedelta(hours=8), "Beijing")
JUMP_SECONDS = 2.0
"""A smaller difference is no jump. The clock still does not go back by it."""
SKEW_SECONDS = 0.1
"""Two hosts that both keep good time may differ by this much."""
MAX_STEPS = 100


class Step(NamedTuple):
    since: float
    lead: float


class Clock:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """As in a process that has just started."""
        self.steps: list[Step] = []
        self.unreported_jump = 0.0
        """In seconds, and negative for a step back."""
        self._started = self._behind_until = self._stamped = time.time()
        self._base = self._started - time.monotonic()

    @property
    def lead(self) -> float:
        return self.steps[-1].lead if self.steps else 0.0

    def now(self) -> float:
        # The host's clock is read between two steady ones, so that a pause here is not taken for a jump.
        before, host, after = time.monotonic(), time.time(), time.monotonic()
        expected, shown = self._base + before, host + self.lead
        if abs(jump := shown - expected) > JUMP_SECONDS + after - before:
            self.unreported_jump = jump
            if jump < 0:
                self._add(Step(expected, expected - host))
        self._base = max(self._base, shown - after)
        return max(expected, shown)

    def stamp(self, gap: float) -> float:
        """Now, but never less than `gap` before the next stamp."""
        stamped = max(self.now(), self._stamped)
        self._stamped = stamped + gap
        return stamped

    def adopt(self, steps: Iterable[Step]) -> None:
        """Takes in the steps that other processes have seen."""
        before, own = self.now(), self.steps
        self.steps = []
        for step in sorted([*steps, *own]):
            if step.lead > self.lead + JUMP_SECONDS / 2:
                self._add(step)
        self._move_on(before, time.time() + self.lead)

    def catch_up(self, past: float) -> None:
        """`past` was read from this clock by an earlier process, so it cannot be later than now."""
        if (behind := past - (before := self.now())) > JUMP_SECONDS:
            self._add(Step(past, past - time.time()))
            self.unreported_jump = -behind
        self._move_on(before, past)

    def was_behind(self, at: float) -> bool:
        """Whether this process read `at` from its clock, and only later learned that the clock was behind."""
        return self._started <= at < self._behind_until

    def _add(self, step: Step) -> None:
        self.steps = [*self.steps, step][-MAX_STEPS:]

    def _move_on(self, before: float, to: float) -> None:
        if to - before > SKEW_SECONDS:
            self._behind_until = before
        self._base = max(self._base, to - time.monotonic())


CLOCK = Clock()


def now() -> float:
    return CLOCK.now()


def host_time() -> float:
    """Only for comparing with a time that Redis or another machine has written."""
    return time.time()


def beijing_time(at: float) -> datetime:
    lead = next((step.lead for step in reversed(CLOCK.steps) if at >= step.since), 0)
    return datetime.fromtimestamp(at - lead, BEIJING)


def beijing_date(at: float) -> str:
    return beijing_time(at).date().isoformat()


def time_of(moment: datetime) -> float:
    """The reverse of `beijing_time`."""
    host = moment.timestamp()
    return next((host + step.lead for step in reversed(CLOCK.steps) if host + step.lead >= step.since), host)
