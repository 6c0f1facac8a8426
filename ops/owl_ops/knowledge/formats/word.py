"""Reads a .docx as its reader sees it: with automatic numbers, and without hidden or deleted text."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.table import Table
from docx.text.paragraph import Paragraph

from owl_ops.knowledge.formats.blocks import MAX_UNPACKED_BYTES, Block, Document, Unreadable

_SHOWN = (
    "[not(ancestor::*[local-name()='Fallback' or local-name()='moveFrom' or local-name()='rt'])]"
    "[not(parent::w:r/w:rPr/w:vanish[not(@w:val='0' or @w:val='false')])]"
)
_PIECES = f".//*[self::w:t or self::w:br or self::w:p or self::w:r/w:tab or self::w:noBreakHyphen]{_SHOWN}"
_STANDS_FOR = {"br": "\n", "p": "\n", "r": " ", "noBreakHyphen": "-"}
_BODY = "./w:p | ./w:tbl | ./w:sdt[not(.//w:docPartGallery)]/w:sdtContent/*[self::w:p or self::w:tbl]"
_HEADING_STYLE = re.compile(r"(?:heading|标题) ?(\d)|title", re.IGNORECASE)
_BODY_TEXT_LEVEL = 9


def read(raw: bytes) -> Document:
    with zipfile.ZipFile(io.BytesIO(raw)) as package:
        if sum(entry.file_size for entry in package.infolist()) > MAX_UNPACKED_BYTES:
            raise Unreadable("unpacked")
    document = docx.Document(io.BytesIO(raw))
    numbering, blocks = _Numbering(document), list[Block]()
    for element in document.element.body.xpath(_BODY):
        if element.tag.endswith("}tbl"):
            blocks += _table(Table(element, document), numbering)
        else:
            blocks += _paragraph(Paragraph(element, document), numbering)
    if not blocks and document.element.xpath(".//w:drawing | .//w:pict"):
        raise Unreadable("scan")
    return Document(blocks)


class _Numbering:
    """Word keeps 一、 and 1. out of the text, and counts as it draws."""

    def __init__(self, document: Any) -> None:
        parts = (
            rel.target_part
            for rel in document.part.rels.values()
            if rel.reltype == RELATIONSHIP_TYPE.NUMBERING
        )
        self._definitions = next((part.element for part in parts), None)
        self._counts = defaultdict[int, dict[int, int]](dict)

    def label(self, number: int, depth: int) -> str:
        if self._definitions is None or not (pattern := self._setting(number, depth, "lvlText")):
            return ""
        if self._setting(number, depth, "numFmt") == "bullet":
            return "- "
        counts = {level: count for level, count in self._counts[number].items() if level <= depth}
        counts[depth] = counts.get(depth, int(self._setting(number, depth, "start") or 1) - 1) + 1
        self._counts[number] = counts

        def written(place: re.Match[str]) -> str:
            level = int(place[1]) - 1
            return _numeral(counts.get(level, 1), self._setting(number, level, "numFmt"))

        label = re.sub(r"%(\d)", written, pattern)
        return label if label.endswith(("、", "）")) else f"{label} "

    def _setting(self, number: int, depth: int, name: str) -> str:
        assert self._definitions is not None
        own = f"[@w:abstractNumId = ../w:num[@w:numId={number}]/w:abstractNumId/@w:val]"
        return "".join(
            self._definitions.xpath(f"./w:abstractNum{own}/w:lvl[@w:ilvl={depth}]/w:{name}/@w:val")
        )


def _numeral(count: int, form: str) -> str:
    if "Counting" in form or form.startswith("ideograph"):
        from cn2an import an2cn

        return str(an2cn(count))
    if form.endswith("Letter"):
        return chr(ord("A" if form.startswith("upper") else "a") + (count - 1) % 26)
    return chr(ord("①") + count - 1) if "Circle" in form and 1 <= count <= 20 else str(count)


def _paragraph(paragraph: Paragraph, numbering: _Numbering) -> Iterator[Block]:
    style = paragraph.style
    name = (style.name if style else "") or ""
    if not (text := _text(paragraph._p)) or name.lower().startswith("toc"):
        return

    def setting(path: str) -> int | None:
        holders = (paragraph._p, *([style.element] if style else []))
        return next((int(value) for each in holders for value in each.xpath(f"./w:pPr/{path}/@w:val")), None)

    if number := setting("w:numPr/w:numId"):
        text = numbering.label(number, setting("w:numPr/w:ilvl") or 0) + text
    outline = setting("w:outlineLvl")
    if styled := _HEADING_STYLE.fullmatch(name):
        yield Block(text.replace("\n", ""), int(styled[1] or 1))
    elif outline is not None and outline < _BODY_TEXT_LEVEL:
        yield Block(text.replace("\n", ""), outline + 1)
    else:
        yield from map(Block, text.split("\n"))


def _table(table: Table, numbering: _Numbering) -> Iterator[Block]:
    """A merged cell's text stands in each of its places. One column is a frame round paragraphs."""
    if all(len(row._tr.tc_lst) == 1 for row in table.rows):
        for element in table._tbl.xpath("./w:tr/w:tc//w:p"):
            yield from _paragraph(Paragraph(element, table), numbering)
    else:
        yield Block(rows=tuple(tuple(_text(cell._tc) for cell in row.cells) for row in table.rows))


def _text(element: Any) -> str:
    pieces = element.xpath(_PIECES)
    return "".join(_STANDS_FOR.get(each.tag.rpartition("}")[2], each.text or "") for each in pieces).strip()
