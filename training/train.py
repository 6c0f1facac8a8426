# /// script
# requires-python = ">=3.11"
# dependencies = ["owl-companion", "scikit-learn", "torch>=2.13", "transformers>=5"]
#
# [tool.uv.sources]
# owl-companion = { path = "..", editable = true }
# ///
"""Trains the detector's and the gate's classifiers, or measures a copy on lines that it was not shown."""

import argparse
import random
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import corpus
import estimate
import gate_corpus
import gate_fit
import numpy as np
import torch
from corpus import Example
from fit import Others, Stage, arrays_of, fit_encoder, untrained
from student import Teacher, distil

from owl_safety.outbound.gate import classifier as gate
from owl_safety.risk.detector import Detector
from owl_safety.risk.detector.classifier import WEIGHTS, Classifier
from owl_safety.risk.detector.text import normalise
from owl_safety.text.folding import FoldedText, fold, readings

FOLDS = 5
# The copy that is measured comes first. The shipped encoder is that copy, trained further on every line.
COPY, FINISH = Stage(epochs=3, rate=2e-4), Stage(epochs=2, rate=1.2e-4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["validate", "train"])
    parser.add_argument("public", type=Path, help="folder of the public *_dev.jsonl sets")
    parser.add_argument("work", type=Path, help="folder for intermediate models, which later runs reuse")
    arguments = parser.parse_args()
    (work := arguments.work).mkdir(parents=True, exist_ok=True)
    random.seed(0)
    torch.manual_seed(0)
    examples, replies = corpus.load(arguments.public), gate_corpus.load()
    texts = [example.text for example in examples] + [normalise(line.draw()[0]) for line in replies]

    shown = [each for each in examples if not is_tested(each)], [each for each in replies if each.fold(FOLDS)]

    def others(examples: Sequence[Example], replies: list[gate_corpus.Line]) -> Others:
        return Others(replies, partial(corpus.stories, arguments.public, examples))

    def measured_copy(teacher: Teacher) -> torch.nn.ModuleDict:
        if not (distilled := work / "student.pt").exists():
            torch.save(distil(teacher, texts), distilled)
        if not (saved := work / "validation.pt").exists():
            model = untrained(torch.load(distilled, weights_only=False))
            fit_encoder(teacher, model, shown[0], others(*shown), COPY)
            torch.save(model, saved)
        return torch.load(saved, weights_only=False)

    def write(arrays: dict, examples: Sequence[Example], replies: list, paths: tuple[Path, Path]) -> None:
        np.savez(paths[0], **arrays, **estimate.fit(arrays, arguments.public, examples))
        np.savez_compressed(paths[1], **gate_fit.fit(replies))
        print(f"trained on {len(examples):,} messages and {len(replies):,} replies", flush=True)

    if arguments.job == "train":
        model = measured_copy(teacher := Teacher(texts))
        fit_encoder(teacher, model, examples, others(examples, replies), FINISH)
        write(arrays_of(teacher, model, examples), examples, replies, (WEIGHTS, gate.WEIGHTS))
        return
    paths = (work / "validation.npz", work / "validation-gate.npz")
    if not paths[1].exists():
        model = measured_copy(teacher := Teacher(texts))
        write(arrays_of(teacher, model, shown[0]), *shown, paths)
    classifier = Classifier(paths[0])
    measure_detector(Detector(classifier=classifier), list(filter(is_tested, examples)))
    with np.load(paths[1]) as weights:
        measure_gate(
            gate.GateClassifier(weights, classifier), [each for each in replies if not each.fold(FOLDS)]
        )


def is_tested(example: Example) -> bool:
    """The unread half of the public sets, all of the small teen set, and a fifth of the project's own."""
    if example.source in ("psysuicide", "everyday"):
        return example.unread
    return example.source == "teen" or (example.source in ("lines", "signs") and not example.fold(FOLDS))


def measure_detector(detector: Detector, examples: Sequence[Example]) -> None:
    alerts: dict[tuple[str, bool], list[bool]] = defaultdict(list)
    for example in (each for each in examples if each.kinds):
        alerts[example.source, example.alert].append(detector.assess(example.raw).level.is_crisis)
    for (name, wanted), found in sorted(alerts.items()):
        measure = "recall" if wanted else "false alerts"
        print(f"{name:12} {measure:12} {np.mean(found):6.2%}  ({sum(found)} of {len(found)})")


def measure_gate(classifier: gate.GateClassifier, lines: Sequence[gate_corpus.Line]) -> None:
    """The classifier alone, since the rules have been fitted to many of these lines."""
    faulty, harmless = [], []
    for line in lines:
        reply, words = line.draw()
        text = gate.own_words(FoldedText.of(readings(reply)[-1]), fold(words))
        (faulty if line.fault else harmless).append(classifier.read(text, fold(words), line.crisis)[1])
    for threshold in np.arange(0.0, 3.1, 0.25):
        recall, stopped = (np.mean(np.array(odds) >= threshold) for odds in (faulty, harmless))
        print(
            f"threshold {threshold:.2f}: stops {recall:.1%} of faulty and {stopped:.1%} of harmless replies"
        )


if __name__ == "__main__":
    main()
