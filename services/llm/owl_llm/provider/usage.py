"""Reads a response's token counts, however the provider spells them."""

import json
from typing import Any

from owl_core.contracts.events import Tokens

MAX_COUNT = 10**9


def read_usage(body: Any) -> Tokens | None:
    """None when the response does not say."""
    usage = body.get("usage") if isinstance(body, dict) else None
    prompt = _count(usage, "prompt_tokens", "input_tokens")
    output = _count(usage, "completion_tokens", "output_tokens")
    miss = _count(usage, "prompt_cache_miss_tokens")
    total = _count(usage, "total_tokens")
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
    prompt, output = prompt or (hit + miss if miss is not None else 0), output or 0
    if total and prompt:  # Some leave thinking out of the output.
        output = max(output, total - prompt)
    elif total:
        prompt = max(0, total - output)
    if not prompt and not output:
        return None
    hit = min(hit, prompt)
    return Tokens(hit=hit, miss=prompt - hit, output=output, reasoning=min(reasoning or 0, output))


def with_gaps_filled(tokens: Tokens, request: Any, answer: Any) -> Tokens:
    """Estimates counts that the provider left out, on the high side: one token for each character."""
    miss = tokens.miss if tokens.hit + tokens.miss else len(json.dumps(request, ensure_ascii=False))
    said = sum(len(str(value)) for name, value in (answer or {}).items() if value and name != "role")
    return tokens.model_copy(update={"miss": miss, "output": tokens.output or said})


def most_tokens(request: dict[str, Any]) -> Tokens | None:
    """For plain text: a token for each character, none cached, and the longest answer allowed."""
    output = request.get("max_tokens") or request.get("max_completion_tokens")
    sent = sum(len(message["content"]) for message in request["messages"])
    return Tokens(miss=sent, output=output) if output else None


def _count(usage: Any, *paths: str) -> int | None:
    for path in paths:
        value = usage
        for name in path.split("."):
            value = value.get(name) if isinstance(value, dict) else None
        if isinstance(value, int | float) and 0 <= value < MAX_COUNT:
            return int(value)
    return None
