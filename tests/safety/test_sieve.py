"""The sieve may pass a pattern that does not match, and must never hide one that does."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from owl_core.files.sieve import Sieve
from owl_safety.outbound.gate.rules import rulebook
from owl_safety.risk.detector.rulefile import bundled_rules
from tests.fuzz.inputs import seeded

LETTERS = "ab不想"
SHAPES = ("{}{}", "(?:{}|{})", "({}){}", "(?:{})?{}", "(?:{})+{}", "(?:{}){{0,2}}?{}", "(?!{}){}", "(?={}){}")
SOURCES = st.recursive(
    st.sampled_from([*LETTERS, "", ".", "[a不]", "[^a不]", "[a-c]", r"\w", "$", "(?<!a)", "(?i:A)"]),
    lambda inner: st.builds(str.format, st.sampled_from(SHAPES), inner, inner),
    max_leaves=8,
)


def sieve_of(patterns):
    return Sieve((pattern, pattern) for pattern in patterns)


@settings(seeded, max_examples=400)
@given(st.lists(SOURCES, max_size=5), st.lists(st.text(LETTERS + "c", max_size=5), min_size=5, max_size=10))
def test_any_pattern_that_matches_is_a_candidate_in_its_order(sources, texts):
    sieve = sieve_of(patterns := [re.compile(source) for source in sources])
    for text in texts:
        found = [each for each in sieve.candidates(text) if each.search(text)]
        assert found == [each for each in patterns if each.search(text)]


@pytest.mark.parametrize(
    ("source", "text", "passes"),
    [
        ("不想(?:活|过)了", "不想过了", True),
        ("不想(?:活|过)了", "不想吃了", False),
        ("跳楼|割腕", "跳绳伤了手腕", False),
        ("(?i)kms", "KMS", True),
    ],
)
def test_a_pattern_whose_characters_are_missing_is_left_out(source, text, passes):
    assert bool(sieve_of([re.compile(source)]).candidates(text)) == passes


def test_most_shipped_rules_are_not_run_on_an_everyday_line():
    """This fails if a new Python parses patterns in a way that the sieve does not know."""
    crisis = [rule.pattern for rule in bundled_rules().rules]
    gate = [phrase for rule in rulebook().rules for phrase in rule.phrases]
    for patterns in (crisis, gate):
        assert len(sieve_of(patterns).candidates("明天下午要交数学作业，我还差两道题")) < len(patterns) / 5
