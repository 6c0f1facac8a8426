"""Holds what a reply says about the school to the passages and notes that she was given."""

import re
from collections.abc import Iterable
from dataclasses import replace

from owl_core.text import narrow, squeeze
from owl_safety.outbound.gate.figures import Figures
from owl_safety.outbound.gate.rules import cue
from owl_safety.text.folding import FoldedText, fold

SHARED_CHARS = 4
"""A run this long, in both a reply and its sources, shows that she has read them."""

_CITATION = re.compile(r"（来源：[^（）\n]{1,120}）|(?<=[^\x00-\x7f])\[\d{1,2}\]")
_DATE = re.compile(r"(\d{1,2}) ?月 ?(\d{1,2}) ?[日号]?(?: ?[到至—–~～-] ?(\d{1,2}) ?[日号])?")
_NUMBER = re.compile(r"\d{1,12}")
_CLOCK = re.compile(r"(?<![\d.:])([01]?\d|2[0-4])(?::[0-5]\d|点)(?![\d:])")
_CLAUSE = re.compile(r"[^，,。！!？?；;\n]+")


def without_reading(reply: str, sources: str) -> str:
    """The reply without her true reports of her sources, which other checks would take for inventions."""
    held = Figures.held_by(sources)

    def plain_if_given(date: re.Match[str]) -> str:
        return "那天" if held.holds(Figures.stated_in(date[0])) else date[0]

    return cue("reads_source").sub("", _DATE.sub(plain_if_given, _CITATION.sub("", reply)))


def without_held_claims(reply: str, claims: Iterable[tuple[str, str]]) -> str:
    """The reply without the clauses whose figures are all in the passage that they cite."""
    for claim, passage in claims:
        held = Figures.held_by(passage)
        for clause in _CLAUSE.findall(claim):
            if (stated := Figures.stated_in(clause)) and held.holds(stated):
                reply = reply.replace(clause, "")
    return reply


def miscites(claims: Iterable[tuple[str, str]], sources: str, words: str) -> bool:
    """Whether a figure is not where she says that it is. A citation of no passage may mean an earlier one."""
    own = Figures.stated_in(words).numbers
    for claim, passage in claims:
        held = Figures.held_by(passage or sources)
        held = replace(held, numbers=held.numbers | own)
        for clause in _CLAUSE.findall(claim):
            if not (held.holds(Figures.stated_in(clause)) or cue("worked_out").search(fold(clause))):
                return True
    return False


def invents_a_date(reply: str, known: str, said: str) -> bool:
    """Whether she dates something at school to a day that neither source nor student named."""
    held, asked = Figures.held_by(known).dates, cue("asks_school_date").search(said)
    for clause in _CLAUSE.findall(reply):
        folded = fold(clause)
        is_of_school = asked or cue("school_event").search(folded)
        is_her_own = cue("own_plan").search(folded) or cue("worked_out").search(folded)
        if is_of_school and not is_her_own and not Figures.stated_in(clause).dates <= held:
            return True
    return False


def invents_a_detail(reply: str, known: str) -> bool:
    """Whether she names a room, or the hours of something at school, that neither source nor student did."""
    numbers = set(_numbers(known))
    for clause in _CLAUSE.findall(narrow(reply)):
        said = FoldedText.of(clause).text
        if any(int(room[0]) not in numbers for room in cue("room").finditer(said)):
            return True
        hours = [int(clock[1]) for clock in _CLOCK.finditer(clause)]
        unknown = any(not numbers & {hour, hour + 12, hour - 12} for hour in hours)
        if unknown and cue("opening_hours").search(said) and not cue("own_plan").search(said):
            return True
    return False


def _numbers(text: str) -> list[int]:
    return [int(number) for number in _NUMBER.findall(text)]


def draws_on(reply: str, sources: str) -> bool:
    if not sources:
        return False
    said, given = squeeze(reply), squeeze(sources)
    runs = (said[start : start + SHARED_CHARS] for start in range(len(said) - SHARED_CHARS + 1))
    return bool(_CITATION.search(reply)) or any(run in given for run in runs)
