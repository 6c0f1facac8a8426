"""Reading a school's own sheet, as Excel and WPS save it."""

import contextlib
import csv
import json
import re
import subprocess
import sys
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, groupby, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from owl_core.files.patterns import read_bundled
from owl_core.files.textfile import open_text
from owl_core.text import narrow, squeeze
from owl_ops.roster import cells
from owl_ops.roster.problems import BadRoster, Problem
from owl_safety.admin import MAX_STUDENTS, Student

MAX_BYTES = cells.MAX_BYTES
MAX_CELLS_BYTES = 2 * MAX_BYTES
"""A workbook stores a repeated text once, so its cells can be far more than its file."""
MAX_ROW_CHARS = 2**16
MAX_LINES = 2**20
"""All that a spreadsheet has. It may save its empty ones too."""
MAX_ROWS = 2 * MAX_STUDENTS
MAX_ROWS_BEFORE_HEADER = 1000
MAX_CELL_CHARS = 100
HEADER_WITHIN = 30
MAX_HEADING_CHARS, MAX_GROUP_CHARS = 30, 8
_WORKBOOKS = (cells.ZIP, b"\xd0\xcf\x11\xe0")
_COLUMNS = {
    name: re.compile(pattern)
    for name, pattern in read_bundled(Path(__file__).with_name("columns.yaml")).items()
}
_ACCOUNT = re.compile(r"""[='"]{0,2}(?:qq:?)?([1-9]\d{4,11})(?:\.0+|@qq\.com|")?""", re.ASCII)
_OPENID = re.compile("((?![0-9]+$)[0-9A-Fa-f]{32})")
"""As the platform writes them today. Anything looser would pass a WeChat id, or two numbers run together."""
_DIGITS = re.compile(r"\d{5}")
_NAME_HEADING = re.compile("^(学生|同学|考生|家长|监护人|教师|老师)?的?(姓名|名字)(必填)?$|^(student)?name$")
"""Unlike a bare 学生, no student's row holds one."""
_GROUPED = re.compile(r"\d{1,3}(,\d{3})+|\d{1,3}(\.\d{3})+")
"""As a column that is formatted as a number is saved."""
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
    with contextlib.closing(_workbook(raw) if raw.startswith(_WORKBOOKS) else _csv(raw)) as rows:
        sheet = _students(_bounded(rows))
    if not sheet.headings:
        raise BadRoster("no_header")
    sheet.unusable.sort(key=lambda each: each[:2])
    return sheet


def _bounded(rows: Iterator[Row]) -> Iterator[Row]:
    yield from islice(rows, MAX_ROWS)
    if next(rows, None):
        raise BadRoster("too_many")


def _students(rows: Iterable[Row]) -> Sheet:
    sheet, places, doubtful = Sheet(), dict[str, tuple[str, int]](), set()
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
            places.setdefault(account, (sys.intern(row.sheet), row.number))
    return sheet


def _under_headers(rows: Iterable[Row], sheet: Sheet) -> Iterator[tuple[Row, Columns]]:
    """A header may stand under a title, take two rows, and come again for each class."""
    for title, own in groupby(rows, key=lambda row: row.sheet):
        columns, header, above, used = Columns(), Row(title, 0, []), list[str](), False
        for count, row in enumerate(own):
            if _is_heading(row.cells, columns, second=row.number == header.number + 1):
                header = row._replace(cells=_with_groups(above, row.cells))
                columns = found if _is_header(found := _columns(header.cells)) else {}
            elif columns:
                if len(columns["account"]) > 1 or len(columns["name"]) > 1:
                    raise BadRoster("two_columns", str(header.number))
                sheet.headings |= _used(header, columns)
                used = True
                yield row, columns
            elif used:
                sheet.unusable.append(
                    Unusable(title, row.number, "", Problem("other_table", str(header.number)))
                )
            elif count > MAX_ROWS_BEFORE_HEADER:
                break
            above = row.cells
        if not (columns or used):
            sheet.unusable.append(Unusable(title, 0, "", Problem("skipped_sheet")))
        sheet.headings |= _used(header, columns)


