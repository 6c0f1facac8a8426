"""Holds what a reply says about the school to the passages and notes that she was given."""

import re

from owl_core.text import narrow, squeeze
from owl_safety.outbound.gate.rules import cue
from owl_safety.text.folding import FoldedText

SHARED_CHARS = 4
"""A run this long, in both a reply and its sources, shows that she has read them."""
DAYS_AFTER_MONTH = 3
"""How many numbers after a month may be its days, as in 1月25日、26日和27日."""

_CITATION = re.compile(r"（来源：[^（）\n]{1,120}）|(?<=[^\x00-\x7f])\[\d{1,2}\]")
_DATE = re.compile(r"(\d{1,2}) ?月 ?(\d{1,2}) ?[日号]?(?: ?[到至—–~～-] ?(\d{1,2}) ?[日号])?")
_NUMBER = re.compile(r"\d{1,12}")
_CLOCK = re.compile(r"(?<![\d.:])([01]?\d|2[0-4])(?::[0-5]\d|点)(?![\d:])")
_CLAUSE = re.compile(r"[^，,。！!？?；;\n]+")


def without_reading(reply: str, sources: str) -> str:
    """The reply without her true reports of her sources, which other checks would take for inventions."""
    numbers = _numbers(sources)
    dates = {
        (month, day)
        for place, month in enumerate(numbers)
        for day in numbers[place + 1 : place + 1 + DAYS_AFTER_MONTH]
    }

    def plain_if_given(date: re.Match[str]) -> str:
        given = all((int(date[1]), int(day)) in dates for day in date.groups()[1:] if day)
        return "那天" if given else date[0]

    return cue("reads_source").sub("", _DATE.sub(plain_if_given, _CITATION.sub("", reply)))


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
