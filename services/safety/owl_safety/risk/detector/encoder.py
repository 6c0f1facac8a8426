"""A small BERT encoder's forward pass. It reads students' messages, and her replies for the gate."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numkong
import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

LAYERS = 4
HEADS = 12
MAX_TOKENS = 112

Head = Literal["message", "reply"]


class _Dense:
    """Multiplies in int8, which numpy cannot do quickly. Each token's row is scaled to fill the range."""

    def __init__(self, weights: Mapping[str, Array], name: str) -> None:
        self._matrix = numkong.dots_pack(np.ascontiguousarray(weights[f"{name}.weight"].T))
        self._scale, self._bias = weights[f"{name}.scale"], weights[f"{name}.bias"]

    def __call__(self, x: Array) -> Array:
        step = np.abs(x).max(axis=1, keepdims=True) / 127
        whole = np.rint(x / step).astype(np.int8)
        y: Array = np.asarray(numkong.dots_packed(whole, self._matrix)).astype(np.float32)
        y *= step
        y *= self._scale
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
        queries, keys, values = self._qkv(x).reshape(len(x), 3, HEADS, -1).transpose(1, 2, 0, 3)
        attention = softmax(queries @ keys.transpose(0, 2, 1) * queries.shape[-1] ** -0.5)
        mixed = (attention @ values).transpose(1, 0, 2)
        x = self._norm1(x + self._merge(mixed.reshape(x.shape)))
        return self._norm2(x + self._down(_gelu(self._up(x))))


class Encoder:
    def __init__(self, weights: Mapping[str, Array]) -> None:
        # The token table stays int8, since a message reads only a few of its rows.
        self._tokens, self._token_scales = weights["tokens.weight"], weights["tokens.scale"]
        self._positions = weights["positions"]
        self._norm = _Norm(weights, "norm")
        self._layers = [_Layer(weights, f"layer{index}") for index in range(LAYERS)]
        self._heads = {name: _head(weights, f"head.{name}") for name in ("message", "reply")}

    def logits(self, rows: Sequence[int], head: Head) -> Array:
        x = self._norm(self._tokens[rows] * self._token_scales[rows] + self._positions[: len(rows)])
        for layer in self._layers:
            x = layer(x)
        matrix, bias = self._heads[head]
        logits: Array = pool(x) @ matrix + bias
        return logits

    def meanings(self, rows: Sequence[int]) -> Array:
        """Each token by itself, before any layer has read them together."""
        return self._norm(self._tokens[rows] * self._token_scales[rows])


def _head(weights: Mapping[str, Array], name: str) -> tuple[Array, Array]:
    return weights[f"{name}.weight"] * weights[f"{name}.scale"], weights[f"{name}.bias"]


def pool(x: Array) -> Array:
    return np.concatenate([x.mean(axis=0), x.max(axis=0)])


def softmax(logits: Array) -> Array:
    powers: Array = np.exp(logits - logits.max(axis=-1, keepdims=True))
    powers /= powers.sum(axis=-1, keepdims=True)
    return powers


def _gelu(x: Array) -> Array:
    y: Array = 0.5 * x * (1 + np.tanh(x * (0.7978846 + 0.0356774 * x * x)))
    return y
