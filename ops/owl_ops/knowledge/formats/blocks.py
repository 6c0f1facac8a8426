"""A document as headings, paragraphs and tables, whatever it was saved as."""

import re
from typing import NamedTuple

MAX_PAGES = 100
MAX_CHARS = 100_000
MAX_UNPACKED_BYTES = 50 * 2**20

ITEM = re.compile(
    r"第[一二三四五六七八九十百零〇\d]+[章节条]|[一二三四五六七八九十]+[、．.]|[（(][一二三四五六七八九十\d]+[)）]"
    r"|\d{1,2}[、．.)）](?!\d)|[①-⑳•·●■◆▪*-]"
)
"""What opens a numbered heading or a list item."""


class Block(NamedTuple):
    text: str = ""
    level: int = 0
    """Of a heading, from 1."""
    rows: tuple[tuple[str, ...], ...] = ()


class Document(NamedTuple):
    blocks: list[Block]
    blank_pages: tuple[int, ...] = ()
    """Those that hold a picture and no text."""


class Unreadable(Exception):
    """Its one argument names the cause."""
