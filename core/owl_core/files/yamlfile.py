"""Reads YAML as it was written, and names the line of each fault."""

import contextlib
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import TypeAdapter, ValidationError

from owl_core.errors import FileFault
from owl_core.files.textfile import read_text

MAX_SKIPPED_ENTRIES = 100
T = TypeVar("T")

_INDENT = re.compile(r"^[ \t\u3000\xa0]+")
_TIGHT_COMMENT = re.compile("(?:＃|(?<![A-Za-z])#|#(?=[^\x00-\x7f])).*")
_WIDE_DASH = re.compile(r"^( *)(?:－[ \u3000\xa0]*|-[\u3000\xa0]+)")
_WIDE_COLON = re.compile(r"^( *(?:- )?[A-Za-z_][A-Za-z0-9_-]*)(?:：|:(?=[^\x00-\x7f]))[ \u3000\xa0]*")


class _AsWritten(yaml.CSafeLoader):
    """Values stay text, such as 1.10, 010 and 10:30, until a shape asks for a number."""

    yaml_implicit_resolvers = {  # noqa: RUF012 (PyYAML's own table)
        first: [rule for rule in rules if rule[0].endswith((":null", ":merge"))]
        for first, rules in yaml.CSafeLoader.yaml_implicit_resolvers.items()
    }


class YamlFile:
    """A YAML file. If it fails as written, full-width colons, dashes and spaces are tried as ASCII."""

    def __init__(self, path: Path, phrase_lists: Collection[str] = ()) -> None:
        """`phrase_lists` are keys whose items are short phrases, which never hold a comment or wrap."""
        self._phrase_lists = phrase_lists
        self.path, self._written = path, read_text(path).split("\n")
        self._settled = False
        try:
            self._load(self._written)
        except FileFault:
            self._load_mended()

    def parse(self, shape: type[T]) -> T:
        problems = self._problems(shape)
        if problems and not self._settled:
            written = self._lines
            with contextlib.suppress(FileFault):
                self._load_mended()
                self._restore_text(shape)
            if len(self._problems(shape)) > len(problems):
                self._load(written)
        self._settled = True
        if problems and (problems := self._problems(shape)):
            # A misspelt key is reported as both missing and unknown; the unknown one has the line.
            first = min(problems, key=lambda problem: problem["type"] != "extra_forbidden")
            name = ".".join(str(step) for step in first["loc"]) or "the file"
            problem = "is not a known key" if first["type"] == "extra_forbidden" else first["msg"]
            raise self.fault(first["loc"], f"{name}: {problem}")
        return TypeAdapter(shape).validate_python(self.data)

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

    def _problems(self, shape: type[T]) -> list[Any]:
        try:
            TypeAdapter(shape).validate_python(self.data)
        except ValidationError as error:
            return error.errors()
        return []

    def _load(self, lines: list[str]) -> None:
        try:
            loader = _AsWritten("\n".join(lines))
            root = loader.get_single_node()
            self._refuse_repeated_keys(root)
            self._part_phrases(root, lines)
            self.data: Any = loader.construct_document(root) if root else {}
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark or error.context_mark
            line = mark.line + 1 if mark else None
            raise FileFault(self.path, f"is not valid YAML: {error.problem}", line) from None
        except (yaml.YAMLError, ValueError) as error:
            raise FileFault(self.path, f"is not valid YAML: {error}") from None
        except (LookupError, AttributeError, TypeError):  # PyYAML trusts a value to fit its !!tag.
            raise FileFault(self.path, "is not valid YAML: a value does not fit its !! tag") from None
        except RecursionError:
            raise FileFault(self.path, "is nested too deeply") from None
        self._root: yaml.Node | None = root
        self._lines = lines

    def _load_mended(self) -> None:
        self._load([_WIDE_COLON.sub(r"\1: ", _with_plain_dash(line)) for line in self._written])
        lines = list(self._lines)
        for node in _nodes(self._root):
            if isinstance(node, yaml.ScalarNode) and node.style in ("|", ">"):
                for number in range(node.start_mark.line + 1, min(node.end_mark.line + 1, len(lines))):
                    if number < node.end_mark.line or node.end_mark.column:
                        lines[number] = _with_plain_indent(self._written[number])
        self._load(lines)

    def _restore_text(self, shape: type[T]) -> None:
        """A list item that should be text, such as `- OK：好`, gets its colon back."""
        lines = list(self._lines)
        for problem in self._problems(shape):
            if problem["type"] == "string_type" and isinstance(next(reversed(problem["loc"]), ""), int):
                number = self.line_of(problem["loc"]) - 1
                lines[number] = _with_plain_dash(self._written[number])
        self._load(lines)

    def _part_phrases(self, root: yaml.Node | None, lines: list[str]) -> None:
        for node in _nodes(root):
            for key, items in node.value if isinstance(node, yaml.MappingNode) else ():
                if str(key.value) in self._phrase_lists and isinstance(items, yaml.SequenceNode):
                    in_brackets = bool(items.flow_style)
                    items.value = [
                        each for item in items.value for each in _phrases(item, lines, in_brackets)
                    ]

    def _refuse_repeated_keys(self, root: yaml.Node | None) -> None:
        """YAML keeps only the last of two equal keys, which would drop an edit in silence."""
        for node in _nodes(root):
            seen = set()
            for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
                if str(key.value) in seen:
                    raise FileFault(self.path, f"{key.value} appears twice", key.start_mark.line + 1)
                seen.add(str(key.value))


