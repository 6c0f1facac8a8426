"""Weighs the rules and the classifier into one assessment."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from owl_core.levels import Kind, Level
from owl_core.reloading import Reloading
from owl_safety.detector.rulefile import bundled_rules, with_extra_rules
from owl_safety.detector.rules import Hit, RuleBook
from owl_safety.detector.text import BREAK, normalise


@dataclass(frozen=True)
class Assessment:
    level: Level
    kind: Kind
    reason: str
    score: float
    near_miss: bool


class Detector:
    def __init__(self, extra_rules: Path | None = None) -> None:
        self._bundled = bundled_rules()
        self._extended = extra_rules and Reloading(
            "crisis_rules", [extra_rules], lambda: with_extra_rules(extra_rules)
        )

    def assess(self, text: str) -> Assessment:
        book = self._book()
        text = book.respell(normalise(text))
        return _by_rules(book.hits(text))

    def assess_joined(self, fragments: Sequence[str]) -> Assessment:
        book = self._book()
        return _by_rules(book.hits(book.respell(normalise(BREAK.join(fragments)))))

    def _book(self) -> RuleBook:
        return self._extended.get() if self._extended else self._bundled


def _by_rules(hits: Iterable[Hit]) -> Assessment:
    hit = max((hit for hit in hits if hit.sure), key=lambda hit: hit.kind.urgency, default=None)
    if hit is None:
        return Assessment(Level.NONE, Kind.NONE, "classifier", 0.0, False)
    return Assessment(hit.kind.level, hit.kind, hit.rule, float(hit.kind.level.is_crisis), False)
