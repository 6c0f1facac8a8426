"""Finds rules that say the same thing twice."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise

from owl_core.text import fold, sentences

MIN_WORDS = 5
MIN_WORDS_TO_RESEMBLE = 8
MAX_WORDS = 200
SHARED_PAIRS = 0.7
SAME_ORDER = 0.75
WORTH_ALIGNING = 0.35

_MARKER = re.compile(r"^\s*(?:[-*+·•>]|\(?\d{1,3}[.、)]|[一二三四五六七八九十]{1,3}、)\s*")
_WORD = re.compile(r"[a-z0-9]+|[^\W_]")


@dataclass(frozen=True)
class PromptRule:
    """A sentence. A word is a Chinese character, or a run of Latin letters or digits."""

    line: int
    words: tuple[str, ...]
    pairs: frozenset[tuple[str, str]]


def rules_of(text: str) -> list[PromptRule]:
    rules = []
    for number, line in enumerate(fold(text).split("\n"), 1):
        if line.lstrip().startswith("#"):
            continue
        for sentence in sentences(_MARKER.sub("", line).replace(";", "。")):
            if len(words := tuple(_WORD.findall(sentence)[:MAX_WORDS])) >= MIN_WORDS:
                rules.append(PromptRule(number, words, frozenset(pairwise(words))))
    return rules


def repeats(rules: Sequence[PromptRule]) -> Iterator[tuple[PromptRule, PromptRule]]:
    """Each repeated rule, with the first that it repeats."""
    originals: list[PromptRule] = []
    for rule in rules:
        if first := twin(rule, originals):
            yield rule, first
        else:
            originals.append(rule)


def twin(rule: PromptRule, others: Sequence[PromptRule]) -> PromptRule | None:
    return next((other for other in others if _alike(rule, other)), None)


def _alike(one: PromptRule, other: PromptRule) -> bool:
    """Mostly the same pairs of words in any order, or mostly the same words in the same order."""
    if one.pairs.isdisjoint(other.pairs):  # Nearly always so. It spares a long prompt seconds of work.
        return False
    shorter, longer = sorted((one, other), key=lambda rule: len(rule.words))
    if len(shorter.words) < MIN_WORDS_TO_RESEMBLE:
        return shorter.pairs <= longer.pairs and len(longer.words) <= len(shorter.words) + 2
    shared = 2 * len(one.pairs & other.pairs) / (len(one.pairs) + len(other.pairs))
    if shared >= SHARED_PAIRS or shorter.pairs <= longer.pairs:
        return True
    return shared >= WORTH_ALIGNING and SequenceMatcher(None, one.words, other.words).ratio() >= SAME_ORDER