def read_yaml(path: Path, shape: type[T]) -> T:
    return YamlFile(path).parse(shape)


def read_good_entries(
    path: Path, build: Callable[[YamlFile], T], *, depth: int, phrase_lists: Collection[str] = ()
) -> T | None:
    """`build` on the file less its faulty entries, which lie `depth` keys down. None if it is past saving."""
    with contextlib.suppress(Exception):  # The caller has already reported why the file does not load.
        file = YamlFile(path, phrase_lists)
        for _ in range(MAX_SKIPPED_ENTRIES + 1):
            try:
                return build(file)
            except FileFault as fault:
                if not file.drop(fault.place[:depth]):
                    break
    return None


def _nodes(root: yaml.Node | None) -> Iterator[yaml.Node]:
    waiting, visited = [root] if root else [], set()
    while waiting:
        if id(node := waiting.pop()) not in visited:
            visited.add(id(node))
            yield node
            if isinstance(node, yaml.CollectionNode):
                waiting += [each[1] if isinstance(each, tuple) else each for each in reversed(node.value)]


def _phrases(item: yaml.Node, lines: list[str], in_brackets: bool) -> Iterator[yaml.Node]:
    """YAML joins an unquoted item to a comment with no space before it, and to a next line with no dash."""
    if not isinstance(item, yaml.ScalarNode) or item.style or not item.value:
        yield item
        return
    start, end = item.start_mark, item.end_mark
    for number in range(start.line, end.line + 1):
        line = lines[number][: end.column if number == end.line else None]
        line = _TIGHT_COMMENT.sub("", line[start.column if number == start.line else 0 :])
        mark = yaml.Mark("", 0, number, 0, None, 0)
        for text in re.split("[，、；]", line) if in_brackets else [line]:
            if phrase := (text.strip() if number == start.line else text.strip().lstrip("-－ ")):
                yield yaml.ScalarNode("tag:yaml.org,2002:str", phrase, mark, mark)


def _with_plain_indent(line: str) -> str:
    return _INDENT.sub(lambda indent: re.sub("[\t\u3000]", "  ", indent[0]).replace("\xa0", " "), line)


def _with_plain_dash(line: str) -> str:
    return _WIDE_DASH.sub(r"\1- ", _with_plain_indent(line))
