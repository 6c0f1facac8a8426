"""Reading a school's own sheet, as Excel and WPS save it."""

import csv
import io
import json
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, groupby, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from owl_core.files.patterns import read_bundled
from owl_core.files.textfile import decode
from owl_core.text import narrow, squeeze
from owl_ops.roster import cells
from owl_ops.roster.problems import BadRoster, Problem
from owl_safety.admin import MAX_STUDENTS, Student

MAX_BYTES = 10 * 2**20
MAX_CELL_CHARS = 100
HEADER_WITHIN = 30
MAX_HEADING_CHARS, MAX_GROUP_CHARS = 30, 8
WORKBOOK_SECONDS = 60
_ZIP, _OLD_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_COLUMNS = {
    name: re.compile(pattern)
    for name, pattern in read_bundled(Path(__file__).with_name("columns.yaml")).items()
}
_ACCOUNT = re.compile(r"""[='"]{0,2}(?:qq:?)?([1-9]\d{4,11})(?:\.0+|@qq\.com|")?""", re.ASCII)
_OPENID = re.compile("((?![0-9]+$)[0-9A-Fa-f]{32})")
"""As the platform writes them today. Anything looser would pass a WeChat id, or two numbers run together."""
_ROUNDED = re.compile(r"\d(?:\.\d+)?e\+\d+")

Columns = dict[str, list[int]]


class Row(NamedTuple):
    sheet: str
    number: int
    cells: list[str]


class Unusable(NamedTuple):
    sheet: str
    number: int
    """0 for a whole sheet."""
    name: str
    problem: Problem


@dataclass
class Sheet:
    students: dict[str, Student] = field(default_factory=dict)
    unusable: list[Unusable] = field(default_factory=list)
    headings: dict[str, None] = field(default_factory=dict)
    """The headings of the columns that were used, in order."""


def read(raw: bytes) -> Sheet:
    """Raises BadRoster."""
    if len(raw) > MAX_BYTES:
        raise BadRoster("too_large")
    sheet, places, doubtful = Sheet(), dict[str, tuple[str, int]](), set()
    rows = _workbook(raw) if raw.startswith((_ZIP, _OLD_WORKBOOK)) else _csv(raw)
    for count, (row, columns) in enumerate(_under_headers(rows, sheet), 1):
        if count > MAX_STUDENTS:
            raise BadRoster("too_many")
        account, student, problem = _student(row, columns)
        if not problem and (account in doubtful or sheet.students.get(account, student) != student):
            problem = Problem("conflict", str(places[account][1]))
            if first := sheet.students.pop(account, None):
                sheet.unusable.append(
                    Unusable(*places[account], first.name, Problem("conflict", str(row.number)))
                )
            doubtful.add(account)
        if problem:
            sheet.unusable.append(Unusable(row.sheet, row.number, student.name[:20], problem))
        else:
            sheet.students[account] = student
            places.setdefault(account, (row.sheet, row.number))
    if not sheet.headings:
        raise BadRoster("no_header")
    sheet.unusable.sort(key=lambda each: each[:2])
    return sheet


def _under_headers(rows: Iterable[Row], sheet: Sheet) -> Iterator[tuple[Row, Columns]]:
    """A header may stand under a title, take two rows, and come again for each class."""
    for title, own in groupby(rows, key=lambda row: row.sheet):
        columns, header, above = Columns(), Row(title, 0, []), list[str]()
        for row in own:
            if not (columns and any(re.search(r"\d{5}", cell) for cell in row.cells)) and _names_a_column(
                row.cells
            ):
                headings, above = _with_groups(above, row.cells), row.cells
                columns, header = (
                    found if _is_header(found := _columns(headings)) else {},
                    row._replace(cells=headings),
                )
                continue
            above = row.cells
            if columns:
                if len(columns["account"]) > 1 or len(columns["name"]) > 1:
                    raise BadRoster("two_columns", str(header.number))
                sheet.headings |= dict.fromkeys(header.cells[at] for at in sorted(chain(*columns.values())))
                yield row, columns
        if not columns:
            sheet.unusable.append(Unusable(title, 0, "", Problem("skipped_sheet")))
        sheet.headings |= dict.fromkeys(header.cells[at] for at in sorted(chain(*columns.values())))


