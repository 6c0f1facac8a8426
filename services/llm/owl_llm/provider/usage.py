"""Reads a response's token counts, however the provider spells them."""

from typing import Any

from owl_core.contracts.events import Tokens

MAX_COUNT = 10**9


def read_usage(body: Any) -> Tokens | None:
    """None when the response does not say."""
    usage = body.get("usage") if isinstance(body, dict) else None
    prompt = _count(usage, "prompt_tokens", "input_tokens")
    output = _count(usage, "completion_tokens", "output_tokens")
    miss = _count(usage, "prompt_cache_miss_tokens")
    if prompt is None and output is None and miss is None:
        return None
    hit_spellings = (
        "prompt_cache_hit_tokens",
        "prompt_tokens_details.cached_tokens",
        "input_tokens_details.cached_tokens",
        "cached_tokens",
    )
    hit = _count(usage, *hit_spellings) or 0
    reasoning = _count(
        usage,
        "completion_tokens_details.reasoning_tokens",
        "output_tokens_details.reasoning_tokens",
        "reasoning_tokens",
    )
    if prompt is not None:
        hit = min(hit, prompt)
        miss = prompt - hit
    return Tokens(hit=hit, miss=miss or 0, output=output or 0, reasoning=min(reasoning or 0, output or 0))


def _count(usage: Any, *paths: str) -> int | None:
    for path in paths:
        value = usage
        for name in path.split("."):
            value = value.get(name) if isinstance(value, dict) else None
        if isinstance(value, int | float) and 0 <= value < MAX_COUNT:
            return int(value)
    return None
