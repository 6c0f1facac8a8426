"""The real paraphrase-multilingual-MiniLM-L12-v2, run in numpy so that the tests need no torch."""

import json
import math
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from tokenizers import Tokenizer

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_erf = np.vectorize(math.erf, otypes=[np.float32])


class MiniLM:
    def __init__(self):
        self._config = json.loads(Path(hf_hub_download(MODEL, "config.json")).read_text())
        self._weights = load_file(hf_hub_download(MODEL, "model.safetensors"))
        self._tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()

    def __call__(self, text):
        """BERT's forward pass, then the mean over tokens."""
        ids = list(self._tokenizer.encode(text).ids)  # tokenizer.json cuts the text at 128 tokens.
        state = self._norm(
            "embeddings.LayerNorm",
            self._weights["embeddings.word_embeddings.weight"][ids]
            + self._weights["embeddings.position_embeddings.weight"][: len(ids)]
            + self._weights["embeddings.token_type_embeddings.weight"][0],
        )
        for number in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self._dense(f"{layer}.attention.output.dense", self._attend(layer, state))
            state = self._norm(f"{layer}.attention.output.LayerNorm", state + attended)
            wide = self._dense(f"{layer}.intermediate.dense", state)
            gelu = wide * (1 + _erf(wide / math.sqrt(2))) / 2
            state = self._norm(
                f"{layer}.output.LayerNorm", state + self._dense(f"{layer}.output.dense", gelu)
            )
        return state.mean(axis=0).tolist()

    def _attend(self, layer, state):
        query, key, value = (
            self._dense(f"{layer}.attention.self.{part}", state)
            .reshape(len(state), self._config["num_attention_heads"], -1)
            .transpose(1, 0, 2)
            for part in ("query", "key", "value")
        )
        scores = query @ key.transpose(0, 2, 1) / math.sqrt(query.shape[-1])
        shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
        return (
            (shares / shares.sum(axis=-1, keepdims=True) @ value).transpose(1, 0, 2).reshape(len(state), -1)
        )

    def _dense(self, name, state):
        return state @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _norm(self, name, state):
        spread = np.sqrt(state.var(axis=-1, keepdims=True) + self._config["layer_norm_eps"])
        scaled = (state - state.mean(axis=-1, keepdims=True)) / spread
        return scaled * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]
