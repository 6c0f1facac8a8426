"""Fits a linear estimate of the encoder's reading of a conversation. Run alone, it refits the shipped one."""

import argparse
import random
from collections.abc import Mapping, Sequence
from pathlib import Path

import corpus
import numpy as np
from corpus import Example

from owl_safety.risk.detector.classifier import WEIGHTS
from owl_safety.risk.detector.encoder import Encoder
from owl_safety.risk.detector.vocabulary import Vocabulary

EPOCHS = 2
COMPOSED = 3000
SIGN_SHARES = (0, 0.4)
EVERYDAY_SHARE = 0.3
RIDGE = 10


def fit(arrays: Mapping[str, np.ndarray], public: Path, examples: Sequence[Example]) -> dict[str, np.ndarray]:
    encoder, vocabulary = Encoder(arrays), Vocabulary.of(arrays)
    stories = [vocabulary.story(turns) for turns in _conversations(public, examples)]
    gists = np.array([encoder.gist(rows) for rows in stories], np.float64)
    odds = np.array([np.diff(encoder.logits(rows, "story"))[0] for rows in stories])
    centred = gists - gists.mean(axis=0)
    weight = np.linalg.solve(centred.T @ centred + RIDGE * np.eye(gists.shape[1]), centred.T @ odds)
    bias = (odds - gists @ weight).mean()
    print(f"estimate: error {(gists @ weight + bias - odds).std():.2f} on {len(stories):,} conversations")
    return {"estimate.weight": weight.astype(np.float32), "estimate.bias": np.float32(bias)}


def _conversations(public: Path, examples: Sequence[Example]) -> list[list[str]]:
    """The encoder labels them, so any lines will do: its own stories, their openings, and mixtures."""
    whole = [turns for _ in range(EPOCHS) for turns, _ in corpus.stories(public, examples)]
    openings = [turns[: random.randint(3, len(turns))] for turns in whole[::2] if len(turns) > 3]
    calm = [
        each.text
        for each in examples
        if each.kinds and not each.alert and each.source != "templates"
        if each.source != "everyday" or random.random() < EVERYDAY_SHARE
    ]
    signs = [each.text for each in examples if each.source == "signs"]
    mixtures = [
        [random.choice(signs if random.random() < share else calm) for _ in range(random.randint(3, 7))]
        for share in SIGN_SHARES
        for _ in range(COMPOSED)
    ]
    return whole + openings + mixtures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("public", type=Path, help="folder of the public *_dev.jsonl sets")
    public = parser.parse_args().public
    random.seed(0)
    with np.load(WEIGHTS) as saved:
        arrays = dict(saved)
    np.savez(WEIGHTS, **arrays | fit(arrays, public, corpus.load(public)))


if __name__ == "__main__":
    main()
