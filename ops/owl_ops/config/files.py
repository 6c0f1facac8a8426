"""Reads `.env` and `owl.toml` as people type them, full-width punctuation included."""

import io
import json
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args, get_origin

from dotenv.parser import parse_stream
from pydantic import SecretStr

from owl_core.errors import FileFault
from owl_core.files.textfile import read_text, replacing
from owl_core.text import narrow
from owl_ops.language import tr

_WIDE_ASSIGNMENT = re.compile(r"^([\w \t\u3000\xa0]++)[=＝：][ \t\u3000\xa0]*", re.MULTILINE)
_CURLY_VALUE = re.compile(r"^([^=\n]*+)=[“”‘’＂](.*)[“”‘’＂][ \t]*+$", re.MULTILINE)
_STRING_OR_SYNTAX = re.compile(
    r""""(?:[^"\\\n]|\\.)*+"?|'[^'\n]*'|#.*|[“”‘＂](?P<curly>[^“”’＂\n]*)[“”’＂]|(?P<wide>[^\x00-\x7f])"""
)
_URL = re.compile("[A-Za-z][A-Za-z0-9+]*://")
_BETWEEN_URLS = rf"[,，、;；\s]++(?={_URL.pattern}|$)"
"""A URL may hold commas of its own."""
_BRACKETS = {"【": "[", "】": "]", "。": ".", "、": ","}


def read_dotenv(path: Path) -> dict[str, str]:
    """A name that is left empty further down, as the template leaves it, keeps its value."""
    values: dict[str, str] = {}
    for name, value, _ in _bindings(path):
        values[name] = value or values.get(name, "")
    return values


def update_dotenv(path: Path, changes: dict[str, str]) -> None:
    """Changes lines in place, so that the operator's comments and order survive."""
    lines = read_text(path).splitlines() if path.is_file() else []
    for name, value in changes.items():
        line = f"{name}={value}" if re.fullmatch(r"[\w./:-]*", value) else f"{name}='{value}'"
        places = [
            place for place, old in enumerate(lines) if re.match(rf"\s*(export )?{name}\s*[=＝：]", old)
        ]
        if places:
            lines[places[-1]] = line
        else:
            lines.append(line)
    with replacing(path) as draft:
        draft.write_text("\n".join(lines) + "\n", "utf-8")


def repeated_names(path: Path) -> Iterator[tuple[str, int, int, bool]]:
    """Each that is given another value, with the earlier line, the later, and whether that is empty."""
    earlier: dict[str, tuple[str, int]] = {}
    for name, value, line in _bindings(path):
        old, first = earlier.get(name.upper(), ("", 0))
        if old not in ("", value):
            yield name, first, line, not value
        if value:
            earlier[name.upper()] = value, line


def names(path: Path) -> Iterator[tuple[str, int]]:
    """Each that is given a value, with its line."""
    return ((name, line) for name, value, line in _bindings(path) if value)


def _bindings(path: Path) -> Iterator[tuple[str, str, int]]:
    text = re.sub(r"(?m)^[ \u3000]*＃", "#", read_text(path))
    text = _WIDE_ASSIGNMENT.sub(lambda found: narrow(found[1]).strip() + "=", text)
    for binding in parse_stream(io.StringIO(_CURLY_VALUE.sub(r"\1='\2'", text))):
        original = binding.original.string
        line = binding.original.line + original[: len(original) - len(original.lstrip())].count("\n")
        if binding.error or (binding.key and binding.value is None):
            raise FileFault(path, tr("write each line as NAME=value"), line)
        if binding.key:
            yield binding.key, binding.value or "", line


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(_with_ascii_syntax(read_text(path)))
    except RecursionError:
        raise FileFault(path, tr("is nested too deeply")) from None
    except ValueError as error:
        line = re.search(r"line (\d+)", str(error))
        raise FileFault(
            path, tr("is not valid TOML: {error}", error=error), int(line[1]) if line else None
        ) from None


def read_secrets(folder: Path, prefix: str) -> dict[str, str]:
    """Each file in or under `folder` whose name starts with `prefix` holds the variable of that name."""
    if not folder.is_dir():
        raise FileFault(folder, tr("is not a folder"))
    return {path.name: read_text(path) for path in sorted(folder.rglob(f"{prefix}*")) if path.is_file()}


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
        between = _BETWEEN_URLS if _URL.match(text) else "[,，、;；]"
        return [item.strip() for item in re.split(between, text) if item.strip()]
    try:
        return json.loads(plain)
    except (ValueError, RecursionError):
        example = '{"name": "value"}' if origin is dict else '["first", "second"]'
        raise ValueError(tr("write it as JSON, such as {example}", example=example)) from None


def _with_ascii_syntax(text: str) -> str:
    def mend(found: re.Match[str]) -> str:
        if found["curly"] is not None:
            return f'"{found["curly"]}"'
        if wide := found["wide"]:
            return _BRACKETS.get(wide) or narrow(wide)
        return found[0]

    return _STRING_OR_SYNTAX.sub(mend, text)
