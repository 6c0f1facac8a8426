"""Fits the encoder and the n-gram model to labelled examples, as the arrays that the detector loads."""

import copy
import random
from collections.abc import Sequence

import numpy as np
import torch
from corpus import Example
from student import BATCH, Teacher, batches, descent
from transformers import BertModel

from owl_safety.risk.detector.classifier import CRISIS, KINDS, PASSAGE_CHARS
from owl_safety.risk.detector.ngrams import ngram_keys
from owl_safety.risk.detector.text import BREAK

EPOCHS = 4
RATE = 2e-4
SMOOTHING = 0.02
EVERYDAY_SHARE = 0.5  # Of the everyday lines in each epoch: they are many, and mostly easy.
PAIRED_SHARE = 0.2
RUN_ON_SHARE = 0.2
TOKEN_DROP = 0.03
NGRAM_DECAY = 4e-6
SOURCE_WEIGHTS = {"psysuicide": 1.0, "everyday": 2.0, "teen": 2.0, "lines": 1.0, "templates": 1.0}

Arrays = dict[str, np.ndarray]


def fit(teacher: Teacher, student: BertModel, examples: Sequence[Example]) -> Arrays:
    return {
        "kinds": np.array([kind.value for kind in KINDS]),
        "pieces": np.frombuffer(" ".join(teacher.pieces).encode(), np.uint8),
        "costs": np.array(teacher.costs, np.float32),
        **fit_encoder(teacher, student, examples),
        **fit_ngrams(teacher, examples),
    }


def fit_encoder(teacher: Teacher, student: BertModel, examples: Sequence[Example]) -> Arrays:
    """The token table stays frozen, so that a word absent from training stays near its synonyms."""
    body, head = copy.deepcopy(student).train(), torch.nn.Linear(student.config.hidden_size, len(KINDS))
    body.set_input_embeddings(teacher.model.get_input_embeddings())
    epochs = [_varied(examples) for _ in range(EPOCHS)]
    step = descent(torch.nn.ModuleList([body, head]), RATE, sum(len(epoch) // BATCH + 1 for epoch in epochs))
    for epoch in epochs:
        rows = [teacher.encode(text) for text, _ in epoch]
        rows = [[token for token in row if not token or random.random() > TOKEN_DROP] for row in rows]
        for group, ids, mask in batches(rows):
            pooled = (body(ids, mask).last_hidden_state * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
            step(_loss(head(pooled), *_targets([epoch[index][1] for index in group]), SMOOTHING))
    return _encoder_arrays(body, head)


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

    weights = torch.zeros(len(idf), len(KINDS), requires_grad=True)
    bias = torch.zeros(len(KINDS), requires_grad=True)
    targets = _targets([example for _, example in lines])
    optimiser = torch.optim.LBFGS(
        [weights, bias], max_iter=80, history_size=10, line_search_fn="strong_wolfe"
    )

    def objective() -> torch.Tensor:
        optimiser.zero_grad()
        loss = _loss(features @ weights + bias, *targets, 0.0) + NGRAM_DECAY * weights.square().sum()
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
    harmless = [
        e.text for e in examples if not e.alert and len(e.kinds) == 1 and e.source in ("everyday", "lines")
    ]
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


def _targets(examples: Sequence[Example]) -> tuple[torch.Tensor, torch.Tensor]:
    allowed = torch.tensor([[kind in example.kinds for kind in KINDS] for example in examples])
    return allowed, torch.tensor([SOURCE_WEIGHTS[example.source] for example in examples])


def _loss(
    logits: torch.Tensor, allowed: torch.Tensor, weights: torch.Tensor, smoothing: float
) -> torch.Tensor:
    """Rewards any allowed kind, and again the right side of the alert line, which matters most."""
    logs = logits.log_softmax(-1)
    same_side = torch.from_numpy(CRISIS) == (allowed & torch.from_numpy(CRISIS)).any(-1, keepdim=True)
    kind, side = (logs.masked_fill(~mask, -1e4).logsumexp(-1) for mask in (allowed, same_side))
    return -((kind + side + smoothing * logs.mean(-1)) * weights).mean() / 2


@torch.no_grad()
def _encoder_arrays(body: BertModel, head: torch.nn.Linear) -> Arrays:
    embeddings = body.embeddings
    positions = embeddings.position_embeddings.weight[: PASSAGE_CHARS + 1]
    arrays = {
        "positions": (positions + embeddings.token_type_embeddings.weight[0]).numpy(),
        **_int8("tokens", embeddings.word_embeddings.weight, axis=1),
        **_norm("norm", embeddings.LayerNorm),
        **_dense("head", head),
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
