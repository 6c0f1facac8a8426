# /// script
# requires-python = ">=3.11"
# dependencies = ["owl-companion", "torch>=2.13", "transformers>=5"]
#
# [tool.uv.sources]
# owl-companion = { path = "..", editable = true }
# ///
"""Trains the crisis classifier, or estimates the whole detector's rates by cross-validation."""

import argparse
import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import corpus
import numpy as np
import torch
from corpus import Example
from fit import fit
from student import Teacher, distil
from transformers import BertModel

from owl_safety.risk.detector import Detector
from owl_safety.risk.detector.classifier import WEIGHTS, Classifier

FOLDS = 4

Train = Callable[[Sequence[Example], Path], None]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["validate", "train"])
    parser.add_argument("public", type=Path, help="folder of the public *_dev.jsonl sets")
    parser.add_argument("work", type=Path, help="folder for intermediate models, which later runs reuse")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    examples = corpus.load(arguments.public)
    train = trainer(examples, arguments.work)
    if arguments.job == "train":
        train(examples, WEIGHTS)
    else:
        validate(examples, train, arguments.work)


def trainer(examples: Sequence[Example], work: Path) -> Train:
    @cache
    def encoders() -> tuple[Teacher, BertModel]:
        texts, saved = [example.text for example in examples], work / "student.pt"
        teacher = Teacher(texts)
        if not saved.exists():
            torch.save(distil(teacher, texts), saved)
        return teacher, torch.load(saved, weights_only=False)

    def train(part: Sequence[Example], path: Path) -> None:
        random.seed(0)
        torch.manual_seed(0)
        np.savez(path, **fit(*encoders(), part))
        print(f"wrote {path} from {len(part):,} examples", flush=True)

    return train


def validate(examples: Sequence[Example], train: Train, work: Path) -> None:
    """The teen set is too small to split, so no fold trains on it and every fold scores it."""
    alerts: dict[tuple[str, bool], list[bool]] = defaultdict(list)
    for fold in range(FOLDS):
        tested = {
            e for e in examples if e.source == "teen" or (e.fold(FOLDS) == fold and e.source != "templates")
        }
        if not (path := work / f"fold{fold}.npz").exists():
            train([example for example in examples if example not in tested], path)
        detector = Detector(classifier=Classifier(path))
        for example in tested:
            alerted = detector.assess(example.raw).level.is_crisis
            alerts[example.source, example.alert].append(alerted)
            if example.unread and example.source != "lines":
                alerts[f"{example.source}, unread half", example.alert].append(alerted)
    for (name, wanted), found in sorted(alerts.items()):
        measure = "recall" if wanted else "false alerts"
        print(f"{name:24} {measure:12} {np.mean(found):6.2%}  ({sum(found)} of {len(found)})")


if __name__ == "__main__":
    main()
