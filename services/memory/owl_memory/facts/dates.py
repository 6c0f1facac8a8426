"""Works out which day a student meant by 周四 or 明天, so that she can be told once it has passed."""

import calendar
import contextlib
import re
from collections.abc import Callable
from datetime import date, timedelta

from owl_core.clock import beijing_time
from owl_core.text import narrow

_DIGITS = dict(zip("一二三四五六七八九两日天末", (1, 2, 3, 4, 5, 6, 7, 8, 9, 2, 7, 7, 7), strict=True))
_NUMBER = r"(\d{1,3}|[二三]?十[一二三四五六七八九]?|[一二两三四五六七八九])"
_WEEK = "(?:周|星期|礼拜)"
_DAYS_AHEAD = {"今": 0, "明": 1, "后": 2, "大后": 3}
LOOK_BACK_DAYS = 60
"""A date with no year that lies this little behind is past. One further behind is next year's."""


def day_meant(text: str, said_at: float) -> date | None:
    """The last day that the text speaks of. A span such as 下周 counts by its end."""
    said, days = beijing_time(said_at).date(), []
    # What happens every Thursday never passes.
    text = re.sub(rf"每个?(?:{_WEEK}|月|天|年)[\d一二三四五六七八九十日天末号]*", " ", narrow(text))
    for pattern, read in _READERS:
        for found in pattern.finditer(text):
            with contextlib.suppress(ValueError):  # No such day, as in 2月30日.
                days.append(read(said, *found.groups("")))
        text = pattern.sub(" ", text)
    return max(days, default=None)


def has_passed(day: date, now: float) -> bool:
    return day < beijing_time(now).date()


def _number(text: str) -> int:
    if text.isdecimal():
        return int(text)
    tens, ten, ones = text.rpartition("十")
    return (10 * _DIGITS.get(tens, 1) if ten else 0) + _DIGITS.get(ones, 0)


def _steps(prefix: str) -> int:
    return prefix.count("下") - prefix.count("上")


def _in_month(said: date, ahead: int, day: str) -> date:
    year, month = divmod(said.year * 12 + said.month - 1 + ahead, 12)
    return date(year, month + 1, _number(day) if day else calendar.monthrange(year, month + 1)[1])


def _calendar_day(said: date, year: str, month: str, day: str, until: str = "") -> date:
    if not 1 <= _number(month) <= 12:
        raise ValueError(month)
    ahead, day = _number(month) - said.month, until or day
    if year:
        years = int(year) - said.year if year.isdecimal() else "去今明后".index(year) - 1
        return _in_month(said, ahead + 12 * years, day)
    days = (_in_month(said, ahead + months, day) for months in (-12, 0, 12))
    return next(each for each in days if (said - each).days <= LOOK_BACK_DAYS)


def _day_of_month(said: date, day: str) -> date:
    return _in_month(said, _number(day) < said.day, day)


def _weekday(said: date, prefix: str, day: str) -> date:
    ahead = (_number(day) if day else 7) - said.isoweekday()
    return said + timedelta(ahead + 7 * _steps(prefix) if prefix else ahead % 7)


def _after(said: date, count: str, unit: str) -> date:
    return said + timedelta(_number(count) * {"天": 1, "月": 30}.get(unit, 7))


_FORMS: list[tuple[str, Callable[..., date]]] = [
    (r"(20\d\d)[-./](\d\d?)[-./](\d\d?)", _calendar_day),
    (
        rf"(?:(20\d\d|[去今明后])年)?(?<![高初周期拜]){_NUMBER}月(?!考(?!试))(?:{_NUMBER}(?![模诊])[日号]?(?:[到至~-]{_NUMBER}[日号])?)?",
        _calendar_day,
    ),
    (
        rf"(下下|[上下这本])个?月(?!考)(?:{_NUMBER}[日号])?",
        lambda said, prefix, day: _in_month(said, _steps(prefix), day),
    ),
    ("月[底末]", lambda said: _in_month(said, 0, "")),
    # 下周一模 is next week's first mock exam, and not on its Monday.
    (rf"(下下|[上下这本])个?{_WEEK}([一二三四五六日天末1-7](?![模诊](?![拟考])))?", _weekday),
    (rf"(?:还有|还剩|再过){_NUMBER}个?(天|月|{_WEEK})", _after),
    (rf"{_NUMBER}个?(天|月|{_WEEK})[以之]?后", _after),
    (rf"(?<![一两几])(){_WEEK}([一二三四五六日天末1-7])", _weekday),
    (rf"(?<![\d第]){_NUMBER}号(?![楼线床位选])", _day_of_month),
    (
        "(大后|(?<![然以之最])后|(?<![说聪证])明|今)[天日早晚]",
        lambda said, word: said + timedelta(_DAYS_AHEAD[word]),
    ),
]
_READERS = [(re.compile(form), read) for form, read in _FORMS]
