"""Strategies that the fuzz tests share. FUZZ_EXAMPLES=5000 makes a long run of them."""

import os

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", 60)),
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)


def made_of(*pieces, most=14):
    """Text that is mostly a format's own syntax, which random characters would rarely hit."""
    odd = ("\x00", "\x85", "\u2028", "\u200d", "\ufeff", "İ", "ß", "²", "٣", "ﷺ", "🦉")
    return st.lists(st.sampled_from(pieces * 2 + odd), max_size=most).map("".join)


def json_with(*words):
    word = st.sampled_from(words)
    leaves = st.none() | st.booleans() | st.integers() | st.floats() | word | st.just("\ud800")
    return st.recursive(
        leaves,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(word, inner, max_size=4),
        max_leaves=10,
    )
