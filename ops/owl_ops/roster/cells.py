"""A spreadsheet's bytes as rows of text. As a program, it reads a workbook from stdin and writes JSON lines.

A workbook is read in a process of its own with a memory cap: one stray cell can ask for gigabytes.
"""

import io
import json
import resource
import sys
from collections import defaultdict
from collections.abc import Iterator

MAX_PROCESS_BYTES = 80 * 2**20
MAX_COLUMNS = 100
LOCKED = 3
"""The exit status for a workbook that has a password."""


def _text(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _rows(raw: bytes) -> Iterator[tuple[str, int, list[str]]]:
    """Each row's sheet, number and cells. A merged cell's value is repeated in every place it covers."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
    for about in book.sheets_metadata:
        if (
            about.visible != SheetVisibleEnum.Visible
            or (sheet := book.get_sheet_by_name(about.name)).start is None
        ):
            continue
        top_of = defaultdict[int, list[tuple[int, int, int]]](list)
        for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
            top_of[top].append((left, min(right, MAX_COLUMNS), bottom))
        merged: dict[int, tuple[str, int]] = {}
        for number, cells in enumerate(sheet.iter_rows()):
            row = dict(enumerate(map(_text, cells[:MAX_COLUMNS]), sheet.start[1]))
            for left, right, bottom in top_of.get(number, ()):
                merged |= dict.fromkeys(range(left, right + 1), (row.get(left, ""), bottom))
            values = [
                merged[at][0] if merged.get(at, ("", -1))[1] >= number else text for at, text in row.items()
            ]
            if any(values):
                yield about.name, number + 1, values


if __name__ == "__main__":
    from python_calamine import PasswordError

    resource.setrlimit(resource.RLIMIT_DATA, (MAX_PROCESS_BYTES, MAX_PROCESS_BYTES))
    try:
        for found in _rows(sys.stdin.buffer.read()):
            print(json.dumps(found))
    except PasswordError:
        sys.exit(LOCKED)
