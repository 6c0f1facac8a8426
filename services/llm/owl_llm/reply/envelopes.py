"""Takes her words out of a reply that is wholly data: a printed list, a JSON object or a stream of events."""

import re
from typing import Any

from owl_llm.provider.completions import Completion, read_response, shown_text
from owl_llm.reply.cues import cue
from owl_llm.reply.escapes import MAX_LAYERS, parsed

# The fields in which models and relays put the answer, the likeliest first.
_ANSWER_FIELDS = (
    "reply",
    "response",
    "answer",
    "回复",
    "回答",
    "content",
    "text",
    "message",
    "output",
    "result",
    "data",
)
_ASIDE_FIELD = re.compile("think|thought|reason|analy|思考|分析|error", re.IGNORECASE)
_EVENTS = re.compile(r"(?:(?:event|id): ?\S*\s+)*data: ?[{\[]")
_FENCE = re.compile(r"```(?:json)?\s*(.*?)\s*```", re.DOTALL)
_NOTHING = re.compile(r"(?:none|null|nil|undefined|nan|\[done\]|\{\}|\[\])", re.IGNORECASE)
_PRINTED_OBJECT = re.compile(r"(?<!`)(?:\[object \w+\],?|<[\w.]+ object at 0x[0-9a-f]+>)(?!`)")
_PROSE = re.compile(r"[，。！？～]|\w \w.*[.!?]\s*$")


def without_envelope(text: str, words: str = "") -> str:
    """`words` is what the student said. One who asks about programming may well be answered with data."""
    if _EVENTS.match(text):
        return _completion(text)
    if cue("about_data").search(words):
        return text
    for _ in range(MAX_LAYERS):
        bare = found[1] if (found := _FENCE.fullmatch(text)) else text
        if not bare.startswith(("{", "[", "(")) or (inner := _words_in(bare)) is None:
            break
        text = inner.strip()
    return "" if _NOTHING.fullmatch(text) else _PRINTED_OBJECT.sub("", text)


def _completion(printed: str) -> str:
    return Completion(read_response(printed).message or {}).text


def _words_in(printed: str) -> str | None:
    value = parsed(printed)
    if value is None and printed[0] == "{":  # The limit on tokens may have left it open.
        value = parsed(printed + "}") or parsed(printed + '"}')
    if isinstance(value, dict) and value.keys() & {"choices", "error"}:
        return _completion(printed)
    return _answer(value, depth=MAX_LAYERS + 1)


def _answer(value: Any, depth: int, *, named: bool = False) -> str | None:
    """None for data that is an answer itself, such as [1, 2]. `named` says that a field called it one."""
    if isinstance(value, str):
        return value if named or _PROSE.search(value) else None
    if not (depth and isinstance(value, dict | list | tuple)):
        return None
    if isinstance(value, dict):
        if "type" in value and "text" in value:
            return shown_text(value)
        if name := next((name for name in _ANSWER_FIELDS if name in value), None):
            return _answer(value[name] or "", depth - 1, named=True)
        others = (each for name, each in value.items() if not _ASIDE_FIELD.search(str(name)))
        return "\n".join(filter(None, (_answer(each, depth - 1) for each in others))) or None
    if all(isinstance(each, str) for each in value):
        return "\n".join(value) if named or any(map(_PROSE.search, value)) else None
    return "\n".join(filter(None, (_answer(each, depth - 1, named=named) for each in value))) or None
