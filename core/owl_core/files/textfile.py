"""Reads the files that operators edit, however their editor saved them."""

import codecs
import contextlib
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import TypeAdapter, ValidationError

from owl_core.errors import FileFault

MAX_FILE_BYTES = 2 * 2**20
MAX_SKIPPED_ENTRIES = 100

T = TypeVar("T")

_INDENT = re.compile(r"^[ \t\u3000\xa0]+", re.MULTILINE)
_WIDE_DASH = re.compile(r"^( *)(?:－[ \u3000\xa0]*|-[\u3000\xa0]+)", re.MULTILINE)
_WIDE_COLON = re.compile(
    r"^( *(?:- )?[A-Za-z_][A-Za-z0-9_-]*)(?:：|:(?=[^\x00-\x7f]))[ \u3000\xa0]*", re.MULTILINE
)
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def decode(raw: bytes) -> str:
    """UTF-8 or UTF-16 with or without Windows habits, else GBK. Raises UnicodeDecodeError."""
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = raw.decode("utf-16")
    else:
        try:
            text = raw.decode("utf-8")
        except UnicodeDecodeError as as_utf8:
            try:
                text = raw.decode("gb18030")
            except UnicodeDecodeError as as_gbk:
                raise max(as_utf8, as_gbk, key=lambda error: error.start) from None
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, max_bytes: int = MAX_FILE_BYTES) -> str:
    try:
        with path.open("rb") as file:
            raw = file.read(max_bytes + 1)
    except OSError as error:
        raise FileFault(path, f"cannot be read ({error.strerror})") from None
    if len(raw) > max_bytes:
        raise FileFault(path, f"is larger than the limit of {max_bytes:,} bytes")
    try:
        text = decode(raw)
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise FileFault(path, "is not UTF-8, UTF-16 or GBK text; save it as UTF-8", line) from None
    if "\0" in text:
        raise FileFault(
            path, "is not plain text; save it as UTF-8", text.count("\n", 0, text.index("\0")) + 1
        )
    return text


class YamlFile:
    """A parsed YAML file that can say on which line each value stands."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            loader = _LOADER(_with_ascii_syntax(read_text(path)))
            self._root: yaml.Node | None = loader.get_single_node()
            self._refuse_repeated_keys(self._root, set())
            self.data: Any = loader.construct_document(self._root) if self._root else {}
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark or error.context_mark
            raise FileFault(
                path, f"is not valid YAML: {error.problem}", mark.line + 1 if mark else None
            ) from None
        except (yaml.YAMLError, ValueError) as error:
            raise FileFault(path, f"is not valid YAML: {error}") from None
        except (LookupError, AttributeError, TypeError):  # PyYAML trusts a value to fit its !!tag.
            raise FileFault(path, "is not valid YAML: a value does not fit its !! tag") from None
        except RecursionError:
            raise FileFault(path, "is nested too deeply") from None

    def parse(self, shape: type[T]) -> T:
        try:
            return TypeAdapter(shape).validate_python(self.data)
        except ValidationError as error:
            # A misspelt key is reported as both missing and unknown; the unknown one has the line.
            first = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
            name = ".".join(str(step) for step in first["loc"]) or "the file"
            problem = "is not a known key" if first["type"] == "extra_forbidden" else first["msg"]
            raise self.fault(first["loc"], f"{name}: {problem}") from None

    def fault(self, place: Sequence[str | int], problem: str) -> FileFault:
        fault = FileFault(self.path, problem, self.line_of(place))
        fault.place = place
        return fault

    def drop(self, place: Sequence[str | int]) -> bool:
        """Removes the deepest key or index of `place` that exists. False if none does."""
        found: tuple[Any, str | int] | None = None
        value = self.data
        with contextlib.suppress(LookupError, TypeError):
            for step in place:
                if isinstance(value, str):
                    break
                found, value = (value, step), value[step]
        if found:
            del found[0][found[1]]
        return found is not None

    def line_of(self, place: Sequence[str | int]) -> int:
        """The line of the deepest key or index of `place` that exists."""
        node, line = self._root, 0
        for step in place:
            if isinstance(node, yaml.MappingNode):
                for key, value in node.value:
                    if key.value == str(step):
                        node, line = value, key.start_mark.line
                        break
            elif isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
                line = node.value[step].start_mark.line
                node = node.value[step]
        return line + 1

    def _refuse_repeated_keys(self, node: yaml.Node | None, visited: set[int]) -> None:
        """YAML keeps only the last of two equal keys, which would drop an edit in silence."""
        if id(node) in visited:
            return
        visited.add(id(node))
        if isinstance(node, yaml.SequenceNode):
            for child in node.value:
                self._refuse_repeated_keys(child, visited)
        elif isinstance(node, yaml.MappingNode):
            seen = set()
            for key, child in node.value:
                if str(key.value) in seen:
                    raise FileFault(self.path, f"{key.value} appears twice", key.start_mark.line + 1)
                seen.add(str(key.value))
                self._refuse_repeated_keys(child, visited)


def read_yaml(path: Path, shape: type[T]) -> T:
    return YamlFile(path).parse(shape)


def read_good_entries(path: Path, build: Callable[[YamlFile], T], *, depth: int) -> T | None:
    """`build` on the file less its faulty entries, which lie `depth` keys down. None if it is past saving."""
    with contextlib.suppress(Exception):  # The caller has already reported why the file does not load.
        file = YamlFile(path)
        for _ in range(MAX_SKIPPED_ENTRIES + 1):
            try:
                return build(file)
            except FileFault as fault:
                if not file.drop(fault.place[:depth]):
                    break
    return None


def _with_ascii_syntax(text: str) -> str:
    """Undoes what a Chinese input method does to indents, list dashes and the colon after a key."""
    text = _INDENT.sub(lambda indent: re.sub("[\t\u3000]", "  ", indent[0]).replace("\xa0", " "), text)
    return _WIDE_COLON.sub(r"\1: ", _WIDE_DASH.sub(r"\1- ", text))
