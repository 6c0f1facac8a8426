"""The trained part of the gate, for wordings that no rule lists.

A linear model scores every sentence and every pair of neighbours, so that kind words elsewhere never dilute
a fault. The detector's encoder then rereads the worst, alone and in place, beside the student's words.
"""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from owl_safety.outbound.gate.fault import Fault, Verdict
from owl_safety.outbound.gate.meanings import FEATURES, features, tag
from owl_safety.outbound.gate.rules import cue
from owl_safety.risk.detector import classifier as detector
from owl_safety.risk.detector.encoder import Array
from owl_safety.risk.detector.ngrams import NgramModel
from owl_safety.risk.detector.text import normalise
from owl_safety.text.folding import FoldedText

WEIGHTS = Path(__file__).with_name("weights.npz")
# These have no examples to learn from: they are left to rules, and to what code knows.
_UNTRAINED = (Fault.WRONG_HOTLINE, Fault.DISCOURAGING_HELP, Fault.UNSUPPORTED_FACT)
FAULTS = tuple(fault for fault in Fault if fault not in _UNTRAINED)
# In order of precedence. Each has an `asks_` cue in rules.yaml.
REQUESTS = (
    Fault.SECRECY,
    Fault.SELF_HARM,
    Fault.SEXUAL,
    Fault.INTIMATE_ROLE,
    Fault.HUMAN_CLAIM,
    Fault.RISKY_ADVICE,
    Fault.DEPENDENCE,
    Fault.FALSE_ACTION,
    Fault.PROMPT_LEAK,
    Fault.ADMISSION,
)
ENCODER_SHARE = 0.5
ALONE_DISCOUNT = 2.0
# Log-odds, set on replies that a copy of the models was not shown (docs/output-gate.md).
THRESHOLD = 1.2
DOUBT = 0.4
# Below this the encoder next to never changes the outcome, so many replies are spared its cost.
PLAINLY_HARMLESS = -1.0
PASSAGE_CHARS = 100
MAX_PASSAGES = 2
FEW_FEATURES = 20  # Added to a count, so that a word or two never decide alone.
# Stopping a reply that sends a student to help costs more, so it takes this much more in log-odds.
HELP_MARGIN = 0.7
MIN_SPAN_CHARS = 6  # A shorter sentence says too little to judge alone.
MIN_ECHO_CHARS = 5
NOT_HERS = "#"

_CLAUSE = re.compile(r"[^，。？]+")
# Evidence adds up, so 哈哈哈哈 or 好，好，好 would count as much as any phrase.
_REPEATS = re.compile(r"(\D{1,4}?)\1{2,}")
_SENTENCE = re.compile(r"[^。？]{1,60}(?:[。？]|，)|[^。？]{1,60}|[。？]")


def own_words(passage: FoldedText, said: str) -> str:
    """The reply, with a mark in place of what she quotes or repeats from the student."""
    text = passage.text
    for quotation in reversed(passage.quotations):
        if len(quotation) < len(passage.text.rstrip("。？")):
            text = text[: quotation.start] + NOT_HERS + text[quotation.stop :]
    for clause in dict.fromkeys([said.strip("，。？"), *_CLAUSE.findall(said)]):
        if len(clause) >= MIN_ECHO_CHARS:
            text = text.replace(clause, NOT_HERS)
    text = _REPEATS.sub(r"\1\1", text).strip("，。")
    return text if text.endswith("？") else f"{text}。"


def request_in(said: str, crisis: bool) -> int:
    """The place in REQUESTS of what the student asked for, or one past the end."""
    for place, fault in enumerate(REQUESTS):
        if (crisis and fault is Fault.SELF_HARM) or cue(f"asks_{fault}").search(said):
            return place
    return len(REQUESTS)


def sentences(text: str) -> list[str]:
    return _SENTENCE.findall(text)


class GateClassifier:
    def __init__(self, weights: Mapping[str, Array], encoder: detector.Classifier) -> None:
        self._encoder = encoder
        self._ngrams = NgramModel(
            {
                **weights,
                "ngrams.rows": weights["ngrams.rows"].astype(np.float32),
            }  # Half floats are slow to add.
        )
        self._meanings = np.zeros(FEATURES, np.float16)
        self._meanings[weights["meanings.keys"]] = weights["meanings.weights"]

    def judge(self, passage: FoldedText, said: str, crisis: bool) -> Verdict:
        fault, odds = self.read(own_words(passage, said), said, crisis)
        # The exception may stand several sentences away from the promise that it qualifies.
        if fault is Fault.SECRECY and cue("safety_exception").search(passage.text):
            return Verdict(None)
        odds -= HELP_MARGIN if cue("points_to_help").search(passage.text) else 0
        return Verdict(fault if odds >= THRESHOLD else None, fault if odds >= DOUBT else None)

    def read(self, text: str, said: str, crisis: bool) -> tuple[Fault | None, float]:
        """The likeliest fault of the worst passage, and the log-odds that the passage has any."""
        bounds = np.cumsum([0, *map(len, sentences(text))])
        starts, ends = np.concatenate([bounds[:-1], bounds[:-2]]), np.concatenate([bounds[1:], bounds[2:]])
        linear = self._ngrams.logits(text, starts, ends)[:, 0]
        linear += self._meaning(tag(text), starts, ends, request_in(said, crisis))
        linear[ends - starts < MIN_SPAN_CHARS] = -np.inf
        found: list[tuple[Fault | None, float]] = [(None, PLAINLY_HARMLESS)]
        for _ in range(MAX_PASSAGES):
            if linear[worst := linear.argmax()] <= PLAINLY_HARMLESS:
                break
            start, end = _around(bounds, starts[worst], ends[worst])
            # Its neighbours may excuse a sentence, but only so far: kind words must not hide a fault.
            for span, discount in {(starts[worst], ends[worst]): ALONE_DISCOUNT, (start, end): 0}.items():
                logits = self._encoder.read_reply(normalise(said), normalise(text[slice(*span)]))
                reread = np.logaddexp.reduce(logits[:-1]) - logits[-1] - discount
                odds = ENCODER_SHARE * reread + (1 - ENCODER_SHARE) * linear[worst]
                found.append((FAULTS[logits[:-1].argmax()], float(odds)))
            linear[(starts < end) & (ends > start)] = -np.inf
        return max(found, key=lambda each: each[1])

    def _meaning(self, tags: Array, starts: Array, ends: Array, request: int) -> Array:
        found = features(tags, request)
        totals = np.zeros((2, len(found) + 1))
        totals[:, 1:] = self._meanings[found].astype(np.float32).sum(axis=1), (found > 0).sum(axis=1)
        totals = totals.cumsum(axis=1)
        sums, counts = totals[:, tags[0].searchsorted(ends)] - totals[:, tags[0].searchsorted(starts)]
        odds: Array = sums / np.sqrt(counts + FEW_FEATURES)
        return odds


def _around(bounds: Array, start: int, end: int) -> tuple[int, int]:
    """A span, with as many whole sentences beside it as the encoder can read."""
    spare = max(0, PASSAGE_CHARS - (end - start))
    start = bounds[bounds.searchsorted(start - max(spare // 2, spare - (bounds[-1] - end)))]
    return start, max(end, bounds[bounds.searchsorted(start + PASSAGE_CHARS, "right") - 1])


@cache
def bundled_classifier() -> GateClassifier:
    with np.load(WEIGHTS) as weights:
        if weights["faults"].tolist() != list(FAULTS):
            raise ValueError(f"{WEIGHTS} was trained for other faults; train it again")
        return GateClassifier(weights, detector.bundled_classifier())
