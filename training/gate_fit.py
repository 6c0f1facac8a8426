"""Fits the output gate's linear model, as the arrays that its classifier loads."""

import numpy as np
from gate_corpus import Line, epoch
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from owl_safety.outbound.gate.classifier import FAULTS, FEW_FEATURES
from owl_safety.outbound.gate.meanings import features, tag
from owl_safety.risk.detector.ngrams import ngram_keys

LINEAR_EPOCHS = 4
LINEAR_FREEDOM = 1.5  # The inverse of the weight penalty.
MIN_COUNT = 9

Arrays = dict[str, np.ndarray]


def fit(lines: list[Line]) -> Arrays:
    """One logistic regression over n-grams (laid out for the detector's NgramModel) and word groups."""
    samples = [sample for _ in range(LINEAR_EPOCHS) for sample in epoch(lines)]
    keys, counts, rows, columns = _index([ngram_keys(text).ravel() for text, _, _ in samples])
    idf = np.log(len(samples) / np.append(counts, len(samples) / np.e**4))
    values = idf[columns] / np.sqrt(np.bincount(rows, idf[columns] ** 2))[rows]
    grams = sparse.csr_array((values, (rows, columns)))[:, : len(keys)]

    found = [features(tag(text), request) for text, request, _ in samples]
    numbers, _, rows, columns = _index([row[row > 0] for row in found])
    values = 1 / np.sqrt(np.bincount(rows) + FEW_FEATURES)[rows]
    meanings = sparse.csr_array((values, (rows, columns)), (len(samples), len(numbers) + 1))[:, :-1]

    model = LogisticRegression(C=LINEAR_FREEDOM, max_iter=300)
    model.fit(sparse.hstack([grams, meanings]), [bool(fault) for _, _, fault in samples])
    of_grams, of_meanings = np.split(model.coef_[0], [len(keys)])
    return {
        "faults": np.array([fault.value for fault in FAULTS]),
        "ngrams.keys": keys,
        "ngrams.rows": np.stack([np.append(of_grams, 0) * idf, idf**2], axis=1).astype(np.float16),
        "ngrams.bias": model.intercept_,
        "meanings.keys": numbers.astype(np.int32),
        "meanings.weights": of_meanings.astype(np.float16),
    }


def _index(found: list[np.ndarray]) -> tuple[np.ndarray, ...]:
    """The keys worth keeping, their counts, and each occurrence's row and column (the last if dropped)."""
    keys, counts = np.unique(np.concatenate([np.unique(row) for row in found]), return_counts=True)
    keys, counts = keys[counts >= MIN_COUNT], counts[counts >= MIN_COUNT]
    flat, rows = np.concatenate(found), np.repeat(np.arange(len(found)), [len(row) for row in found])
    return keys, counts, rows, np.where(np.isin(flat, keys), np.searchsorted(keys, flat), len(keys))
