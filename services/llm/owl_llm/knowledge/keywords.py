"""BM25 over character bigrams, which need no dictionary."""

import math
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence

from owl_llm.knowledge.passage import Chunk
from owl_llm.knowledge.words import WEAK, fold

K1, B = 1.2, 0.75
# The rarest terms are scored first, and common ones say little, so a long message can stop here.
MAX_POSTINGS = 20_000

RUN = re.compile(r"[a-z0-9]+|[^\W_a-z0-9]+")


class Keywords:
    def __init__(self, chunks: Sequence[Chunk]) -> None:
        self._texts = [fold(chunk.searchable) for chunk in chunks]
        # A chunk's number, once for each time that it uses the term.
        self._postings: dict[str, array[int]] = defaultdict(lambda: array("H"))
        for number, (chunk, text) in enumerate(zip(chunks, self._texts, strict=True)):
            for run in RUN.findall(text):
                for term in _terms(run):
                    self._postings[term].append(number)
                if chunk.title and len(run) > 1 and not run.isascii():
                    for character in run:  # A book's whole topic may be one character: 猫.
                        self._postings[character].append(number)
        mean = sum(map(len, self._texts)) / len(chunks) if chunks else 1
        self._damping = [K1 * (1 - B + B * len(text) / mean) for text in self._texts]

    def scores(self, runs: Iterable[str], among: Container[int]) -> dict[int, float]:
        terms = dict.fromkeys(term for run in runs for term in _query_terms(run))
        scores: dict[int, float] = defaultdict(float)
        budget = MAX_POSTINGS
        for postings in sorted(filter(None, map(self._postings.get, terms)), key=len):
            counts = Counter(postings)
            rarity = math.log(1 + (len(self._texts) - len(counts) + 0.5) / (len(counts) + 0.5))
            for number, count in counts.items():
                if number in among:
                    scores[number] += rarity * count * (K1 + 1) / (count + self._damping[number])
            if (budget := budget - len(postings)) < 0:
                break
        return scores

    def overlap(self, runs: Iterable[str], number: int) -> tuple[int, int]:
        """How many of the topic's characters the chunk has in the same words, and out of how many."""
        text = self._texts[number]
        found = total = 0
        for run in runs:
            if run.isascii():  # A Latin word or a number weighs as much as a two-character word.
                found, total = found + 2 * (number in self._postings.get(run, ())), total + 2
                continue
            hit = {
                at + step
                for at, term in enumerate(_terms(run))
                if _says_much(term) and term in text
                for step in (0, 1)
            }
            counted = [at in hit for at, character in enumerate(run) if at in hit or character not in WEAK]
            found, total = found + sum(counted), total + len(counted)
        return found, total


def _terms(run: str) -> Iterator[str]:
    if run.isascii() or len(run) == 1:
        yield run
    else:
        yield from map(str.__add__, run, run[1:])


def _says_much(term: str) -> bool:
    return not WEAK.issuperset(term)


def _query_terms(run: str) -> Iterator[str]:
    return filter(_says_much, _terms(run))
