"""One narrow layer that has learnt to guess the encoder's reading of a conversation."""

from collections.abc import Mapping

import numpy as np

from owl_safety.risk.detector.encoder import Array, pool


class Estimator:
    def __init__(self, weights: Mapping[str, Array]) -> None:
        self._hidden, self._places, self._weight, self._bias = (
            weights[f"estimate.{name}"] for name in ("hidden", "places", "weight", "bias")
        )

    def log_odds(self, meanings: Array) -> float:
        """Places count from the end, where the newest message is."""
        x = np.maximum(meanings @ self._hidden + self._places[-len(meanings) :], 0)
        return float(pool(x) @ self._weight + self._bias)
