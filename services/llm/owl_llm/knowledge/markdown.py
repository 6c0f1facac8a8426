"""Splits a Markdown file into sections that know their headings, lines and dates."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

from owl_core.errors import FileFault
from owl_core.files.textfile import read_text
from owl_core.text import fold
from owl_llm.knowledge.furniture import CONTENTS, front_matter_lines, is_furniture, without_images
from owl_llm.knowledge.passage import Validity

MAX_HEADING_CHARS = 60

_HEADING = re.compile(r"([#＃]{1,6})(?![#＃])\s*(\S.*)")
_FIELD = re.compile(
    r"(?:[-*+－＊•·–—]\s*|\d{1,2}[.、]\s*)?\*{0,2}([^:：*]{1,16})\*{0,2}\s?[:：](?:\*\*)?(.*)"
)
_RULE = re.compile(r"[-*_=]{3,}")
_INVISIBLE = re.compile("[\u200b-\u200f\u2060\ufeff]")
_DATE = re.compile(r"(\d{4})[-/.年](\d{1,2})[-/.月](\d{1,2})[日号]?")
_SPAN = re.compile(r"[从自]?(?P<first>.*?[\d日号])起?(?:至|到|to|[~〜—–]+|-+(?=\d{4}))(?P<last>.+?)止?")
_OPEN_ENDED = re.compile("今|长期|永久|长期有效")
_NO_COLON = re.compile(r"(有效期[从自至到]?) ?(\d{4}[^，。]*)。?")
_PERIOD = {"有效期", "有效期限", "有效日期", "有效时间", "valid"}
_FIRST_DAY = {"有效期从", "有效期自", "生效日期", "validfrom"}
_LAST_DAY = {"有效期至", "有效期到", "validuntil"}


@dataclass
class Problems:
    """A fault fails the check, and its entry is not used. A notice tells of something that was left out."""

    faults: list[FileFault] = field(default_factory=list)
    notices: list[FileFault] = field(default_factory=list)


@dataclass
class MarkdownSection:
    level: int
    headings: tuple[str, ...]
    line: int
    validity: Validity
    body: list[tuple[int, str]] = field(default_factory=list)
    misdated: bool = False
    """A date of its own or a parent's is unreadable, so it may have expired."""


def read_sections(path: Path, findings: Problems) -> list[MarkdownSection]:
    """The first section is what stands above any heading. Dates pass down to subsections."""
    sections = [MarkdownSection(0, (), 1, Validity())]
    parents = sections[:]
    text = _without_comments(path, read_text(path))
    front = front_matter_lines(text)
    for number, line, is_code in _lines(text):
        in_contents = bool(sections[-1].headings and CONTENTS.fullmatch(sections[-1].headings[-1]))
        if not is_code and is_furniture(line, in_contents=in_contents):
            continue
        line = line if is_code else without_images(line)
        if not is_code and number > front and (heading := _HEADING.fullmatch(line)):
            level = len(heading[1])
            while parents[-1].level >= level:
                parents.pop()
            name = heading[2].strip("#* ")[:MAX_HEADING_CHARS]
            sections.append(
                MarkdownSection(level, (*parents[-1].headings, name), number, parents[-1].validity)
            )
            sections[-1].misdated = parents[-1].misdated
            parents.append(sections[-1])
            continue
        try:
            if (is_code or not _take_date(line, sections[-1])) and number > front and line:
                sections[-1].body.append((number, line))
        except ValueError as error:
            findings.faults.append(FileFault(path, str(error), number))
            sections[-1].misdated = True
    return sections


def page_name(sections: list[MarkdownSection]) -> str | None:
    """The file's `# title`, when it has exactly one."""
    titles = [section.headings[0] for section in sections if section.level == 1]
    return titles[0] if len(titles) == 1 else None


def split_field(line: str) -> tuple[str, str] | None:
    """`- name：value` with any bullet and either colon."""
    found = _FIELD.fullmatch(line)
    return ("".join(found[1].split()), found[2].strip()) if found else None


def as_text(line: str) -> str:
    """A document's line, written so that it is read as words and not as a heading, a comment or a date."""
    try:
        is_date = _take_date(line, MarkdownSection(0, (), 0, Validity()))
    except ValueError:
        is_date = True
    line = line.replace("<!--", "<！--")
    return f"> {line}" if is_date or line.startswith(("#", "＃", "```", "~~~")) else line


def _lines(text: str) -> Iterator[tuple[int, str, bool]]:
    """Numbered lines without blanks and rules, and whether each is in a code block."""
    is_code = False
    for number, raw in enumerate(text.split("\n"), 1):
        line = _INVISIBLE.sub("", raw).strip()
        if line.startswith(("```", "~~~")) and line.count(line[:3]) == 1:
            is_code = not is_code
        elif line and not _RULE.fullmatch(line):
            yield number, line, is_code


def _without_comments(path: Path, text: str) -> str:
    kept, position = [], 0
    while (start := text.find("<!--", position)) >= 0:
        if (end := text.find("-->", start)) < 0:
            raise FileFault(path, "this <!-- comment has no closing -->", text.count("\n", 0, start) + 1)
        kept += [text[position:start], "\n" * text.count("\n", start, end)]
        position = end + len("-->")
    return "".join(kept) + text[position:]


def _take_date(line: str, section: MarkdownSection) -> bool:
    bare = _NO_COLON.fullmatch(line.lstrip("-*+ "))
    name, value = split_field(line) or (bare.groups() if bare else ("", ""))
    key, validity = re.sub("[-_]", "", fold(name)), section.validity
    # 有效期：三年 dates the thing described, and not the note.
    period = key in _PERIOD and re.search(r"\d{4}|\d[-/.月]\d", fold(value))
    if not (period or key in _FIRST_DAY | _LAST_DAY):
        return False
    days = {"first" if key in _FIRST_DAY else "last": value}
    if span := _SPAN.fullmatch("".join(fold(value).split()).strip("\"'。")):
        days = span.groupdict()
    elif period and (edge := re.fullmatch(r"[从自]?(?P<first>.+)起|(?:截?至|到)(?P<last>.+?)止?", value)):
        days = edge.groupdict()
    for edge_name, day in days.items():
        if day and not _OPEN_ENDED.fullmatch(day):
            parsed = _parse_date(name, day)
            validity = (
                replace(validity, first=parsed) if edge_name == "first" else replace(validity, last=parsed)
            )
    if validity.first > validity.last:
        raise ValueError(f"{name}: ends on {validity.last}, before it starts")
    section.validity = validity
    return True


def _parse_date(name: str, value: str) -> date:
    problem = f"{name}: {value[:30]} is not a date; write year, month and day, as in 2027-01-31"
    if not (found := _DATE.fullmatch("".join(fold(value).split()).strip("\"'。"))):
        raise ValueError(problem)
    try:
        return date(*map(int, found.groups()))
    except ValueError:
        raise ValueError(problem) from None
