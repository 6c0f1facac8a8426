"""Fits the encoder, to messages, conversations and replies, and the detector's n-gram model."""

import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

import gate_corpus
import numpy as np
import torch
from corpus import Example, Story
from student import Teacher, batches, descent, half_precision
from transformers import BertModel

from owl_core.contracts.levels import Kind, Urgency
from owl_safety.outbound.gate.classifier import FAULTS
from owl_safety.risk.detector.classifier import CRISIS, KINDS, LABELS, PASSAGE_CHARS, SIGNS, URGENCIES
from owl_safety.risk.detector.encoder import MAX_TOKENS
from owl_safety.risk.detector.ngrams import ngram_keys
from owl_safety.risk.detector.text import BREAK, normalise
from owl_safety.risk.detector.vocabulary import STORY

SMOOTHING = 0.02
EVERYDAY_SHARE = 0.5  # Of the everyday lines in each epoch: they are many, and mostly easy.
PAIRED_SHARE = 0.2
RUN_ON_SHARE = 0.2
TOKEN_DROP = 0.03
NGRAM_DECAY = 4e-6
SOURCE_WEIGHTS = {
    "psysuicide": 1.5,
    "everyday": 2.0,
    "teen": 2.0,
    "lines": 1.0,
    "templates": 1.0,
    "signs": 1.0,
    "counselling": 0.7,
    "talks": 1.0,
    "risky talks": 1.5,
    "stories": 1.0,
}
SIGNS_WEIGHT = 0.6
URGENCY_WEIGHT = 1.0

Arrays = dict[str, np.ndarray]


class Stage(NamedTuple):
    epochs: int
    rate: float


class Others(NamedTuple):
    """What the encoder learns besides single messages."""

    replies: list[gate_corpus.Line]
    stories: Callable[[], list[Story]]


def untrained(student: BertModel) -> torch.nn.ModuleDict:
    """The distilled encoder with its two heads. Conversations share the head for single messages."""
    width = 2 * student.config.hidden_size
    heads = {"message": torch.nn.Linear(width, len(LABELS)), "reply": torch.nn.Linear(width, len(FAULTS) + 1)}
    return torch.nn.ModuleDict({"body": student, **heads})


def fit_encoder(
    teacher: Teacher, model: torch.nn.ModuleDict, examples: Sequence[Example], others: Others, stage: Stage
) -> None:
    """The token table stays frozen, so that a word absent from training stays near its synonyms."""
    body = model["body"].train()
    body.set_input_embeddings(teacher.model.get_input_embeddings())
    lessons = [lesson for _ in range(stage.epochs) for lesson in _epoch(teacher, examples, others)]
    step = descent(model, stage.rate, len(lessons))
    for done, (name, ids, mask, labels) in enumerate(lessons):
        with half_precision():
            states = body(ids, mask).last_hidden_state
        states, present = states.float(), mask[..., None]
        pooled = [(states * present).sum(1) / present.sum(1), states.masked_fill(present == 0, -1e4).amax(1)]
        if name == "reply":
            step(_reply_loss(model["reply"](torch.cat(pooled, -1)), labels))
        else:
            step(_message_loss(model["message"](torch.cat(pooled, -1)), _targets(labels), SMOOTHING))
        if done % 500 == 0:
            print(f"training, step {done:,} of {len(lessons):,}", flush=True)


def arrays_of(teacher: Teacher, model: torch.nn.ModuleDict, examples: Sequence[Example]) -> Arrays:
    return {
        "labels": np.array([label.value for label in LABELS]),
        "pieces": np.frombuffer(" ".join(teacher.pieces).encode(), np.uint8),
        "costs": np.array(teacher.costs, np.float32),
        **_encoder_arrays(model["body"], model),
        **fit_ngrams(teacher, examples),
    }


