"""The numbers, dates, times, quotations and addresses in a text, in a form that can be compared."""

import contextlib
import re
from collections.abc import Iterator
from datetime import date
from decimal import Decimal

from owl_core.text import fold, squeeze

Figure = tuple[str, ...]
"""A kind, then its values."""

_DIGITS = "零〇○一二两三四五六七八九十百千万"
_UNITS = (
    "个月|个小时|个工作日|工作日|小时|分钟|学期|学分|年级|公里|千米"
    "|[年月日号天周点时分秒元角块次节人名位本份张页楼层栋班岁米瓦度门科场件项个%]"
)
_CHINESE_NUMBER = re.compile(
    rf"(?<![统唯万周期拜高初同每任])[{_DIGITS}]+(?={_UNITS})|(?<=[月点])[{_DIGITS}]+(?=[日号分至到])|(?<=百分之)[{_DIGITS}]+"
)
_IDIOM = re.compile("一个|一[点时位件项场]|十分(?!钟)|一年一度")
_YEAR, _DAY = r"(?:(?P<year>\d{4}) ?年 ?)?", r"(?P<day>\d{1,2}) ?[日号]"
_FIGURE = re.compile(
    r"(?P<address>(?:https?://|www\.)[!-~]+[\w/]|[a-z\d._-]+@[a-z\d.-]+\.[a-z]+)"
    r"|(?P<y>\d{4})[-/.](?P<m>\d{1,2})[-/.](?P<d>\d{1,2})(?!\d)"
    rf"|{_YEAR}(?P<month>\d{{1,2}}) ?月(?: ?(?P<first>\d{{1,2}})(?: ?[日号]|(?=[-—–~至到、])))?"
    rf"|{_DAY}(?![楼门馆线])"
    r"|(?P<hour>\d{1,2}) ?(?::(?P<minute>\d\d)|[点时](?:(?P<half>半)|(?P<minutes>\d{1,2})分?)?)"
    r"|(?:周|星期|礼拜)(?P<weekday>[一二三四五六日天])|(?P<grade>[高初][一二三])"
    rf"|(?P<number>\d+(?:,\d{{3}}(?!\d))*(?:\.\d+)?) ?(?P<unit>{_UNITS})?",
    re.ASCII,
)
_QUOTED = re.compile('[“「『《]([^“”「」『』《》]+)[”」』》]|"([^"]+)"')
_SAME_UNIT = {
    "块": "元",
    "名": "人",
    "位": "人",
    "层": "楼",
    "个小时": "小时",
    "个工作日": "工作日",
    "号": "",
}
_SIGNED = re.compile(
    r"(?:[^\d,.;:。、至到于从自起止前]{0,24} ?|(?:发布|发文|印发|落款)?(?:日期|时间) ?: ?)"
    r"(\d{4}) ?[-/.年] ?(\d{1,2}) ?[-/.月] ?(\d{1,2}) ?日? ?(?:印发|发布)?"
)


def whole_date(line: str) -> date | None:
    """The date of a line that says only who issued something, and when."""
    text = _in_digits(line)
    if (found := _SIGNED.fullmatch(text)) and not text.startswith("时间"):
        with contextlib.suppress(ValueError):
            return date(*map(int, found.groups()))
    return None


def unsupported(claim: str, evidence: str) -> list[str]:
    """Those of the claim's figures and quotations that the evidence does not hold, as the claim has them."""
    known = {form for _, figure in _figures(evidence) for form in _implied(figure)}
    missing = [said for said, figure in _figures(claim) if not _holds(figure, known, evidence)]
    quoted = (curly or straight for curly, straight in _QUOTED.findall(claim))
    return [*dict.fromkeys(missing + [each for each in quoted if squeeze(each) not in squeeze(evidence)])]


def _holds(figure: Figure, known: set[Figure], evidence: str) -> bool:
    match figure:
        case ("date", year, month, day) if year:
            # A notice seldom repeats the year that it is signed in.
            undated = ("yearless", month, day) in known and ("number", year, "年") in known
            return figure in known or undated
        case ("number", value, unit) if unit:  # In a table, the unit stands in the heading.
            return figure in known or (("bare", value) in known and unit in evidence)
    return figure in known


def _implied(figure: Figure) -> Iterator[Figure]:
    yield figure
    match figure:
        case ("date", year, month, day):
            yield from (("date", "", month, day), ("date", "", month, ""), ("date", "", "", day))
            if year:
                yield from (("date", year, month, ""), ("number", year, "年"), ("number", year, ""))
            else:
                yield from (("yearless", month, day), ("yearless", month, ""))
        case ("number", value, unit):
            yield ("number", value, "") if unit else ("bare", value)


def _figures(text: str) -> Iterator[tuple[str, Figure]]:
    month, ended = "", 0
    for found in _FIGURE.finditer(_in_digits(text)):
        part = {name: _plain(value) for name, value in found.groupdict("").items()}
        # In 11月10日（周二）至12日, the second day is in the same month.
        month = month if re.fullmatch(r"[-—–~至到、和及() ]*", found.string[ended : found.start()]) else ""
        ended = found.end()
        if part["m"] or part["month"]:
            month = part["m"] or part["month"]
            figure: Figure = ("date", part["y"] or part["year"], month, part["d"] or part["first"])
        elif part["day"]:
            figure = ("date", "", month, part["day"])
        elif part["hour"]:
            figure = (
                "time",
                part["hour"],
                "30" if part["half"] else part["minute"] or part["minutes"] or "0",
            )
        elif part["number"]:
            figure = ("number", part["number"], _SAME_UNIT.get(part["unit"], part["unit"]))
        else:
            figure = ("word", part["address"] or part["grade"] or part["weekday"].replace("天", "日"))
        yield found[0].strip(), figure


def _plain(value: str) -> str:
    """08 is 8, and 1,000.0 is 1000. A telephone number keeps its zeros."""
    if not re.fullmatch(r"\d\d?|[1-9][\d,]*(\.\d+)?|0\.\d+", value):
        return value
    return f"{Decimal(value.replace(',', '')).normalize():f}"


def _in_digits(text: str) -> str:
    from cn2an import cn2an  # It takes a moment to load, and only an upload needs it.

    def digits(found: re.Match[str]) -> str:
        after_hour = found.string[: found.start()].endswith("点")
        if after_hour or not _IDIOM.match(found.string, found.start()):
            with contextlib.suppress(ValueError, KeyError):
                return str(int(cn2an(found[0].replace("○", "〇").replace("〇", "零"), "smart")))
        return found[0]

    return _CHINESE_NUMBER.sub(digits, fold(text))
