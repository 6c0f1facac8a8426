"""Reads `.env` and `owl.toml` as people type them, full-width punctuation included."""

import io
import json
import re
import tomllib
from pathlib import Path
from typing import Any, get_args, get_origin

from dotenv.parser import parse_stream
from pydantic import SecretStr

from owl_core.errors import FileFault
from owl_core.files.textfile import read_text
from owl_core.text import narrow

_WIDE_ASSIGNMENT = re.compile(r"^([\w \t\u3000\xa0]++)[=＝：][ \t\u3000\xa0]*", re.MULTILINE)
_CURLY_VALUE = re.compile(r"^([^=\n]*+)=[“”‘’＂](.*)[“”‘’＂][ \t]*+$", re.MULTILINE)
_STRING_OR_SYNTAX = re.compile(
    r""""(?:[^"\\\n]|\\.)*+"?|'[^'\n]*'|#.*|[“”‘＂](?P<curly>[^“”’＂\n]*)[“”’＂]|(?P<wide>[^\x00-\x7f])"""
)
_BRACKETS = {"【": "[", "】": "]", "。": ".", "、": ","}


def read_dotenv(path: Path) -> dict[str, str]:
    text = re.sub(r"(?m)^[ \u3000]*＃", "#", read_text(path))
    text = _WIDE_ASSIGNMENT.sub(lambda found: narrow(found[1]).strip() + "=", text)
    values = {}
    for binding in parse_stream(io.StringIO(_CURLY_VALUE.sub(r"\1='\2'", text))):
        if binding.error or (binding.key and binding.value is None):
            original = binding.original.string
            blank_lines = original[: len(original) - len(original.lstrip())].count("\n")
            raise FileFault(path, "write each line as NAME=value", binding.original.line + blank_lines)
        if binding.key:
            values[binding.key] = binding.value or ""
    return values


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(_with_ascii_syntax(read_text(path)))
    except RecursionError:
        raise FileFault(path, "is nested too deeply") from None
    except ValueError as error:
        line = re.search(r"line (\d+)", str(error))
        raise FileFault(path, f"is not valid TOML: {error}", int(line[1]) if line else None) from None


def as_typed(text: str, annotation: Any) -> Any:
    """Prepares a variable's text for a setting of that type. Free text, paths and secrets stay as typed."""
    text, origin = text.strip(), get_origin(annotation)
    if (
        not text
        or annotation is str
        or ({Path, SecretStr} & {annotation, *get_args(annotation)} and origin is not list)
    ):
        return text
    if origin not in (list, tuple, dict):
        return narrow(text).replace("。", ".")
    plain = _with_ascii_syntax(text)
    if origin is not dict and not plain.startswith("["):
        return [item.strip() for item in re.split("[,，、]", text) if item.strip()]
    try:
        return json.loads(plain)
    except (ValueError, RecursionError):
        example = '{"name": "value"}' if origin is dict else '["first", "second"]'
        raise ValueError(f"write it as JSON, such as {example}") from None


def _with_ascii_syntax(text: str) -> str:
    def mend(found: re.Match[str]) -> str:
        if found["curly"] is not None:
            return f'"{found["curly"]}"'
        if wide := found["wide"]:
            return _BRACKETS.get(wide) or narrow(wide)
        return found[0]

    return _STRING_OR_SYNTAX.sub(mend, text)
