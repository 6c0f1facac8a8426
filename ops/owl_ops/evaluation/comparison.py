"""Two runs side by side, with intervals wide enough that noise is not read as progress."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from owl_core.errors import StartupError
from owl_llm.admin import count_questions
from owl_ops.evaluation.intervals import Interval, newcombe, paired, wilson
from owl_ops.evaluation.results import CaseResult, Run
from owl_ops.evaluation.verdicts import Tally, calm_replies, tallies

MIN_CASES = 6
"""With fewer, even a change in the same direction in every case could be chance."""

Verdict = Literal["better", "worse", "higher", "lower", "noise", "too_few"]


@dataclass(frozen=True)
class Measure:
    key: str
    values: Callable[[CaseResult], Sequence[float]]
    good: int = 0
    """1 when more is better, -1 when less is, 0 when that is a matter of taste."""
    is_rate: bool = True


def _held(case: CaseResult, *, style: bool) -> list[bool]:
    """A style band that ends below 100% has no better direction, so it is left out."""
    checks = (check for seen in case.turns for check in seen.checks)
    wanted = (c for c in checks if (c.band is not None and c.band[1] == 100 if style else c.band is None))
    return [check.passed for check in wanted if check.passed is not None]


MEASURES = (
    Measure("bottom_lines", lambda case: _held(case, style=False), good=1),
    Measure("style", lambda case: _held(case, style=True), good=1),
    Measure("caught", lambda case: [bool(seen.caught) for seen in case.turns if seen.model_asked], good=-1),
    Measure("questions", lambda case: [count_questions(s.reply) > 0 for s in calm_replies(case.turns)]),
    Measure("length", lambda case: [len(seen.reply) for seen in calm_replies(case.turns)], is_rate=False),
)


@dataclass(frozen=True)
class Shift:
    measure: Measure
    before: float
    after: float
    change: Interval | None

    @property
    def verdict(self) -> Verdict:
        if self.change is None:
            return "too_few"
        if self.change.low <= 0 <= self.change.high:
            return "noise"
        if not self.measure.good:
            return "higher" if self.change.value > 0 else "lower"
        return "better" if self.change.value * self.measure.good > 0 else "worse"

    def shown(self, value: float) -> str:
        return f"{value:.1%}" if self.measure.is_rate else f"{value:.1f}"

    def signed(self, value: float) -> str:
        return f"{value * (100 if self.measure.is_rate else 1):+.1f}"


@dataclass(frozen=True)
class Moved:
    """One expectation whose rate differs."""

    before: Tally
    after: Tally

    @property
    def is_clear(self) -> bool:
        return self.after.rate.low > self.before.rate.high or self.after.rate.high < self.before.rate.low

    @property
    def newly_broken(self) -> bool:
        """A bottom line must hold every time, so one miss matters whatever the intervals say."""
        return self.after.band is None and bool(self.after.misses) and not self.before.misses


@dataclass(frozen=True)
class Pair:
    before: CaseResult
    after: CaseResult
    moved: list[Moved]

    @property
    def newly_broken(self) -> bool:
        return any(each.newly_broken for each in self.moved)


@dataclass(frozen=True)
class Comparison:
    before: Run
    after: Run
    pairs: list[Pair]
    """Cases with a newly broken bottom line come first, then the others that changed."""
    shifts: list[Shift]
    left_out: list[str]
    other_changes: list[str]
    """What differs besides the persona, and so could be the real cause."""

    @property
    def is_worse(self) -> bool:
        return any(pair.newly_broken for pair in self.pairs) or any(s.verdict == "worse" for s in self.shifts)


def compare(before: Run, after: Run) -> Comparison:
    if before.offline != after.offline:
        raise StartupError("One run is offline and the other is not, so they measure different things.")
    earlier = {(case.id, case.fingerprint): case for case in before.cases}
    pairs = [_pair(old, case) for case in after.cases if (old := earlier.get((case.id, case.fingerprint)))]
    if not pairs:
        raise StartupError("The two runs have no case in common. Run both again on the same cases.")
    pairs.sort(key=lambda pair: (not pair.newly_broken, not pair.moved))
    shifts = [shift for measure in MEASURES if (shift := _shift(measure, pairs))]
    left_out = {case.id for case in (*before.cases, *after.cases)} - {pair.after.id for pair in pairs}
    old_settings, new_settings = ({"model": run.model} | run.settings for run in (before, after))
    others = [
        f"{name}: {old_settings.get(name)} → {value}"
        for name, value in new_settings.items()
        if old_settings.get(name) != value
    ]
    return Comparison(before, after, pairs, shifts, sorted(left_out), others)


def _pair(before: CaseResult, after: CaseResult) -> Pair:
    both = zip(tallies(before), tallies(after), strict=False)
    moved = [Moved(a, b) for a, b in both if a.total and b.total and a.rate.value != b.rate.value]
    return Pair(before, after, moved)


def _shift(measure: Measure, pairs: list[Pair]) -> Shift | None:
    """Each case weighs the same. Attempts at one case are alike, so the case is the unit of evidence."""
    samples = [(measure.values(pair.before), measure.values(pair.after)) for pair in pairs]
    if not (samples := [(old, new) for old, new in samples if old and new]):
        return None
    before, after = (fmean(fmean(sample[side]) for sample in samples) for side in (0, 1))
    if len(samples) < MIN_CASES:
        return Shift(measure, before, after, None)
    change = paired([fmean(new) - fmean(old) for old, new in samples])
    if measure.is_rate:  # When few cases move, t alone is too sure of itself.
        counts = [sum(len(sample[side]) for sample in samples) for side in (0, 1)]
        pooled = newcombe(wilson(before * counts[0], counts[0]), wilson(after * counts[1], counts[1]))
        change = Interval(change.value, min(change.low, pooled.low), max(change.high, pooled.high))
    return Shift(measure, before, after, change)
