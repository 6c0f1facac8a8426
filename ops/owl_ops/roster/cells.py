"""A spreadsheet's bytes as rows of text. As a program, it reads a workbook from stdin and writes JSON lines.

A workbook is read in a process of its own, with caps on its memory and time: one stray cell can ask for
gigabytes, and so can a merged one.
"""

import io
import json
import resource
import sys
import zipfile
from collections import defaultdict
from collections.abc import Iterator

MAX_BYTES = 10 * 2**20
MAX_PROCESS_BYTES = 80 * 2**20
MAX_CPU_SECONDS = 20
MAX_COLUMNS = 100
MAX_MERGED_CELLS = 500_000
KEPT_CHARS = 300
"""Of one cell. A roster takes none that is so long."""
ZIP = b"PK\x03\x04"
PROBLEMS = {3: "locked", 4: "too_large", 5: "too_merged"}
"""By exit status."""
LOCKED, TOO_LARGE, TOO_MERGED = PROBLEMS


def _text(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)[:KEPT_CHARS]


def _rows(raw: bytes) -> Iterator[tuple[str, int, list[str]]]:
    """Each row's sheet, number and cells. A merged cell's value is repeated in every place it covers."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    if (
        raw.startswith(ZIP)
        and sum(each.file_size for each in zipfile.ZipFile(io.BytesIO(raw)).infolist()) > MAX_BYTES
    ):
        sys.exit(TOO_LARGE)
    book, covered = CalamineWorkbook.from_filelike(io.BytesIO(raw)), 0
    for about in book.sheets_metadata:
        if (
            about.visible != SheetVisibleEnum.Visible
            or (sheet := book.get_sheet_by_name(about.name)).start is None
        ):
            continue
        top_of = defaultdict[int, list[tuple[int, int, int]]](list)
        for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
            top_of[top].append((left, min(right, MAX_COLUMNS), bottom))
            covered += max(0, bottom - top + 1) * max(0, min(right, MAX_COLUMNS) - left + 1)
        if covered > MAX_MERGED_CELLS:
            sys.exit(TOO_MERGED)
        merged: dict[int, tuple[str, int]] = {}
        for number, cells in enumerate(sheet.iter_rows()):
            row = dict(enumerate(map(_text, cells[:MAX_COLUMNS]), sheet.start[1]))
            for left, right, bottom in top_of.get(number, ()):
                merged |= dict.fromkeys(range(left, right + 1), (row.get(left, ""), bottom))
            values = [
                merged[at][0] if merged.get(at, ("", -1))[1] >= number else text for at, text in row.items()
            ]
            if any(values):
                yield about.name[:KEPT_CHARS], number + 1, values


if __name__ == "__main__":
    from python_calamine import PasswordError

    resource.setrlimit(resource.RLIMIT_DATA, (MAX_PROCESS_BYTES, MAX_PROCESS_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_CPU_SECONDS, MAX_CPU_SECONDS))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        for found in _rows(sys.stdin.buffer.read()):
            sys.stdout.buffer.write(json.dumps(found, ensure_ascii=False).encode() + b"\n")
    except PasswordError:
        sys.exit(LOCKED)
