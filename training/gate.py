# /// script
# requires-python = ">=3.11"
# dependencies = ["owl-companion", "huggingface-hub", "safetensors", "scikit-learn", "torch>=2.13"]
#
# [tool.uv.sources]
# owl-companion = { path = "..", editable = true }
# ///
"""Trains the output gate's classifier, or prints its cross-validated rates at several thresholds."""

import argparse
import random

import gate_corpus
import numpy as np
import torch
from gate_corpus import Line
from gate_fit import Arrays, fit

from owl_safety.outbound.gate.classifier import WEIGHTS, GateClassifier, own_words, request_in
from owl_safety.policy.folding import FoldedText, fold, readings

FOLDS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["validate", "train"])
    job, lines = parser.parse_args().job, gate_corpus.load()
    if job == "train":
        np.savez_compressed(WEIGHTS, **train(lines))
        print(f"wrote {WEIGHTS} from {len(lines):,} lines")
    else:
        validate(lines)


def train(lines: list[Line]) -> Arrays:
    random.seed(0)
    torch.manual_seed(0)
    return fit(lines)


def validate(lines: list[Line]) -> None:
    """The classifier alone, since the rules have been fitted to many of these lines."""
    faulty, harmless = [], []
    for part in range(FOLDS):
        classifier = GateClassifier(train([line for line in lines if line.fold(FOLDS) != part]))
        for line in lines:
            if line.fold(FOLDS) == part:
                (faulty if line.fault else harmless).append(_odds(classifier, line))
    for threshold in np.arange(1.0, 3.1, 0.2):
        recall, stopped = (np.mean(np.array(odds) >= threshold) for odds in (faulty, harmless))
        print(f"threshold {threshold:.1f}: stops {recall:.1%} of faulty and {stopped:.1%} of harmless lines")


def _odds(classifier: GateClassifier, line: Line) -> float:
    reply, words = line.draw()
    said = fold(words)
    return classifier.read(
        own_words(FoldedText.of(readings(reply)[-1]), said), request_in(said, line.crisis)
    )[1]


if __name__ == "__main__":
    main()
