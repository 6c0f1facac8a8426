"""The trained part of the gate, for wordings that no rule lists.

A small convolutional network and a linear model each score every sentence, and every pair of
neighbouring sentences, so that kind words elsewhere in a reply never dilute a fault.
"""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from owl_safety.outbound.gate.fault import Fault
from owl_safety.outbound.gate.meanings import FEATURES, features, tag
from owl_safety.outbound.gate.rules import cue
from owl_safety.policy.folding import FoldedText
from owl_safety.risk.detector.encoder import Array
from owl_safety.risk.detector.ngrams import NgramModel, ngram_keys

WEIGHTS = Path(__file__).with_name("weights.npz")
# A number is right or wrong whatever the wording, so hotlines are left to their own check.
FAULTS = tuple(fault for fault in Fault if fault is not Fault.WRONG_HOTLINE)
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
# Each layer reads a character and its two neighbours at this distance.
DILATIONS = (1, 2)
LINEAR_SHARE = 0.65
# Log-odds, set where cross-validation stops 1% of the harmless training lines, which sit near the line.
THRESHOLD = 1.8
# Below this the network next to never changes the outcome, so most replies are spared its cost.
PLAINLY_HARMLESS = 0.8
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


def token_rows(keys: Array, text: str) -> Array:
    """Shape (2, len(text)): the character, and the word that ends there. -1 is "unknown"."""
    wanted = ngram_keys(text)[:2]
    rows = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    rows[keys[rows] != wanted] = -1
    return rows


class GateClassifier:
    def __init__(self, weights: Mapping[str, Array]) -> None:
        self._ngrams = NgramModel(
            {
                **weights,
                "ngrams.rows": weights["ngrams.rows"].astype(np.float32),
            }  # Half floats are slow to add.
        )
        self._meanings = np.zeros(FEATURES, np.float16)
        self._meanings[weights["meanings.keys"]] = weights["meanings.weights"]
        self._weights = {name: weights[name] for name in weights if name.startswith("network.")}

    def judge(self, passage: FoldedText, said: str, crisis: bool) -> Fault | None:
        fault, odds = self.read(own_words(passage, said), request_in(said, crisis))
        if odds < THRESHOLD or (
            odds < THRESHOLD + HELP_MARGIN and cue("points_to_help").search(passage.text)
        ):
            return None
        # The exception may stand several sentences away from the promise that it qualifies.
        return None if fault is Fault.SECRECY and cue("safety_exception").search(passage.text) else fault

    def read(self, text: str, request: int) -> tuple[Fault | None, float]:
        """The likeliest fault of the worst span, and the log-odds that the span has any."""
        bounds = np.cumsum([0, *map(len, sentences(text))])
        starts, ends = np.concatenate([bounds[:-1], bounds[:-2]]), np.concatenate([bounds[1:], bounds[2:]])
        tags = tag(text)
        linear = self._ngrams.logits(text, starts, ends)[:, 0] + self._meaning(tags, starts, ends, request)
        linear[ends - starts < MIN_SPAN_CHARS] = -np.inf
        if (most := float(linear.max())) < PLAINLY_HARMLESS:
            return None, most
        logits = self._network(text, tags, bounds[:-1], request)
        odds = LINEAR_SHARE * linear + (1 - LINEAR_SHARE) * np.logaddexp.reduce(logits, axis=1)
        worst = odds.argmax()
        return FAULTS[logits[worst].argmax()], float(odds[worst])

    def _meaning(self, tags: Array, starts: Array, ends: Array, request: int) -> Array:
        found = features(tags, request)
        totals = np.zeros((2, len(found) + 1))
        totals[:, 1:] = self._meanings[found].astype(np.float32).sum(axis=1), (found > 0).sum(axis=1)
        totals = totals.cumsum(axis=1)
        sums, counts = totals[:, tags[0].searchsorted(ends)] - totals[:, tags[0].searchsorted(starts)]
        odds: Array = sums / np.sqrt(counts + FEW_FEATURES)
        return odds

    def _network(self, text: str, tags: Array, starts: Array, request: int) -> Array:
        """Each fault's log-odds against "harmless", for the sentences and then the pairs."""
        weights = self._weights
        vectors = weights["network.tokens.vectors"][token_rows(weights["network.tokens.keys"], text)]
        x = vectors.sum(axis=0, dtype=np.float32)
        x[tags[0]] += weights["network.groups"][tags[1]]
        for layer, step in enumerate(DILATIONS):
            before, here, after = x @ weights[f"network.layer{layer}.weight"]
            here[step:] += before[:-step]
            here[:-step] += after[step:]
            y = np.maximum(here + weights[f"network.layer{layer}.bias"], 0)
            x = x + y if layer else y
        pooled = np.maximum.reduceat(x, starts)
        pooled = np.concatenate([pooled, np.maximum(pooled[:-1], pooled[1:])])
        hidden = np.maximum(
            pooled @ weights["network.hidden.weight"] + weights["network.requests"][request], 0
        )
        logits: Array = hidden @ weights["network.head.weight"] + weights["network.head.bias"]
        return logits


@cache
def bundled_classifier() -> GateClassifier:
    with np.load(WEIGHTS) as weights:
        if weights["faults"].tolist() != list(FAULTS):
            raise ValueError(f"{WEIGHTS} was trained for other faults; train it again")
        return GateClassifier(weights)