def _used(header: Row, columns: Columns) -> dict[str, None]:
    return dict.fromkeys(header.cells[at] for at in sorted(chain(*columns.values())))


def _is_heading(cells: list[str], columns: Columns, *, second: bool) -> bool:
    """Within a table, a row with someone in the name's column is a student's, whatever else it says."""
    if not columns:
        return _names_a_column(cells)
    if _DIGITS.search("\t".join(cells)) or not _names_a_column(cells):
        return False
    name = squeeze("".join(cells[columns["name"][0] :][:1]))
    elsewhere = any(_NAME_HEADING.search(squeeze(cell)) for cell in cells)
    return elsewhere or bool(_COLUMNS["name"].search(name)) or (second and not name)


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
    student = Student(cell("name"), sys.intern(class_name), sys.intern(cell("teacher")), cell("guardian"))
    typed = narrow(cell("account")).lower().replace(" ", "")
    typed = re.sub("[,.]", "", typed) if _GROUPED.fullmatch(typed) else typed
    if not (account := _ACCOUNT.fullmatch(typed) or _OPENID.fullmatch(narrow(cell("account")))):
        return (
            "",
            student,
            Problem("rounded" if _ROUNDED.fullmatch(typed) else "bad_account" if typed else "no_account"),
        )
    if not student.name:
        return "", student, Problem("no_name")
    return account[1], student, Problem("too_long") if max(map(len, student)) > MAX_CELL_CHARS else None


def _csv(raw: bytes) -> Generator[Row, None, None]:
    try:
        top = open_text(raw).read(MAX_ROW_CHARS).split("\n")[:HEADER_WITHIN]
    except ValueError:
        raise BadRoster("unreadable") from None
    marks = (mark for line in top for mark in ",\t;，" if _is_header(_columns(_split(line, mark))))
    text, line, room = open_text(raw), 1, MAX_ROW_CHARS

    def lines() -> Iterator[str]:
        """A row is refused before it is split, since each of its cells takes far more memory than a comma."""
        nonlocal room
        while found := text.readline(room + 1):
            if (room := room - len(found)) < 0:
                raise BadRoster("too_wide", str(line))
            yield found

    reader = csv.reader(lines(), delimiter=next(marks, ","), strict=True, skipinitialspace=True)
    try:
        for number, row in enumerate(reader, 1):
            if reader.line_num > MAX_LINES:
                raise BadRoster("too_many")
            if "".join(row).strip():
                yield Row("", number, [cell[: cells.KEPT_CHARS] for cell in row[: cells.MAX_COLUMNS]])
            line, room = reader.line_num + 1, MAX_ROW_CHARS
    except csv.Error:
        raise BadRoster("bad_quote", str(line)) from None


def _split(line: str, mark: str) -> list[str]:
    return line.replace('"', "").split(mark, cells.MAX_COLUMNS)


def _workbook(raw: bytes) -> Generator[Row, None, None]:
    """Rows are taken as the reader finds them, so that it can be stopped and nothing is written to disk."""
    command, pipe = [sys.executable, "-P", cells.__file__], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as reader:
        assert reader.stdin
        assert reader.stdout
        try:
            with contextlib.suppress(BrokenPipeError), reader.stdin:
                reader.stdin.write(raw)
            room = MAX_CELLS_BYTES
            for line in reader.stdout:
                if (room := room - len(line)) < 0:
                    raise BadRoster("too_large")
                if line.endswith(b"\n") and "".join((row := Row(*json.loads(line))).cells).strip():
                    yield row
            if reader.wait():
                raise BadRoster(cells.PROBLEMS.get(reader.returncode, "unreadable"))
        finally:
            reader.kill()
