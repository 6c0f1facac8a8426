"""Reads a chat completion in the shapes that OpenAI-compatible servers and relays really send."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from owl_core.contracts.events import Tokens
from owl_llm.provider.usage import read_usage

_WRAPPERS = ("data", "output")
_OUT_OF_TOKENS = (
    "length",
    "max_tokens",
    "max_output_tokens",
    "model_length",
    "model_context_window_exceeded",
)
_SHOWN_PARTS = (None, "text", "output_text")


@dataclass(frozen=True)
class Completion:
    message: dict[str, Any]
    """As the provider sent it, so that reasoning and tool calls can be sent back."""
    cut: bool = False
    """The limit on tokens stopped it."""

    @property
    def text(self) -> str:
        return shown_text(self.message.get("content")).encode(errors="ignore").decode()


@dataclass
class Response:
    message: dict[str, Any] | None = None
    finish: str = ""
    tokens: Tokens | None = None
    error: Any = None

    @property
    def cut(self) -> bool:
        return self.finish.lower() in _OUT_OF_TOKENS


def read_response(text: str) -> Response:
    """Reads a whole answer or a stream of pieces, since some relays stream even when asked not to."""
    response = Response()
    for body in _pieces(text.lstrip("\ufeff")):
        inner = next((body[name] for name in _WRAPPERS if isinstance(body.get(name), dict)), body)
        response.tokens = read_usage(body) or read_usage(inner) or response.tokens
        response.error = body.get("error") or response.error
        choices = inner.get("choices")
        choice = choices[0] if choices and isinstance(choices, list) else inner
        if not isinstance(choice, dict):
            continue
        response.finish = str(choice.get("finish_reason") or response.finish)
        if isinstance(delta := choice.get("delta"), dict):
            _extend(message := response.message or {}, delta)
            response.message = message
        if isinstance(whole := choice.get("message"), dict):
            response.message = whole
        elif isinstance(choice.get("text"), str) and not delta:
            _extend(message := response.message or {}, {"content": choice["text"]})
            response.message = message
    return response


def _pieces(text: str) -> Iterator[dict[str, Any]]:
    whole = _json(text)
    pieces = (
        [whole] if whole is not None else (_json(line.removeprefix("data:")) for line in text.split("\n"))
    )
    return (piece for piece in pieces if isinstance(piece, dict))


def _json(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None


def shown_text(content: Any) -> str:
    """The text for the student. Content may be a list of parts, of which thinking is left out."""
    if isinstance(content, str):
        return content
    parts = content if isinstance(content, list) else [content]
    shown = (
        part.get("text") if part.get("type") in _SHOWN_PARTS and not part.get("thought") else None
        for part in ({"text": each} if isinstance(each, str) else each for each in parts)
        if isinstance(part, dict)
    )
    return "".join(text for text in shown if isinstance(text, str))


def _extend(message: dict[str, Any], delta: dict[str, Any]) -> None:
    for name in ("content", "reasoning_content", "refusal"):
        if text := shown_text(delta.get(name)):
            message[name] = shown_text(message.get(name)) + text
    given = delta.get("tool_calls")
    for place, call in enumerate(given if isinstance(given, list) else ()):
        if isinstance(call, dict) and isinstance(function := call.get("function"), dict):
            calls, index = message.setdefault("tool_calls", []), call.get("index", place)
            if not (own := next((each for each in calls if each.get("index") == index), None)):
                calls.append(own := {"index": index, "id": call.get("id"), "function": {}})
            for name in ("name", "arguments"):
                own["function"][name] = own["function"].get(name, "") + str(function.get(name) or "")
