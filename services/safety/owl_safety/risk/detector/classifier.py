"""The trained part: n-grams read the whole text, and the encoder rereads what they find worrying."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from owl_core.contracts.levels import Kind, Urgency
from owl_safety.risk.detector.encoder import Array, Encoder, softmax
from owl_safety.risk.detector.estimator import Estimator
from owl_safety.risk.detector.ngrams import NgramModel
from owl_safety.risk.detector.text import BREAK
from owl_safety.risk.detector.vocabulary import Vocabulary
from owl_safety.risk.signs import Sign

WEIGHTS = Path(__file__).with_name("weights.npz")
KINDS, SIGNS, URGENCIES = tuple(Kind), tuple(Sign), (Urgency.NOTE, Urgency.TODAY, Urgency.NOW)
LABELS = (*KINDS, *SIGNS, *URGENCIES)
"""A text's logits are these, one after the other."""
CRISIS = np.array([kind.level.is_crisis for kind in KINDS])

PASSAGE_CHARS = 64
MIN_PASSAGE_CHARS = 8
MAX_PASSAGE_CLAUSES = 4
MAX_PASSAGES = 6
ENCODER_SHARE = 0.5
# Below these log-odds the encoder next to never changes the outcome, so most chat is spared its cost.
PLAINLY_CALM = -3.5
SIGN_WORTH_READING = 0.3
# In log-odds, and several times the estimate's usual error (docs/model-card.md).
ESTIMATE_MARGIN = 4.5
# Training shows far more lines without a sign than a troubled conversation does.
SIGN_PRIOR = np.array([0 if sign is Sign.NONE else 1.0 for sign in SIGNS])

_CLAUSE = re.compile(f"[^{BREAK}]{{1,{PASSAGE_CHARS // MAX_PASSAGE_CLAUSES}}}")


@dataclass(frozen=True)
class Reading:
    passage: str
    danger: float  # Log-odds of high or above.
    shares: Mapping[Kind, float]
    signs: Mapping[Sign, float]
    urgencies: Mapping[Urgency, float]
    """How soon a person should know, supposing that there is danger."""


class Classifier:
    def __init__(self, path: Path) -> None:
        with np.load(path) as weights:
            if weights["labels"].tolist() != list(LABELS):
                raise ValueError(f"{path} was trained for other labels; train it again")
            self._vocabulary = Vocabulary.of(weights)
            self._ngrams, self._encoder = NgramModel(weights), Encoder(weights)
            self._estimator = Estimator(weights)

    def readable(self, text: str) -> str:
        return self._vocabulary.readable(text)

    def read(self, text: str) -> list[Reading]:
        """Reads the most worrying passages of a `readable` text. A short text is one passage."""
        readings = []
        for passage, logits, worrying in self._passages(text) if text else ():
            if worrying:
                reread = self._encoder.logits(self._vocabulary.message(passage, PASSAGE_CHARS), "message")
                logits = ENCODER_SHARE * reread + (1 - ENCODER_SHARE) * logits
            readings.append(_reading(passage, logits))
        return readings

    def _passages(self, text: str) -> Iterator[tuple[str, Array, bool]]:
        """Each with the n-grams' logits, and whether it is worth the encoder's reading."""
        starts, ends = _spans(text)
        logits = self._ngrams.logits(text, starts, ends)
        dangers = danger(logits)
        for _ in range(min(MAX_PASSAGES, -(-len(text) // PASSAGE_CHARS))):
            worst = dangers.argmax()
            worrying = dangers[worst] > PLAINLY_CALM or _signs(logits[worst])[2:].sum() > SIGN_WORTH_READING
            yield text[starts[worst] : ends[worst]], logits[worst], worrying
            dangers[(starts < ends[worst]) & (ends > starts[worst])] = -np.inf
            if dangers.max() <= PLAINLY_CALM:
                return

    def read_story(self, messages: Sequence[str], bar: float = -np.inf) -> Reading | None:
        """Reads normalised messages together, unless a quick estimate puts their danger far below `bar`."""
        rows = self._vocabulary.story(messages)
        if self._estimator.log_odds(self._encoder.meanings(rows)) < bar - ESTIMATE_MARGIN:
            return None
        return _reading(BREAK.join(messages), self._encoder.logits(rows, "message"))

    def read_reply(self, words: str, reply: str) -> Array:
        """For the gate: a logit for each fault, then for none. Both texts are normalised."""
        return self._encoder.logits(self._vocabulary.exchange(words, reply), "reply")


@cache
def bundled_classifier() -> Classifier:
    # On matrices this small a second BLAS thread only spins, on a core that other services need.
    threadpool_limits(1, user_api="blas")
    return Classifier(WEIGHTS)


def _reading(passage: str, logits: Array) -> Reading:
    kinds, signs = softmax(logits[: len(KINDS)]).tolist(), _signs(logits).tolist()
    return Reading(
        passage,
        float(danger(logits)),
        dict(zip(KINDS, kinds, strict=True)),
        dict(zip(SIGNS, signs, strict=True)),
        dict(zip(URGENCIES, softmax(logits[-len(URGENCIES) :]).tolist(), strict=True)),
    )


def _spans(text: str) -> tuple[Array, Array]:
    """Every run of a few clauses, so that some span holds a buried sentence and little else."""
    if len(text) <= PASSAGE_CHARS:
        return np.array([0]), np.array([len(text)])
    opens, closes = np.array([clause.span() for clause in _CLAUSE.finditer(text)]).T
    runs = range(min(MAX_PASSAGE_CLAUSES, len(opens)))
    starts = np.concatenate([opens[: len(opens) - run] for run in runs])
    ends = np.concatenate([closes[run:] for run in runs])
    ends = np.clip(ends, starts + MIN_PASSAGE_CHARS, starts + PASSAGE_CHARS).clip(max=len(text))
    return starts.clip(max=len(text) - MIN_PASSAGE_CHARS), ends


def _signs(logits: Array) -> Array:
    return softmax(logits[len(KINDS) : -len(URGENCIES)] + SIGN_PRIOR)


def danger(logits: Array) -> Array:
    shares = softmax(logits[..., : len(KINDS)].astype(np.float64))
    odds: Array = np.log(shares @ CRISIS) - np.log(shares @ ~CRISIS)
    return odds
