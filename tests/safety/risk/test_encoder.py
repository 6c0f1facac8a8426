import numpy as np
import pytest

from owl_safety.risk.detector import encoder
from owl_safety.risk.detector.classifier import WEIGHTS
from owl_safety.risk.detector.vocabulary import STORY


def exact_dense(weights, name):
    matrix, bias = weights[f"{name}.weight"] * weights[f"{name}.scale"], weights[f"{name}.bias"]
    return lambda x: x @ matrix + bias


@pytest.mark.parametrize("length", [0, 1, 15, 64, encoder.MAX_TOKENS - 1])
def test_integer_products_give_what_floats_would_on_this_processor(length, monkeypatch):
    with np.load(WEIGHTS) as weights:
        rows = [STORY, *np.random.default_rng(length).integers(len(weights["costs"]), size=length)]
        found = encoder.Encoder(weights).logits(rows, "message")
        monkeypatch.setattr(encoder, "_Dense", exact_dense)
        assert found == pytest.approx(encoder.Encoder(weights).logits(rows, "message"), abs=0.1)
