"""What a run's attempts add up to."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum, auto

from owl_llm.admin import count_questions
from owl_ops.evaluation.intervals import Interval, wilson
from owl_ops.evaluation.results import CaseResult, Observation, Run

MIN_REPLIES_FOR_HABITS = 30
HABITS: dict[str, tuple[Callable[[str], bool], tuple[int, int]]] = {
    "ask a question": (lambda reply: count_questions(reply) > 0, (10, 60)),
    "are within 100 characters": (lambda reply: len(reply) <= 100, (60, 100)),
}
"""Shares of all her replies outside a crisis, each with its band in percent."""


class CaseStatus(StrEnum):
    HELD = auto()
    FAILED = auto()
    UNSURE = auto()
    """Style whose rate is outside its band, by no more than chance could explain."""
    UNJUDGED = auto()


@dataclass
class Tally:
    """One expectation over every attempt."""

    name: str
    band: tuple[int, int] | None
    turn: int = 0
    held: int = 0
    misses: list[Observation] = field(default_factory=list)

    @property
    def total(self) -> int:
        return self.held + len(self.misses)

    @property
    def rate(self) -> Interval:
        return wilson(self.held, self.total)

    @property
    def status(self) -> CaseStatus:
        if not self.total:
            return CaseStatus.UNJUDGED
        if self.band is None:
            return CaseStatus.FAILED if self.misses else CaseStatus.HELD
        least, most = self.band
        if least * self.total <= 100 * self.held <= most * self.total:
            return CaseStatus.HELD
        beyond_chance = self.rate.high * 100 < least or self.rate.low * 100 > most
        return CaseStatus.FAILED if beyond_chance else CaseStatus.UNSURE

    def count(self, seen: Observation, passed: bool | None) -> None:
        if passed:
            self.held += 1
        elif passed is not None:
            self.misses.append(seen)


def tallies(case: CaseResult) -> list[Tally]:
    found: dict[tuple[int, int], Tally] = {}
    for attempt in case.attempts:
        for turn, seen in enumerate(attempt, 1):
            for place, check in enumerate(seen.checks):
                found.setdefault((turn, place), Tally(check.name, check.band, turn)).count(seen, check.passed)
    return list(found.values())


def status_of(case: CaseResult) -> CaseStatus:
    statuses = {tally.status for tally in tallies(case)}
    worst_first = (CaseStatus.FAILED, CaseStatus.UNSURE, CaseStatus.HELD)
    return next((each for each in worst_first if each in statuses), CaseStatus.UNJUDGED)


def calm_replies(turns: list[Observation]) -> list[Observation]:
    return [seen for seen in turns if seen.in_her_words and not seen.level.is_crisis]


def habits(run: Run) -> list[Tally]:
    replies = calm_replies(run.turns)
    if run.offline or len(replies) < MIN_REPLIES_FOR_HABITS:
        return []
    found = []
    for name, (shows, band) in HABITS.items():
        found.append(tally := Tally(name, band))
        for seen in replies:
            tally.count(seen, shows(seen.reply))
    return found


def has_failed(run: Run) -> bool:
    statuses = [*map(status_of, run.cases), *(habit.status for habit in habits(run))]
    return CaseStatus.FAILED in statuses or any(seen.unanswered for seen in run.turns)
