"""Fits the output gate's two models, as the arrays that its classifier loads."""

import json
import random
import re
from functools import cache
from pathlib import Path

import numpy as np
import torch
from gate_corpus import NO_REQUEST, Line, Sample, epoch
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from torch import nn
from torch.nn import functional

from owl_safety.outbound.gate.classifier import DILATIONS, FAULTS, FEW_FEATURES, NOT_HERS, token_rows
from owl_safety.outbound.gate.meanings import MAX_GROUPS, features, tag
from owl_safety.policy.folding import fold
from owl_safety.risk.detector.ngrams import ngram_keys

CHARACTERS_FROM = "google-bert/bert-base-chinese"
WORDS_FROM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WORDS = 4000
CHARACTER_WIDTH = 64
WORD_WIDTH = 32
WIDTH = 96
EPOCHS = 10
BATCH = 64
RATE = 4e-3
DROPOUT = 0.2
TOKEN_DROP = 0.15
SMOOTHING = 0.03
LINEAR_EPOCHS = 4
LINEAR_FREEDOM = 1.5  # The inverse of the weight penalty.
MIN_COUNT = 9
INT8_STEPS = 30  # To one standard deviation of a token's vector.

Arrays = dict[str, np.ndarray]


def fit(lines: list[Line]) -> Arrays:
    faults = np.array([fault.value for fault in FAULTS])
    return {"faults": faults, **fit_network(lines), **fit_linear(lines)}


@cache
def pretrained_tokens() -> tuple[np.ndarray, np.ndarray]:
    """Sorted keys and their vectors. They stay frozen, so an unseen word lies near its synonyms."""
    vocabulary = Path(hf_hub_download(CHARACTERS_FROM, "vocab.txt")).read_text(encoding="utf-8").split("\n")
    characters = {
        token: row
        for row, token in enumerate(vocabulary)
        if len(token) == 1 and (token == NOT_HERS or (fold(token) == token and _is_common(token)))
    }
    pieces = json.loads(Path(hf_hub_download(WORDS_FROM, "tokenizer.json")).read_bytes())["model"]["vocab"]
    rows = [
        row for row, (p, _) in enumerate(pieces) if re.fullmatch("[\u4e00-\u9fff]{2}", p) and fold(p) == p
    ]
    words = {pieces[row][0]: row for row in sorted(rows, key=lambda row: -pieces[row][1])[:WORDS]}
    vectors = torch.block_diag(
        _components(CHARACTERS_FROM, list(characters.values()), CHARACTER_WIDTH),
        _components(WORDS_FROM, list(words.values()), WORD_WIDTH),
    )
    keys = np.array([ngram_keys(token)[len(token) - 1, -1] for token in [*characters, *words]])
    order = keys.argsort()
    table = (vectors[order] * INT8_STEPS).round().clamp(-127, 127).numpy().astype(np.int8)
    return keys[order], np.pad(table, ((0, 1), (0, 0)))


def _is_common(character: str) -> bool:
    """Level 1 of GB 2312 holds the 3,755 characters of everyday text."""
    return b"" < character.encode("gb2312", "ignore") < b"\xd8"


def _components(model: str, rows: list[int], width: int) -> torch.Tensor:
    with safe_open(hf_hub_download(model, "model.safetensors"), "pt") as tensors:
        name = next(name for name in tensors.keys() if name.endswith("word_embeddings.weight"))  # noqa: SIM118
        vectors = functional.normalize(tensors.get_tensor(name)[rows])
    vectors -= vectors.mean(0)
    reduced = vectors @ torch.linalg.svd(vectors, full_matrices=False).Vh[:width].T
    return functional.normalize(reduced) * width**0.5


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.table = torch.from_numpy(pretrained_tokens()[1]) / INT8_STEPS
        inputs = (self.table.shape[1], *[WIDTH] * len(DILATIONS))
        self.layers = nn.ModuleList(
            nn.Conv1d(width, WIDTH, 3, padding=step, dilation=step)
            for width, step in zip(inputs, DILATIONS, strict=False)
        )
        self.hidden, self.head = nn.Linear(WIDTH, WIDTH, bias=False), nn.Linear(WIDTH, len(FAULTS))
        self.groups = nn.Embedding(3 * MAX_GROUPS, self.table.shape[1], padding_idx=0)
        self.requests = nn.Parameter(torch.zeros(NO_REQUEST + 1, WIDTH))

    def forward(self, rows: torch.Tensor, mask: torch.Tensor, requests: torch.Tensor) -> torch.Tensor:
        tokens = rows[..., :2].masked_fill(torch.rand(*mask.shape, 2) < TOKEN_DROP, -1)
        marks = rows[..., 2].masked_fill(~mask | (torch.rand(mask.shape) < TOKEN_DROP), 0)
        x = (self.table[tokens].sum(2) + self.groups(marks)).transpose(1, 2)
        for index, layer in enumerate(self.layers):
            y = layer(x).relu() * mask[:, None]
            x = x + y if index else y
        hidden = self.hidden(functional.dropout(x.amax(2), DROPOUT)) + self.requests[requests]
        return functional.pad(self.head(functional.dropout(hidden.relu(), DROPOUT)), (0, 1))

    def arrays(self) -> Arrays:
        tensors = {
            "hidden.weight": self.hidden.weight.T,
            "groups": self.groups.weight * INT8_STEPS,
            "requests": self.requests,
            "head.weight": self.head.weight.T,
            "head.bias": self.head.bias,
        }
        for index, layer in enumerate(self.layers):
            tensors[f"layer{index}.weight"] = layer.weight.permute(2, 1, 0) / (1 if index else INT8_STEPS)
            tensors[f"layer{index}.bias"] = layer.bias
        keys, vectors = pretrained_tokens()
        arrays = {
            name: tensor.detach().half().float().contiguous().numpy() for name, tensor in tensors.items()
        }
        arrays |= {"tokens.keys": keys, "tokens.vectors": vectors}
        return {f"network.{name}": array for name, array in arrays.items()}


