"""Recognises talk of university admission, which safety answers and llm must not look up."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from owl_core.files.patterns import compile_pattern, read_bundled
from owl_core.text import fold

_FILE = read_bundled(Path(__file__).with_name("admissions.yaml"))
TERMS: dict[str, str] = _FILE["terms"]
NEEDS_SOURCE = "needs_source"
"""Among a turn's notes: unless a notice gives the date, no model is asked and the fixed answer is sent."""


@cache
def _pattern(name: str, part: str = "") -> re.Pattern[str]:
    return compile_pattern(_FILE[name][part] if part else _FILE[name], TERMS)


def _asks(part: str, folded: str) -> bool:
    return bool(_pattern("question", part).search(_pattern("question", "ignore").sub("#", folded)))


def is_admission_question(folded: str) -> bool:
    return _asks("says", folded) or _asks("date", folded)


def asks_only_a_date(folded: str) -> bool:
    return _asks("date", folded) and not (_asks("says", folded) or is_about_admission(folded))


def may_give_the_date(question: str, passages: Iterable[str]) -> bool:
    """Whether any of them names a time, and the exam that was asked about."""
    asked = [exam for exam in _FILE["exams"] if re.search(exam, fold(question))]
    return any(
        _pattern("names_a_time").search(text) and (not asked or re.search("|".join(asked), text))
        for text in map(_joined, passages)
    )


def invites_a_figure(folded: str) -> bool:
    return bool(_pattern("invites_a_figure").search(folded))


def is_about_admission(text: str) -> bool:
    return bool(_pattern("topic").search(_joined(text)))


def is_kept_off_the_web(text: str) -> bool:
    return is_about_admission(text) or bool(_pattern("official_date").search(_joined(text)))


def _joined(text: str) -> str:
    return "".join(fold(text).split())
