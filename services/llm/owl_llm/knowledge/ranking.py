"""Turns scores into short rankings, and several rankings into one."""

import heapq
from collections.abc import Mapping, Sequence

CANDIDATES = 12
FUSION_K = 60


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
