"""Recognises talk of university admission, which safety answers and llm must not look up."""

import re
from functools import cache
from pathlib import Path

from owl_core.files.patterns import compile_pattern, read_bundled
from owl_core.text import fold

_FILE = read_bundled(Path(__file__).with_name("admissions.yaml"))
TERMS: dict[str, str] = _FILE["terms"]


@cache
def _pattern(name: str, part: str = "") -> re.Pattern[str]:
    return compile_pattern(_FILE[name][part] if part else _FILE[name], TERMS)


def is_admission_question(folded: str) -> bool:
    return bool(_pattern("question", "says").search(_pattern("question", "ignore").sub("#", folded)))


def invites_a_figure(folded: str) -> bool:
    return bool(_pattern("invites_a_figure").search(folded))


def is_about_admission(text: str) -> bool:
    return bool(_pattern("topic").search("".join(fold(text).split())))
