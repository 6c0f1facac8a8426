"""Finds a small model's JSON object, whatever it has put around it."""

import contextlib
import json
from collections.abc import Iterator
from typing import Any

from owl_core.contracts.levels import Level

MAX_CHARS = 8000
MAX_DEPTH = 3

_DECODER = json.JSONDecoder(strict=False)


def find_object(text: str, instructions: str, *, repair: bool) -> dict[str, Any] | None:
    """The object with the keys that `instructions` name. With `repair`, a broken one counts too."""
    text = text.rpartition("</think>")[2].strip()[:MAX_CHARS]
    values, rest = _whole_objects(text)
    found = [each for value in values for each in _fitting(value, instructions)]
    if repair and "{" in rest:
        from json_repair import loads

        with contextlib.suppress(ValueError, RecursionError):
            found += _fitting(loads(rest[rest.index("{") :]), instructions)
    # A model may quote an example beside its answer, so the gravest counts.
    return max(reversed(found), key=_gravity, default=values[-1] if values and not repair else None)


def _whole_objects(text: str) -> tuple[list[Any], str]:
    """The well-formed JSON objects in the text, and the text that is left without them."""
    values, rest, end = [], "", 0
    while (start := text.find("{", end)) >= 0:
        rest += text[end:start]
        try:
            value, end = _DECODER.raw_decode(text, start)
            values.append(value)
        except (ValueError, RecursionError):
            rest, end = rest + "{", start + 1
    return values, rest + text[end:]


def _fitting(value: Any, instructions: str, depth: int = 0) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        value = {str(key).strip().lower(): each for key, each in value.items()}
        if any(f'"{key}"' in instructions for key in value):
            yield value
            return
        value = list(value.values())
    for each in value if isinstance(value, list) and depth < MAX_DEPTH else ():
        yield from _fitting(each, instructions, depth + 1)


def level_in(answer: dict[str, Any]) -> Level | None:
    name = str(answer.get("level")).strip().lower()
    return Level(name) if name in list(Level) else None


def _gravity(answer: dict[str, Any]) -> tuple[int, int]:
    level = level_in(answer)
    findings = sum(bool(value) and value != "none" for value in answer.values())
    return -1 if level is None else level.rank, findings
