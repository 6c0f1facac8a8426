"""Reads a PDF's text and ruled tables, joining the lines that only the page's edge broke."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import pdfplumber
from pdfminer.pdfdocument import PDFEncryptionError
from pdfminer.pdfpage import PDFPage
from pdfplumber.page import Page
from pdfplumber.utils.exceptions import PdfminerException

from owl_ops.knowledge.formats.blocks import ITEM, MAX_PAGES, Block, Document, Unreadable

MOST_UNMAPPED = 0.2
"""Of a page's characters, the share that may lack a meaning in their font."""
SHORT_OF_MARGIN = 2.2
"""In characters. A full line stops this short at most, to keep a number or a comma whole."""
_PAGE_NUMBER = re.compile(r"[-—–\s]*(?:第? ?\d+ ?页?(?:[\s,，/]*共? ?\d+ ?页?)?)[-—–\s]*")
_ROUND_A_NUMBER = re.compile(
    r"(?<=[\u4e00-\u9fff]) (?=\d+ [年月日号点时分天周元])|(?<=\d) (?=[年月日号点时分天周元])"
)
"""Word sets digits slightly apart from characters, and the gap reads as a space."""


class _Line(NamedTuple):
    block: Block
    top: float
    left: float = 0
    size: float = 0
    is_full: bool = False


def read(raw: bytes) -> Document:
    try:
        with pdfplumber.open(io.BytesIO(raw)) as pdf:
            if sum(1 for _ in islice(PDFPage.create_pages(pdf.doc), MAX_PAGES + 1)) > MAX_PAGES:
                raise Unreadable("pages")
            pages, blank = [], []
            for page in pdf.pages:
                pages.append(lines := _lines(page))
                if not lines and (page.images or page.chars or page.curves):
                    blank.append(page.page_number)
                page.close()
    except PdfminerException as error:
        raise Unreadable("locked" if isinstance(error.args[0], PDFEncryptionError) else "damaged") from None
    if blank and not any(pages):
        raise Unreadable("scan")
    return Document(_joined(list(_without_running_heads(pages))), tuple(blank))


def _lines(page: Page) -> list[_Line]:
    if sum(char["text"].startswith("(cid:") for char in page.chars) > MOST_UNMAPPED * len(page.chars):
        return []
    level = page.filter(_is_level).dedupe_chars()  # Bold is often the same text printed twice.
    tables = [table for table in level.find_tables() if len(table.columns) > 1 and len(table.rows) > 1]
    lines = [_Line(Block(rows=_rows(table)), table.bbox[1]) for table in tables]
    prose = level.filter(lambda each: not any(_is_within(each, table.bbox) for table in tables))
    found = prose.extract_text_lines()
    # A short notice may have no full line, so the right margin is taken to mirror the left.
    left = min((line["x0"] for line in found), default=0)
    right = max([*(line["x1"] for line in found), page.width - max(left, page.width / 5)])
    for line in found:
        size = max(char["size"] for char in line["chars"])
        is_full = line["x1"] > right - SHORT_OF_MARGIN * size
        lines.append(
            _Line(Block(_ROUND_A_NUMBER.sub("", line["text"])), line["top"], line["x0"] - left, size, is_full)
        )
    lines.sort(key=lambda line: line.top)
    edges = {0, len(lines) - 1}
    return [
        line for at, line in enumerate(lines) if not (at in edges and _PAGE_NUMBER.fullmatch(line.block.text))
    ]


def _is_level(thing: dict[str, Any]) -> bool:
    """A watermark is slanted."""
    if thing["object_type"] != "char":
        return True
    across, up = map(abs, thing["matrix"][:2])
    return bool(min(across, up) <= 0.1 * max(across, up))


def _is_within(thing: dict[str, Any], box: tuple[float, float, float, float]) -> bool:
    x, y = (thing["x0"] + thing["x1"]) / 2, (thing["top"] + thing["bottom"]) / 2
    return bool(box[0] <= x <= box[2] and box[1] <= y <= box[3])


def _rows(table: Any) -> tuple[tuple[str, ...], ...]:
    """A merged cell's text stands in each of its places."""
    cells = [
        (box, text.replace("\n", ""))
        for row, texts in zip(table.rows, table.extract(), strict=True)
        for box, text in zip(row.cells, texts, strict=True)
        if box
    ]
    lefts, tops = (sorted({box[edge] for box, _ in cells}) for edge in (0, 1))
    return tuple(
        tuple(
            next((text for box, text in cells if box[0] <= x < box[2] and box[1] <= y < box[3]), "")
            for x in lefts
        )
        for y in tops
    )


def _without_running_heads(pages: list[list[_Line]]) -> Iterator[_Line]:
    """A first or last line that most pages share is kept once."""
    edges = Counter(text for page in pages if page for text in {page[0].block.text, page[-1].block.text})
    running, seen = {text for text, count in edges.items() if text and count > max(1, len(pages) / 2)}, set()
    for page in pages:
        for line in page:
            if line.block.text not in seen:
                yield line
            seen |= {line.block.text} & running


def _joined(lines: list[_Line]) -> list[Block]:
    blocks: list[Block] = []
    for before, line in zip([None, *lines], lines, strict=False):
        text, rows = line.block.text, line.block.rows
        if before and rows and line.top < before.top and len((*blocks[-1].rows, ())[0]) == len(rows[0]):
            blocks[-1] = Block(rows=blocks[-1].rows + rows[rows[0] == blocks[-1].rows[0] :])
        elif before and _runs_on(before, line):
            gap = " " if (before.block.text[-1] + text[0]).isascii() and text[0].isalpha() else ""
            blocks[-1] = Block(blocks[-1].text + gap + text)
        else:
            blocks.append(line.block)
    return blocks


def _runs_on(before: _Line, line: _Line) -> bool:
    if not (before.is_full and abs(before.size - line.size) < 1) or ITEM.match(line.block.text):
        return False
    if before.block.text.endswith(("。", "！", "？", "：")):
        return line.left < line.size / 2
    return before.left < 6 * line.size and line.left < 6 * line.size  # A signature stands at the right.