def _names_a_column(cells: list[str]) -> bool:
    plain = [squeeze(cell) for cell in cells if len(cell) <= MAX_HEADING_CHARS]
    return (
        any(_COLUMNS[name].search(cell) for cell in plain for name in ("name", "phone"))
        and sum(map(bool, plain)) > 1
    )


def _with_groups(upper: list[str], lower: list[str]) -> list[str]:
    """Under 家长信息, a 姓名 or a QQ is the parent's. A merged cell saved as CSV leaves blanks beside it."""
    headings, group = [], ""
    for top, own in zip_longest(upper, lower, fillvalue=""):
        if top.strip():
            is_group = top != own and len(top) <= MAX_GROUP_CHARS and not re.search(r"[:：\d]", top)
            group = (
                top
                if is_group and any(_COLUMNS[name].search(top) for name in ("teacher", "guardian"))
                else ""
            )
        headings.append(group + own if own.strip() else top if _names_a_column(upper) else "")
    return headings


def _columns(headings: list[str]) -> Columns:
    columns, before = Columns(), ""
    for at, heading in enumerate(headings):
        plain = squeeze(heading) if len(heading) <= MAX_HEADING_CHARS else ""
        name = next((name for name, pattern in _COLUMNS.items() if pattern.search(plain)), "ignored")
        if name == "phone":
            name = before if before in ("teacher", "guardian") else "ignored"
        if (before := name) != "ignored":
            columns.setdefault(name, []).append(at)
    return columns


def _is_header(columns: Columns) -> bool:
    return "account" in columns and "name" in columns


def _student(row: Row, columns: Columns) -> tuple[str, Student, Problem | None]:
    def cell(name: str) -> str:
        texts = (row.cells[at] for at in columns.get(name, ()) if at < len(row.cells))
        return " ".join("".join(char if char.isprintable() else " " for char in " ".join(texts)).split())

    grade, class_name = (
        cell("grade"),
        cell("class_name") or (row.sheet if re.search(r"[\d一二三四五六七八九十)）]班$", row.sheet) else ""),
    )
    class_name = (
        class_name
        if "班" in class_name and not grade.isdecimal() and class_name.startswith(grade)
        else f"{grade} {class_name}".strip()
    )
    student = Student(cell("name"), class_name, cell("teacher"), cell("guardian"))
    typed = narrow(cell("account")).lower().replace(" ", "")
    if not (account := _ACCOUNT.fullmatch(typed) or _OPENID.fullmatch(narrow(cell("account")))):
        return (
            "",
            student,
            Problem("rounded" if _ROUNDED.fullmatch(typed) else "bad_account" if typed else "no_account"),
        )
    if not student.name:
        return "", student, Problem("no_name")
    return account[1], student, Problem("too_long") if max(map(len, student)) > MAX_CELL_CHARS else None


def _csv(raw: bytes) -> Iterator[Row]:
    try:
        text = decode(raw)
    except ValueError:
        raise BadRoster("unreadable") from None
    top = list(islice(io.StringIO(text), HEADER_WITHIN))
    marks = (
        mark for line in top for mark in ",\t;，" if _is_header(_columns(line.replace('"', "").split(mark)))
    )
    reader = csv.reader(io.StringIO(text), delimiter=next(marks, ","), strict=True, skipinitialspace=True)
    line = 1
    try:
        for number, row in enumerate(reader, 1):
            if "".join(row).strip():
                yield Row("", number, row[: cells.MAX_COLUMNS])
            line = reader.line_num + 1
    except csv.Error:
        raise BadRoster("bad_quote", str(line)) from None


def _workbook(raw: bytes) -> Iterator[Row]:
    try:
        if (
            raw.startswith(_ZIP)
            and sum(each.file_size for each in zipfile.ZipFile(io.BytesIO(raw)).infolist()) > MAX_BYTES
        ):
            raise BadRoster("too_large")
        with tempfile.TemporaryFile() as rows:
            command = [sys.executable, "-P", cells.__file__]
            ended = subprocess.run(
                command,
                input=raw,
                stdout=rows,
                stderr=subprocess.DEVNULL,
                timeout=WORKBOOK_SECONDS,
                check=False,
            )
            if ended.returncode:
                raise BadRoster("locked" if ended.returncode == cells.LOCKED else "unreadable")
            rows.seek(0)
            yield from (row for line in rows if "".join((row := Row(*json.loads(line))).cells).strip())
    except (zipfile.BadZipFile, subprocess.TimeoutExpired):
        raise BadRoster("unreadable") from None
