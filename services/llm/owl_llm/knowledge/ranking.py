"""Turns scores into short rankings, and several rankings into one."""

import heapq
from collections.abc import Mapping, Sequence

CANDIDATES = 12
FUSION_K = 60
MIN_SHARE_OF_NEAREST = 0.85


def best(scores: Mapping[int, float]) -> list[int]:
    return heapq.nlargest(CANDIDATES, scores, key=scores.__getitem__)


def best_first(scores: Mapping[int, float]) -> dict[int, float]:
    return {number: scores[number] for number in best(scores)}


def fuse(*rankings: Sequence[int]) -> dict[int, float]:
    """Reciprocal rank fusion, best first. First place in every ranking scores 1."""
    scores: dict[int, float] = {}
    for ranking in rankings:
        for rank, number in enumerate(ranking):
            scores[number] = scores.get(number, 0) + FUSION_K / (FUSION_K + rank) / len(rankings)
    return best_first(scores)


def standing_out(cosines: Mapping[int, float], floor: float, lead: float) -> list[int]:
    """Any question about school resembles every school note a little, so a match must lead the rest."""
    nearest = best(cosines)
    # The same as a lead over the mean of the others, and defined when there are none.
    typical = (sum(cosines.values()) + lead * (len(cosines) - 1)) / len(cosines)
    floor = max(floor, typical, MIN_SHARE_OF_NEAREST * cosines[nearest[0]])
    return [number for number in nearest if cosines[number] >= floor]
