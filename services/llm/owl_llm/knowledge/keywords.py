"""BM25 over character bigrams, which need no dictionary."""

import math
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence

from owl_core.text import fold
from owl_llm.knowledge.passage import Chunk
from owl_llm.knowledge.words import HAS_RELATED, RELATED, WEAK

K1, B = 1.2, 0.75
RELATED_WEIGHT = 0.6
# The rarest terms are scored first, and common ones say little, so a long message can stop here.
MAX_POSTINGS = 10_000
NUMBER_BITS = 13
CHARS_A_BUCKET = 100
MIN_BUCKETS = 4096

RUN = re.compile(r"[a-z0-9]+|[^\W_a-z0-9]+")


class _Postings:
    """Which chunks use each term, packed into arrays, since an object for each term would fill memory."""

    def __init__(self, size: int) -> None:
        self._buckets = [array("I") for _ in range(size)]

    def add(self, term: str, number: int) -> None:
        bucket, mark = self._place(term)
        bucket.append(mark << NUMBER_BITS | number)

    def __getitem__(self, term: str) -> list[int]:
        bucket, mark = self._place(term)
        return [each - (mark << NUMBER_BITS) for each in bucket if each >> NUMBER_BITS == mark]

    def most(self, term: str) -> int:
        return len(self._place(term)[0])

    def _place(self, term: str) -> "tuple[array[int], int]":
        mark, place = divmod(hash(term), len(self._buckets))
        return self._buckets[place], mark % 2 ** (32 - NUMBER_BITS)


class Keywords:
    def __init__(self, chunks: Sequence[Chunk]) -> None:
        self._texts = [fold(chunk.searchable) for chunk in chunks]
        self._postings = _Postings(max(MIN_BUCKETS, sum(map(len, self._texts)) // CHARS_A_BUCKET))
        for number, (chunk, text) in enumerate(zip(chunks, self._texts, strict=True)):
            for run in RUN.findall(text):
                for term in _terms(run):
                    self._postings.add(term, number)
                if chunk.title and len(run) > 1 and not run.isascii():
                    for character in run:  # A book's whole topic may be one character: 猫.
                        self._postings.add(character, number)
        mean = sum(map(len, self._texts)) / len(chunks) if chunks else 1
        self._damping = [K1 * (1 - B + B * len(text) / mean) for text in self._texts]

    def scores(self, runs: Sequence[str], among: Container[int]) -> dict[int, float]:
        related = [other for run in runs for word in HAS_RELATED.findall(run) for other in RELATED[word]]
        weights = dict.fromkeys(_query_terms(related), RELATED_WEIGHT) | dict.fromkeys(
            _query_terms(runs), 1.0
        )
        scores: dict[int, float] = defaultdict(float)
        budget = MAX_POSTINGS
        for term in sorted(weights, key=self._postings.most):
            counts = Counter(self._postings[term])
            rarity = math.log(1 + (len(self._texts) - len(counts) + 0.5) / (len(counts) + 0.5))
            weight = weights[term] * rarity * (K1 + 1)
            for number, count in counts.items():
                if number in among:
                    scores[number] += weight * count / (count + self._damping[number])
            if (budget := budget - counts.total()) < 0:
                break
        return scores

    def coverage(self, runs: Iterable[str], number: int) -> float:
        """The share of the topic's characters that the chunk has, in the same words or related ones."""
        marks = [mark for run in runs for mark in self._marks(run, number)]
        # One shared character among several is chance.
        return sum(marks) / len(marks) if sum(marks) >= 2 or marks == [True] else 0

    def shared_characters(self, runs: Iterable[str], number: int) -> float:
        """Looser than `coverage`: 请两天假 shares characters with 请假, but no bigram."""
        characters = {character for run in runs for character in run} - WEAK
        return sum(character in self._texts[number] for character in characters) / len(characters)

    def _marks(self, run: str, number: int) -> list[bool]:
        if run.isascii():  # A Latin word or a number weighs as much as a two-character word.
            return [number in self._postings[run]] * 2
        text = self._texts[number]
        hit = {at + step for at, term in enumerate(_terms(run)) if term in text for step in (0, 1)}
        for word in HAS_RELATED.finditer(run):
            if any(other in text for other in RELATED[word[0]]):
                hit.update(range(*word.span()))
        return [at in hit for at, character in enumerate(run) if character not in WEAK]


def _terms(run: str) -> Iterable[str]:
    return (run,) if run.isascii() or len(run) == 1 else map(str.__add__, run, run[1:])


def _query_terms(runs: Iterable[str]) -> Iterator[str]:
    return (term for run in runs for term in _terms(run) if not WEAK.issuperset(term))