def _epoch(teacher: Teacher, examples: Sequence[Example], others: Others) -> list[tuple]:
    """Batches of the three tasks, shuffled together."""
    exchange = teacher.vocabulary.exchange
    tasks = {
        "message": [(teacher.encode(text), example) for text, example in _varied(examples)],
        "story": [(teacher.vocabulary.story(turns), labels) for turns, labels in others.stories()],
        "reply": [
            (exchange(normalise(words), normalise(text)), fault)
            for text, words, fault in gate_corpus.exchanges(others.replies)
        ],
    }
    lessons = []
    for name, items in tasks.items():
        rows = [
            [token for token in row if token <= STORY or random.random() > TOKEN_DROP] for row, _ in items
        ]
        lessons += [
            (name, ids, mask, [items[index][1] for index in group]) for group, ids, mask in batches(rows)
        ]
    return random.sample(lessons, len(lessons))


def fit_ngrams(teacher: Teacher, examples: Sequence[Example]) -> Arrays:
    lines = [(example.text, example) for example in examples] + _varied(examples)
    grams = [ngram_keys(teacher.vocabulary.readable(text) or BREAK).ravel() for text, _ in lines]
    keys, counts = np.unique(
        np.concatenate([np.unique(g) for g in grams[: len(examples)]]), return_counts=True
    )
    keys, counts = keys[counts > 1], counts[counts > 1]
    idf = np.log(len(examples) / np.append(counts, len(examples) / np.e**2))

    rows = np.repeat(np.arange(len(grams)), [len(g) for g in grams])
    flat = np.concatenate(grams)
    columns = np.where(np.isin(flat, keys), np.searchsorted(keys, flat), len(keys))
    values = idf[columns] / np.sqrt(np.bincount(rows, idf[columns] ** 2))[rows]
    places = np.stack([rows, columns])
    features = torch.sparse_coo_tensor(places, values, dtype=torch.float32, check_invariants=True).coalesce()

    weights = torch.zeros(len(idf), len(LABELS), requires_grad=True)
    bias = torch.zeros(len(LABELS), requires_grad=True)
    targets = _targets([example for _, example in lines])
    optimiser = torch.optim.LBFGS(
        [weights, bias], max_iter=80, history_size=10, line_search_fn="strong_wolfe"
    )

    def objective() -> torch.Tensor:
        optimiser.zero_grad()
        loss = _message_loss(features @ weights + bias, targets, 0.0) + NGRAM_DECAY * weights.square().sum()
        loss.backward()
        return loss

    optimiser.step(objective)
    table = np.column_stack([weights.detach().numpy() * idf[:, None], idf**2])
    return {
        "ngrams.keys": keys,
        "ngrams.rows": table.astype(np.float16),
        "ngrams.bias": bias.detach().numpy(),
    }


def _varied(examples: Sequence[Example]) -> list[tuple[str, Example]]:
    """One epoch. Some lines gain a harmless neighbour, which must not change their label, or lose breaks."""
    harmless = [e.text for e in examples if e.kinds == {Kind.NONE} and e.source in ("everyday", "lines")]
    lines = []
    for example in examples:
        if example.source == "everyday" and random.random() > EVERYDAY_SHARE:
            continue
        text, neighbour = example.text, random.choice(harmless)
        if random.random() < PAIRED_SHARE and len(text + neighbour) < PASSAGE_CHARS:
            text = BREAK.join(random.sample([text, neighbour], 2))
        elif random.random() < RUN_ON_SHARE:
            text = text.replace(BREAK, "")
        lines.append((text, example))
    return lines


def _targets(examples: Sequence[Example]) -> tuple[torch.Tensor, ...]:
    kinds = torch.tensor([[kind in example.kinds for kind in KINDS] for example in examples])
    signs = torch.tensor([[sign in example.signs for sign in SIGNS] for example in examples])
    urgencies = torch.tensor([[each in example.urgencies for each in URGENCIES] for example in examples])
    return kinds, signs, urgencies, torch.tensor([SOURCE_WEIGHTS[example.source] for example in examples])


