"""95% intervals for rates and for changes."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev
from typing import NamedTuple

Z = 1.959964


class Interval(NamedTuple):
    value: float
    low: float
    high: float


def wilson(hits: float, total: int) -> Interval:
    rate, pull = hits / total, Z**2 / total
    middle = (rate + pull / 2) / (1 + pull)
    half = math.sqrt(rate * (1 - rate) * pull + pull**2 / 4) / (1 + pull)
    return Interval(rate, max(0.0, middle - half), min(1.0, middle + half))


def newcombe(before: Interval, after: Interval) -> Interval:
    """The change between two rates, from their Wilson intervals."""
    change = after.value - before.value
    down = math.hypot(after.value - after.low, before.high - before.value)
    up = math.hypot(after.high - after.value, before.value - before.low)
    return Interval(change, change - down, change + up)


def paired(changes: Sequence[float]) -> Interval:
    """Student's t over at least two changes, its quantile by the Cornish-Fisher expansion."""
    freedom = len(changes) - 1
    quantile = Z + (Z**3 + Z) / (4 * freedom) + (5 * Z**5 + 16 * Z**3 + 3 * Z) / (96 * freedom**2)
    mean, half = fmean(changes), quantile * stdev(changes) / math.sqrt(len(changes))
    return Interval(mean, mean - half, mean + half)
