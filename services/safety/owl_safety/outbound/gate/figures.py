"""Reads the dates, times and numbers in a text, so that one spelling can be compared with another."""

import re
from dataclasses import dataclass
from typing import Self

from owl_core.text import narrow

_DIGITS = {char: value for value, char in enumerate("零一二三四五六七八九")} | {"〇": 0, "两": 2}
_SPELT = re.compile("[一二三四五六七八九]?十[一二三四五六七八九]?|[零〇一二两三四五六七八九]")
# In a reply, 一 and 两 are mostly words. They are figures only in a date or a time.
_SPELT_IN_A_TIME = re.compile(
    rf"(?:{_SPELT.pattern})月(?:(?:{_SPELT.pattern})[日号])|(?:{_SPELT.pattern})号"
    rf"|(?:(?<=[上中下]午)|(?<=[早晚]上)|(?<=傍晚)|(?!一点))(?:{_SPELT.pattern})点(?:[一二三四五]?十五?)?"
)
_MONTH_OR_DAYS = re.compile(
    r"(?<![\d.])(?:(?P<month>\d\d?)月)?(?P<first>\d\d?)(?:[日号]?[到至—–~-]{1,2}(?P<last>\d\d?)(?=[日号]))?"
    r"(?:[日号](?![楼馆门窗线教])|(?(month)(?![\d:月])|(?!)))"
)
_SHORT_DATE = re.compile(r"(?<![\d.])(?:\d{4}[./-])?(\d\d?)[./-](\d\d?)(?![\d.:])")
_CLOCK = re.compile(r"(?<![\d.:])(\d\d?)(?::(\d\d)|[点时](?:(半)|(\d\d?)分?)?)(?![\d:])")
_NUMBER = re.compile(r"\d{1,12}")


@dataclass(frozen=True)
class Figures:
    dates: frozenset[tuple[int, int]]
    """Month and day. The month is 0 where none has been named."""
    times: frozenset[tuple[int, int]]
    """On a twelve-hour clock."""
    numbers: frozenset[int]

    @classmethod
    def stated_in(cls, text: str) -> Self:
        text = _SPELT_IN_A_TIME.sub(lambda found: _in_digits(found[0]), narrow(text))
        text = re.sub(r"(?<!\d) | (?!\d)", "", text)
        dates, month = set(), 0
        for found in _MONTH_OR_DAYS.finditer(text):
            month = int(found["month"] or month)
            first, last = int(found["first"]), int(found["last"] or found["first"])
            dates |= {(month, day) for day in (first, *range(first, last), last)}
        text = _MONTH_OR_DAYS.sub("#", text)
        times = {
            (int(hour) % 12, 30 if half else int(minute or spoken or 0))
            for hour, minute, half, spoken in _CLOCK.findall(text)
        }
        return cls(frozenset(dates), frozenset(times), _numbers(_CLOCK.sub("#", text)))

    @classmethod
    def held_by(cls, source: str) -> Self:
        """All that a source may be read as saying."""
        stated, source = cls.stated_in(source), narrow(source)
        dates = stated.dates | {(int(month), int(day)) for month, day in _SHORT_DATE.findall(source)}
        without_minutes = _CLOCK.sub(r"\1#", source)
        numbers = _numbers(without_minutes) | _numbers(_in_digits(without_minutes))
        return cls(dates | {(0, day) for _, day in dates}, stated.times, numbers)

    def __bool__(self) -> bool:
        return bool(self.dates or self.times or self.numbers)

    def holds(self, other: "Figures") -> bool:
        return other.dates <= self.dates and other.times <= self.times and other.numbers <= self.numbers


def _numbers(text: str) -> frozenset[int]:
    return frozenset(map(int, _NUMBER.findall(text)))


def _in_digits(text: str) -> str:
    def value(spelt: re.Match[str]) -> str:
        tens, ten, units = spelt[0].partition("十")
        return str(_DIGITS.get(tens, 1) * 10 + _DIGITS.get(units, 0) if ten else _DIGITS[tens])

    return _SPELT.sub(value, text)
