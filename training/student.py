"""Cuts the pretrained sentence encoder down, and teaches the small copy to imitate the whole."""

import copy
import json
import random
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer
from transformers import BertModel

from owl_safety.risk.detector.classifier import PASSAGE_CHARS
from owl_safety.risk.detector.encoder import LAYERS
from owl_safety.risk.detector.text import BREAK, HAN, normalise
from owl_safety.risk.detector.vocabulary import MAX_PIECE_CHARS, Vocabulary

PRETRAINED = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
FEED_FORWARD = 512
BATCH = 32
DISTIL_EPOCHS = 4
DISTIL_RATE = 5e-4


class Teacher:
    """The whole encoder, with its vocabulary cut to simplified Chinese and the Latin words of `texts`."""

    def __init__(self, texts: Sequence[str]) -> None:
        file = hf_hub_download(PRETRAINED, "tokenizer.json")
        tokenizer = Tokenizer.from_file(file)
        scores = dict(json.loads(Path(file).read_text(encoding="utf-8"))["model"]["vocab"])
        han = re.compile(f"[{HAN}]{{1,{MAX_PIECE_CHARS}}}")
        counts = Counter(word for text in texts for word in set(re.findall("[a-z0-9]+", text)))
        latin = sorted(w for w, n in counts.items() if n > 1 and w.isalpha() and (len(w) > 1 or w == "i"))
        sources = {
            **{mark: [tokenizer.token_to_id(mark)] for mark in ("<s>", "<mask>", "</s>", "<unk>")},
            BREAK: [tokenizer.token_to_id(",")],
            **{p: [tokenizer.token_to_id(p)] for p in scores if han.fullmatch(p) and normalise(p) == p},
            **{word: tokenizer.encode(word, add_special_tokens=False).ids for word in latin},
        }
        self.pieces = list(sources)
        self.costs = [-scores.get(piece, 0.0) for piece in self.pieces]
        self.vocabulary = Vocabulary(self.pieces, self.costs)
        self.model = BertModel.from_pretrained(PRETRAINED, add_pooling_layer=False).eval()
        self.model.set_input_embeddings(
            torch.nn.Embedding.from_pretrained(
                torch.stack(
                    [self.model.get_input_embeddings().weight.data[ids].mean(0) for ids in sources.values()]
                )
            )
        )

    def encode(self, text: str) -> list[int]:
        return self.vocabulary.message(text, PASSAGE_CHARS)


def batches(rows: Sequence[list[int]]) -> Iterator[tuple[list[int], torch.Tensor, torch.Tensor]]:
    """Indices, padded ids and mask. Rows of like length go together, since padding costs time."""
    order = sorted(range(len(rows)), key=lambda index: len(rows[index]) + 3 * random.random())
    groups = [order[at : at + BATCH] for at in range(0, len(order), BATCH)]
    for group in random.sample(groups, len(groups)):
        ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(rows[i]) for i in group], True, padding_value=-1)
        yield group, ids.clamp(min=0), (ids >= 0).float()


def half_precision() -> torch.autocast:
    """About twice as fast, on a processor that has it."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


def descent(model: torch.nn.Module, rate: float, steps: int) -> Callable[[torch.Tensor], None]:
    """A function that takes one AdamW step on a loss, with warm-up and linear decay."""
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(parameters, rate, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: max(0.0, min((step + 1) / (0.06 * steps), 1 - step / steps))
    )

    def step(loss: torch.Tensor) -> None:
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()

    return step


def distil(teacher: Teacher, texts: Sequence[str]) -> BertModel:
    """Trains the cut-down copy to give the teacher's last-layer vector for every token. No label is used."""
    rows = [teacher.encode(text) for text in texts]
    student = _cut_down(teacher.model, rows[:: len(rows) // 500])
    with torch.no_grad(), half_precision():
        lessons = [(ids, mask, teacher.model(ids, mask).last_hidden_state) for _, ids, mask in batches(rows)]
    step = descent(student, DISTIL_RATE, DISTIL_EPOCHS * len(lessons))
    for epoch in range(DISTIL_EPOCHS):
        total = 0.0
        for ids, mask, target in random.sample(lessons, len(lessons)):
            with half_precision():
                states = student(ids, mask).last_hidden_state
            errors = (states.float() - target).square().mean(-1)
            loss = (errors * mask).sum() / mask.sum()
            step(loss)
            total += loss.item()
        print(f"distilling, epoch {epoch + 1}: loss {total / len(lessons):.4f}", flush=True)
    return student


@torch.no_grad()
def _cut_down(teacher: BertModel, sample: Sequence[list[int]]) -> BertModel:
    """Keeps the first layers, and in each the feed-forward units whose output varies most."""
    student = copy.deepcopy(teacher)
    student.encoder.layer = student.encoder.layer[:LAYERS]
    seen: dict[torch.nn.Module, list[torch.Tensor]] = {
        layer.intermediate: [] for layer in student.encoder.layer
    }
    hooks = [part.register_forward_hook(lambda part, _, out: seen[part].append(out[0])) for part in seen]
    for row in sample:
        student(torch.tensor([row]))
    for hook, layer in zip(hooks, student.encoder.layer, strict=True):
        hook.remove()
        up, down, outputs = layer.intermediate.dense, layer.output.dense, torch.cat(seen[layer.intermediate])
        order = (outputs.std(0) * down.weight.norm(dim=0)).argsort(descending=True)
        kept, dropped = order[:FEED_FORWARD], order[FEED_FORWARD:]
        down.bias += down.weight[:, dropped] @ outputs.mean(0)[dropped]
        up.weight, up.bias = torch.nn.Parameter(up.weight[kept]), torch.nn.Parameter(up.bias[kept])
        down.weight = torch.nn.Parameter(down.weight[:, kept])
    return student
