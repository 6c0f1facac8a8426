"""What a provider sends back."""

import json

from hypothesis import example, given
from hypothesis import strategies as st

from owl_core.contracts.levels import Kind, Level
from owl_llm.provider.client import ModelFailure, _read
from owl_llm.provider.metering import MeteredCall
from owl_llm.provider.usage import MAX_COUNT, read_usage
from owl_safety.risk.judgement import read_opinion
from tests.fuzz.inputs import json_with, seeded

COUNTS = ("prompt_tokens", "input_tokens", "completion_tokens", "prompt_cache_hit_tokens")
DETAILS = ("prompt_cache_miss_tokens", "prompt_tokens_details", "cached_tokens", "reasoning_tokens")
usages = st.dictionaries(st.sampled_from(COUNTS + DETAILS), st.integers(-5, 500) | json_with(*DETAILS))
anything = json_with("choices", "message", "content", "text", "finish_reason", "error", "content_filter")
choices = st.fixed_dictionaries(
    {"message": anything | st.fixed_dictionaries({"content": anything})}, optional={"finish_reason": anything}
)
bodies = st.fixed_dictionaries(
    {"choices": st.lists(choices | anything, max_size=2) | anything, "usage": usages},
    optional={"error": anything},
)
opinions = json_with("level", "kind", " HIGH ", *map(str, Level), *map(str, Kind))


@seeded
@given(usages)
def test_counts_are_whole_bounded_and_add_up(usage):
    if tokens := read_usage({"usage": usage}):
        assert all(type(count) is int and 0 <= count < MAX_COUNT for _, count in tokens)
        assert tokens.reasoning <= tokens.output
    if type(prompt := usage.get("prompt_tokens")) is int and 0 < prompt < MAX_COUNT:
        assert tokens.hit + tokens.miss == prompt


@seeded
@given(bodies | anything, st.none() | st.integers(0, 60))
def test_any_response_is_storable_text_or_a_named_failure_and_its_usage_is_kept(body, cut):
    text, call = json.dumps(body)[:cut], MeteredCall()
    try:
        outcome = _read(text, {}, call).text
    except ModelFailure as failure:
        outcome = failure.reason
    assert outcome.encode().decode() == outcome
    if cut is None and (reported := read_usage(body)):
        assert all(getattr(call.tokens, name) == count for name, count in reported if count)


@seeded
@given(opinions.map(json.dumps) | st.text(max_size=20))
@example("[" * 8000)
@example('{"level": ' + "9" * 5000 + "}")
def test_any_opinion_is_a_kind_or_nothing(text):
    assert (said := read_opinion(text)) is None or said.kind in Kind


@seeded
@given(st.sampled_from(list(Level)), opinions)
def test_no_kind_lowers_the_level_that_was_named(level, kind):
    assert read_opinion(json.dumps({"level": level, "kind": kind})).kind.level.is_crisis >= level.is_crisis
