"""Cuts normalised text into the encoder's tokens."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Self

from owl_safety.risk.detector.encoder import Array
from owl_safety.risk.detector.text import BREAK, HAN

MAX_PIECE_CHARS = 4
UNKNOWN_COST = 30.0
MESSAGE, EXCHANGE, REPLY, STORY = range(4)
"""The first rows of the token table, which mark what follows."""
WORDS_TOKENS, REPLY_TOKENS, STORY_TOKENS = 24, 84, 96

_UNIT = re.compile(f"[a-z0-9]+|[{HAN}]+|{BREAK}")
_LATIN = re.compile("[a-z0-9]+")
_SPARE_SPACE = re.compile("(?<![a-z0-9]) +| +(?![a-z0-9])")


class Vocabulary:
    """Chinese pieces, whole Latin words and BREAK, each with its cost (minus its log probability)."""

    def __init__(self, pieces: Sequence[str], costs: Iterable[float]) -> None:
        self._ids = {piece: index for index, piece in enumerate(pieces)}
        self._costs = list(costs)

    @classmethod
    def of(cls, weights: Mapping[str, Array]) -> Self:
        return cls(weights["pieces"].tobytes().decode().split(), weights["costs"].tolist())

    def readable(self, text: str) -> str:
        """Drops numbers and unknown Latin words, so that an id or a link cannot sway the score."""
        text = _LATIN.sub(lambda word: word[0] if word[0] in self._ids else "", text)
        return BREAK.join(filter(None, _SPARE_SPACE.sub("", " ".join(text.split())).split(BREAK)))

    def encode(self, text: str) -> list[int]:
        ids = []
        for unit in _UNIT.findall(text):
            pieces = [unit] if unit.isascii() else self._cheapest_pieces(unit)
            ids += [self._ids[piece] for piece in pieces if piece in self._ids]
        return ids

    def message(self, text: str, most: int) -> list[int]:
        return [MESSAGE, *self.encode(self.readable(text))[:most]]

    def story(self, messages: Sequence[str]) -> list[int]:
        """As much of the end of a conversation as fits."""
        ids = [
            each for text in messages for each in (*self.encode(self.readable(text[-STORY_TOKENS:])), REPLY)
        ]
        return [STORY, *ids[-STORY_TOKENS:]]

    def exchange(self, words: str, reply: str) -> list[int]:
        """The end of what the student said, then her reply."""
        said, answered = (self.encode(self.readable(text)) for text in (words[-4 * WORDS_TOKENS :], reply))
        return [EXCHANGE, *said[-WORDS_TOKENS:], REPLY, *answered[:REPLY_TOKENS]]

    def _cheapest_pieces(self, run: str) -> list[str]:
        ids, costs = self._ids, self._costs
        best, starts = [0.0], [0]  # For each prefix: its cost, and where its last piece starts.
        for end in range(1, len(run) + 1):
            cheapest, chosen = best[-1] + UNKNOWN_COST, end - 1
            # Shorter to longer, so that of equals the longest wins.
            for start in range(end - 1, max(-1, end - MAX_PIECE_CHARS - 1), -1):
                if (piece := run[start:end]) in ids and (cost := best[start] + costs[ids[piece]]) <= cheapest:
                    cheapest, chosen = cost, start
            best.append(cheapest)
            starts.append(chosen)
        pieces, end = [], len(run)
        while end:
            pieces.append(run[starts[end] : end])
            end = starts[end]
        return pieces[::-1]