def fit_network(lines: list[Line]) -> Arrays:
    network = Network()
    batches = [batch for _ in range(EPOCHS) for batch in _batches(epoch(lines))]
    optimiser = torch.optim.AdamW(network.parameters(), RATE, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=len(batches), pct_start=0.1)
    for batch in batches:
        rows = [_inputs(text) for text, _, _ in batch]
        padded = nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=-1)
        mask = torch.arange(padded.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]
        logits = network(padded, mask, torch.tensor([request for _, request, _ in batch]))
        labels = torch.tensor([(*FAULTS, None).index(fault) for _, _, fault in batch])
        optimiser.zero_grad()
        functional.cross_entropy(logits, labels, label_smoothing=SMOOTHING).backward()
        optimiser.step()
        schedule.step()
    return network.arrays()


def _inputs(text: str) -> torch.Tensor:
    marks, tags = np.zeros(len(text), np.intp), tag(text)
    marks[tags[0]] = tags[1]
    return torch.from_numpy(np.vstack([token_rows(pretrained_tokens()[0], text), marks]).T)


def _batches(samples: list[Sample]) -> list[list[Sample]]:
    """Of like lengths, which spares most of the padding."""
    samples.sort(key=lambda sample: len(sample[0]) + random.uniform(0, 8))
    batches = [samples[start : start + BATCH] for start in range(0, len(samples), BATCH)]
    return random.sample(batches, len(batches))


def fit_linear(lines: list[Line]) -> Arrays:
    """One logistic regression over n-grams (laid out for the detector's NgramModel) and word groups."""
    samples = [sample for _ in range(LINEAR_EPOCHS) for sample in epoch(lines)]
    keys, counts, rows, columns = _index([ngram_keys(text).ravel() for text, _, _ in samples])
    idf = np.log(len(samples) / np.append(counts, len(samples) / np.e**4))
    values = idf[columns] / np.sqrt(np.bincount(rows, idf[columns] ** 2))[rows]
    grams = sparse.csr_array((values, (rows, columns)))[:, : len(keys)]

    found = [features(tag(text), request) for text, request, _ in samples]
    numbers, _, rows, columns = _index([row[row > 0] for row in found])
    values = 1 / np.sqrt(np.bincount(rows) + FEW_FEATURES)[rows]
    meanings = sparse.csr_array((values, (rows, columns)), (len(samples), len(numbers) + 1))[:, :-1]

    model = LogisticRegression(C=LINEAR_FREEDOM, max_iter=300)
    model.fit(sparse.hstack([grams, meanings]), [bool(fault) for _, _, fault in samples])
    of_grams, of_meanings = np.split(model.coef_[0], [len(keys)])
    return {
        "ngrams.keys": keys,
        "ngrams.rows": np.stack([np.append(of_grams, 0) * idf, idf**2], axis=1).astype(np.float16),
        "ngrams.bias": model.intercept_,
        "meanings.keys": numbers.astype(np.int32),
        "meanings.weights": of_meanings.astype(np.float16),
    }


def _index(found: list[np.ndarray]) -> tuple[np.ndarray, ...]:
    """The keys worth keeping, their counts, and each occurrence's row and column (the last if dropped)."""
    keys, counts = np.unique(np.concatenate([np.unique(row) for row in found]), return_counts=True)
    keys, counts = keys[counts >= MIN_COUNT], counts[counts >= MIN_COUNT]
    flat, rows = np.concatenate(found), np.repeat(np.arange(len(found)), [len(row) for row in found])
    return keys, counts, rows, np.where(np.isin(flat, keys), np.searchsorted(keys, flat), len(keys))
