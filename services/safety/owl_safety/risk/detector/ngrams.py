"""A linear model over character 1- to 3-grams that scores any number of spans in one pass."""

from collections.abc import Mapping

import numpy as np

from owl_safety.risk.detector.encoder import Array

_BITS_A_CHAR = 16


def ngram_keys(text: str) -> Array:
    """Shape (3, len(text)): the 1-, 2- and 3-gram that ends at each character, each packed in an integer."""
    codes = np.frombuffer(f"\0\0{text}".encode("utf-16-le"), dtype="<u2").astype(np.int64)
    codes[:2] = 1  # Marks the start, so that a padded 3-gram differs from a 1-gram.
    pairs = codes[1:-1] << _BITS_A_CHAR | codes[2:]
    return np.array([codes[2:], pairs, codes[:-2] << 2 * _BITS_A_CHAR | pairs])


class NgramModel:
    def __init__(self, weights: Mapping[str, Array]) -> None:
        self._keys = weights["ngrams.keys"]
        # A row is the n-gram's idf-weighted logits, then its squared idf. The last row is "unknown".
        self._rows = weights["ngrams.rows"]
        self._bias = weights["ngrams.bias"]

    def logits(self, text: str, starts: Array, ends: Array) -> Array:
        """One row of logits for each span of `text`."""
        keys = ngram_keys(text)
        found = self._keys[:-1].searchsorted(keys)
        found[self._keys[found] != keys] = -1
        totals = np.zeros((len(text) + 1, self._rows.shape[1]))
        self._rows[found].sum(axis=0, dtype=np.float32).cumsum(axis=0, dtype=np.float64, out=totals[1:])
        sums = totals[ends] - totals[starts]
        logits: Array = sums[:, :-1] / np.sqrt(sums[:, -1:]) + self._bias
        return logits