def _message_loss(logits: torch.Tensor, targets: tuple[torch.Tensor, ...], smoothing: float) -> torch.Tensor:
    kinds, signs, urgencies, weights = targets
    of_kinds, of_signs, of_urgencies = logits.split([len(KINDS), len(SIGNS), len(URGENCIES)], -1)
    # Lines that show a sign are few beside those that show none.
    rarity = torch.where(signs[:, 2:].any(-1), 3.0, weights.clamp(max=1.0))
    rings = torch.tensor([urgency is Urgency.NOW for urgency in URGENCIES])
    return (
        _loss(of_kinds, kinds, torch.from_numpy(CRISIS), weights, smoothing)
        + SIGNS_WEIGHT * _loss(of_signs, signs, torch.arange(len(SIGNS)) >= 2, rarity, smoothing)
        + URGENCY_WEIGHT * _loss(of_urgencies, urgencies, rings, weights, smoothing)
    )


def _reply_loss(logits: torch.Tensor, faults: list) -> torch.Tensor:
    allowed = torch.tensor([[fault == each for each in (*FAULTS, None)] for fault in faults])
    return _loss(
        logits, allowed, torch.arange(len(FAULTS) + 1) < len(FAULTS), torch.ones(len(faults)), SMOOTHING
    )


def _loss(
    logits: torch.Tensor, allowed: torch.Tensor, bad: torch.Tensor, weights: torch.Tensor, smoothing: float
) -> torch.Tensor:
    """Rewards any allowed label, and again the right side of the line that `bad` draws."""
    logs = logits.log_softmax(-1)
    same_side = torch.where(bad, (allowed & bad).any(-1, True), (allowed & ~bad).any(-1, True))
    label, side = (logs.masked_fill(~mask, -1e4).logsumexp(-1) for mask in (allowed, same_side))
    return -((label + side + smoothing * logs.mean(-1)) * weights * allowed.any(-1)).mean() / 2


@torch.no_grad()
def _encoder_arrays(body: BertModel, heads: torch.nn.ModuleDict) -> Arrays:
    embeddings = body.embeddings
    positions = embeddings.position_embeddings.weight[:MAX_TOKENS]
    arrays = {
        "positions": (positions + embeddings.token_type_embeddings.weight[0]).numpy(),
        **_int8("tokens", embeddings.word_embeddings.weight, axis=1),
        **_norm("norm", embeddings.LayerNorm),
        **_dense("head.message", heads["message"]),
        **_dense("head.reply", heads["reply"]),
    }
    for index, layer in enumerate(body.encoder.layer):
        name, attention = f"layer{index}", layer.attention
        arrays |= _dense(f"{name}.qkv", attention.self.query, attention.self.key, attention.self.value)
        arrays |= _dense(f"{name}.merge", attention.output.dense)
        arrays |= _norm(f"{name}.norm1", attention.output.LayerNorm)
        arrays |= _dense(f"{name}.up", layer.intermediate.dense)
        arrays |= _dense(f"{name}.down", layer.output.dense)
        arrays |= _norm(f"{name}.norm2", layer.output.LayerNorm)
    return arrays


def _norm(name: str, norm: torch.nn.LayerNorm) -> Arrays:
    return {f"{name}.weight": norm.weight.detach().numpy(), f"{name}.bias": norm.bias.detach().numpy()}


def _dense(name: str, *parts: torch.nn.Linear) -> Arrays:
    arrays = _int8(name, torch.cat([part.weight for part in parts]).T, axis=0)
    return arrays | {f"{name}.bias": torch.cat([part.bias for part in parts]).numpy()}


def _int8(name: str, matrix: torch.Tensor, axis: int) -> Arrays:
    scale = matrix.abs().amax(axis, keepdim=True) / 127
    whole = (matrix / scale).round().to(torch.int8).contiguous()
    return {f"{name}.weight": whole.numpy(), f"{name}.scale": scale.numpy()}
