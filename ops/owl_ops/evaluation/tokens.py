"""Estimates how many tokens a text takes."""

import math

TOKENS_PER_WIDE_CHAR, TOKENS_PER_ASCII_CHAR = 0.6, 0.3
"""DeepSeek's published rule of thumb. The ledger has the real counts."""


def estimate_tokens(text: str) -> int:
    plain = len(text.encode("ascii", "ignore"))
    return math.ceil(plain * TOKENS_PER_ASCII_CHAR + (len(text) - plain) * TOKENS_PER_WIDE_CHAR)
