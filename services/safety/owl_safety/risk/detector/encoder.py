"""A small BERT encoder's forward pass in numpy. It reads students' messages, and her replies for the gate."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

LAYERS = 4
HEADS = 12
MAX_TOKENS = 112
BLOCK_COLUMNS = 64


class _Dense:
    """Stored as int8 and widened once: numpy has no fast integer product.

    It is kept in blocks of columns. BLAS multiplies a small block where it lies, but copies a whole matrix
    first, and for a short message that copy takes as long as the product.
    """

    def __init__(self, weights: Mapping[str, Array], name: str) -> None:
        matrix = weights[f"{name}.weight"].astype(np.float32)
        matrix *= weights[f"{name}.scale"]
        self._blocks = np.stack(np.hsplit(matrix, max(1, matrix.shape[1] // BLOCK_COLUMNS)))
        self._bias = weights[f"{name}.bias"]

    def __call__(self, x: Array) -> Array:
        y: Array = (x @ self._blocks).swapaxes(0, -2).reshape(*x.shape[:-1], -1)
        y += self._bias
        return y


class _Norm:
    def __init__(self, weights: Mapping[str, Array], name: str) -> None:
        self._gain, self._bias = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def __call__(self, x: Array) -> Array:
        width = x.shape[1]
        y: Array = x - x.sum(axis=1, keepdims=True) / width
        y /= np.sqrt(np.vecdot(y, y) / width + 1e-12)[:, None]
        y *= self._gain
        y += self._bias
        return y


class _Layer:
    def __init__(self, weights: Mapping[str, Array], name: str) -> None:
        self._qkv, self._merge, self._up, self._down = (
            _Dense(weights, f"{name}.{part}") for part in ("qkv", "merge", "up", "down")
        )
        self._norm1, self._norm2 = _Norm(weights, f"{name}.norm1"), _Norm(weights, f"{name}.norm2")

    def __call__(self, x: Array) -> Array:
        query, key, value = self._qkv(x).reshape(len(x), 3, HEADS, -1).transpose(1, 2, 0, 3)
        attention = softmax(query @ key.transpose(0, 2, 1) * query.shape[-1] ** -0.5)
        x = self._norm1(x + self._merge((attention @ value).transpose(1, 0, 2).reshape(x.shape)))
        return self._norm2(x + self._down(_gelu(self._up(x))))


class Encoder:
    def __init__(self, weights: Mapping[str, Array]) -> None:
        # The token table stays int8, since a message reads only a few of its rows.
        self._tokens, self._token_scales = weights["tokens.weight"], weights["tokens.scale"]
        self._positions = weights["positions"]
        self._norm = _Norm(weights, "norm")
        self._layers = [_Layer(weights, f"layer{index}") for index in range(LAYERS)]
        self._heads = {name: _Dense(weights, f"head.{name}") for name in ("message", "story", "reply")}

    def logits(self, rows: Sequence[int], head: Literal["message", "story", "reply"]) -> Array:
        x = self._norm(self._tokens[rows] * self._token_scales[rows] + self._positions[: len(rows)])
        for layer in self._layers:
            x = layer(x)
        return self._heads[head](np.concatenate([x.mean(axis=0), x.max(axis=0)]))


def softmax(logits: Array) -> Array:
    powers: Array = np.exp(logits - logits.max(axis=-1, keepdims=True))
    powers /= powers.sum(axis=-1, keepdims=True)
    return powers


def _gelu(x: Array) -> Array:
    y: Array = 0.5 * x * (1 + np.tanh(x * (0.7978846 + 0.0356774 * x * x)))
    return y
