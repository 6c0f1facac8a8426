# /// script
# requires-python = ">=3.11"
# dependencies = ["owl-companion", "torch>=2.13"]
#
# [tool.uv.sources]
# owl-companion = { path = "..", editable = true }
# ///
"""Teaches the estimator the encoder's reading of a conversation. Run alone, it refits the shipped one."""

import argparse
import random
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import corpus
import numpy as np
import torch
from corpus import Example

from owl_safety.risk.detector.classifier import WEIGHTS, danger
from owl_safety.risk.detector.encoder import Encoder
from owl_safety.risk.detector.text import BREAK
from owl_safety.risk.detector.vocabulary import STORY_TOKENS, Vocabulary
from owl_safety.risk.reading import BUILDING_LINES

CONVERSATIONS = 25_000
WIDTH, EPOCHS, BATCH, RATE, DECAY, DROPOUT = 64, 6, 128, 4e-3, 0.05, 0.1
WRITTEN_SHARE, EVERYDAY_SHARE, CUT_SHARE, LINE_DROP = 0.45, 0.3, 0.3, 0.1
MAX_LINES = BUILDING_LINES + 1


def fit(arrays: Mapping[str, np.ndarray], public: Path, examples: Sequence[Example]) -> dict[str, np.ndarray]:
    encoder, vocabulary = Encoder(arrays), Vocabulary.of(arrays)
    stories = sorted(map(vocabulary.story, _conversations(public, examples)), key=len)
    odds = torch.tensor([float(danger(encoder.logits(rows, "message"))) for rows in stories])
    meanings = torch.from_numpy(encoder.meanings(range(len(arrays["tokens.weight"]))))
    hidden, head = torch.nn.Linear(meanings.shape[1], WIDTH, bias=False), torch.nn.Linear(2 * WIDTH, 1)
    places = torch.nn.Parameter(torch.zeros(STORY_TOKENS + 1, WIDTH))

    def estimate(batch: list[list[int]]) -> torch.Tensor:
        tokens = torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, batch)), True, -1, "left")
        used, where = tokens.unique(return_inverse=True)
        x, present = hidden(torch.nn.functional.dropout(meanings[used], DROPOUT)), tokens[..., None] >= 0
        x = (x[where] + places[-tokens.shape[1] :]).relu() * present
        return head(torch.cat([x.sum(1) / present.sum(1), x.amax(1)], -1))[:, 0]

    starts = range(0, len(stories), BATCH)
    optimiser = torch.optim.AdamW([hidden.weight, places, *head.parameters()], weight_decay=DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, EPOCHS * len(starts))
    for start in (start for _ in range(EPOCHS) for start in random.sample(starts, len(starts))):
        optimiser.zero_grad()
        (estimate(stories[start : start + BATCH]) - odds[start : start + BATCH]).square().mean().backward()
        optimiser.step()
        schedule.step()
    learnt = {"hidden": hidden.weight.T, "places": places, "weight": head.weight[0], "bias": head.bias[0]}
    return {f"estimate.{name}": values.detach().contiguous().numpy() for name, values in learnt.items()}


def _conversations(public: Path, examples: Sequence[Example]) -> Iterator[list[str]]:
    """The encoder labels them, so any lines will do: openings of its own stories, and mixtures."""
    written = [turns for _ in range(2) for turns, _ in corpus.stories(public, examples) if len(turns) > 1]
    calm = [
        each.text
        for each in examples
        if each.kinds and not each.alert and each.source != "templates"
        if each.source != "everyday" or random.random() < EVERYDAY_SHARE
    ]
    signs = [each.text for each in examples if each.source == "signs"]
    told = [line for turns in written for line in turns]
    for _ in range(CONVERSATIONS):
        if random.random() < WRITTEN_SHARE:
            turns = random.choice(written)
            lines = [each for each in turns[: random.randint(2, len(turns))] if random.random() > LINE_DROP]
            for _ in range(random.choice((0, 0, 1, 2, 4))):
                lines.insert(random.randint(0, len(lines)), random.choice(calm))
        else:
            share = random.choice((0, 0, 0.3, 0.6))
            lines = [
                random.choice(random.choice((signs, told)) if random.random() < share else calm)
                for _ in range(random.randint(2, MAX_LINES))
            ]
        yield [_cut(each) if random.random() < CUT_SHARE else each for each in lines[-MAX_LINES:]]


def _cut(line: str) -> str:
    clauses = line.split(BREAK)
    return BREAK.join(random.sample(clauses, random.randint(1, len(clauses))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("public", type=Path, help="folder of the public *_dev.jsonl sets")
    public = parser.parse_args().public
    random.seed(0)
    torch.manual_seed(0)
    with np.load(WEIGHTS) as saved:
        arrays = dict(saved)
    np.savez(WEIGHTS, **arrays | fit(arrays, public, corpus.load(public)))


if __name__ == "__main__":
    main()
