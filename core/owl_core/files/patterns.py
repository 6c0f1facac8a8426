"""Regular expressions kept in YAML, with named terms to build them from."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

_TERM = re.compile(r"<([a-z_]+)>")
# `~5` stands for up to five characters within one clause, and `~~5` within one sentence.
_GAP = re.compile(r"(~~?)(\d+)")

_GROUP = re.compile(r"(?<![\\\[])\((?!\?)")

Source = str | list[str]


def read_bundled(path: Path) -> Any:
    """For OWL's own files, whose values have YAML's types."""
    return yaml.load(path.read_text("utf-8"), yaml.CSafeLoader)


def compile_pattern(source: Source, terms: Mapping[str, Source], not_in_gaps: str = "") -> re.Pattern[str]:
    """Compile a pattern, or a list of alternatives. Spaces are for the reader; `_` matches one."""

    def gap(found: re.Match[str]) -> str:
        comma = "，" if found[1] == "~" else ""
        return f"[^{comma}。？{not_in_gaps}]{{0,{found[2]}}}?"

    # Groups only group, and matching is faster when they capture nothing.
    return re.compile(_GROUP.sub("(?:", _GAP.sub(gap, _expand(source, terms))).replace("_", " "))


def _expand(source: Source, terms: Mapping[str, Source]) -> str:
    pattern = "".join((source if isinstance(source, str) else "|".join(source)).split())
    return _TERM.sub(lambda term: f"(?:{_expand(terms[term[1]], terms)})", pattern)
