"""An uploaded file becomes a Markdown note."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import PurePath

from owl_core.files.textfile import decode
from owl_core.text import narrow
from owl_llm.admin import as_text
from owl_ops.knowledge import formats
from owl_ops.knowledge.figures import whole_date
from owl_ops.knowledge.formats.blocks import ITEM, MAX_CHARS, MAX_PAGES, MAX_UNPACKED_BYTES, Block
from owl_ops.language import Refusal, translatable

MAX_BYTES = 10 * 2**20
MAX_TITLE_CHARS = 40
MAX_HEADING_CHARS = 24
MAX_SIGNATURE_CHARS = 40
EDGE_LINES = 6
CONVERSION_SECONDS = 60

PROBLEMS = {
    "large": translatable("It is larger than {megabytes} MB. Remove its pictures, or split it."),
    "unpacked": translatable("Unpacked, it is larger than {unpacked} MB. Remove its pictures, or split it."),
    "pages": translatable(
        "It has more than {pages} pages. Split it, or keep only the part that students ask about."
    ),
    "long": translatable(
        "It has more than {chars} characters. Split it, or keep only the part that students ask about."
    ),
    "heavy": translatable("Reading it takes too much time or memory. Remove its pictures, or split it."),
    "scan": translatable(
        "It is a scan, or has no text that can be read. Use the Word file that it was printed from, "
        "or turn it into text first, as WPS can."
    ),
    "locked": translatable("It is locked with a password. Open it, and save a copy without one."),
    "old": translatable(
        "It is in an older format, such as .doc or .wps. Open it in Word or WPS, and save it as .docx."
    ),
    "kind": translatable("Only .docx, .pdf, .txt and .md files can be added. Save it as one of those."),
    "damaged": translatable("It is damaged, or is not what its name says. Open it, and save it again."),
    "empty": translatable("It holds no text."),
}
_LIMITS = {
    "megabytes": MAX_BYTES // 2**20,
    "unpacked": MAX_UNPACKED_BYTES // 2**20,
    "pages": MAX_PAGES,
    "chars": f"{MAX_CHARS:,}",
}
_COMPOUND_FILE, _ENCRYPTED = b"\xd0\xcf\x11\xe0", "EncryptedPackage".encode("utf-16-le")
_TITLE = re.compile(
    r"[^，。；：]+(?:通知|公告|通告|规定|办法|须知|手册|安排|方案|制度|细则|守则|条例|指南|一封信|告家长书|表)(?:[（(].{1,8}[)）])?"
)
_PLAIN_HEADINGS = (
    re.compile("第.{1,4}章"),
    re.compile("第.{1,4}节|[一二三四五六七八九十]+[、．.]"),
    re.compile("[（(][一二三四五六七八九十]+[)）]"),
)
_RADICALS = re.compile("[\u2f00-\u2fdf\uf900-\ufaff\ufb00-\ufb06]")
"""Some PDF fonts give these look-alikes for common characters, and no search would match them."""


@dataclass(frozen=True)
class Converted:
    title: str
    markdown: str
    issued: date | None
    blank_pages: tuple[int, ...] = ()


def refusal(name: str) -> Refusal:
    return Refusal(PROBLEMS[name], **_LIMITS)


def convert(name: str, raw: bytes) -> Converted:
    """Word and PDF are told apart by their content, since people rename files. Raises Refusal."""
    path, blank = PurePath(name), list[int]()
    if len(raw) > MAX_BYTES:
        raise refusal("large")
    if raw.startswith((_COMPOUND_FILE, b"{\\rtf")) and path.suffix.lower() in (
        ".doc",
        ".docx",
        ".wps",
        ".rtf",
    ):
        raise refusal("locked" if _ENCRYPTED in raw else "old")
    if path.suffix.lower() in (".md", ".markdown"):
        markdown = _text(raw)
        lines = [line for line in markdown.split("\n") if line.strip()]
        titles = [line[2:].strip() for line in lines if line.startswith("# ")]
        title = titles[0] if len(titles) == 1 else path.stem
        return Converted(title[:MAX_TITLE_CHARS], markdown, _issued(lines))
    if path.suffix.lower() == ".txt":
        blocks = [_tabbed(line) for line in _text(raw).split("\n")]
    elif path.suffix.lower() in (".docx", ".pdf", ".doc", ".wps"):
        blocks, blank = _read_apart("pdf" if b"%PDF-" in raw[:1024] else "word", raw)
    else:
        raise refusal("kind")
    blocks = [block._replace(text=text) for block in blocks if (text := _tidy(block.text)) or block.rows]
    if not blocks:
        raise refusal("empty")
    title = _title(blocks) or path.stem[:MAX_TITLE_CHARS]
    body = [block for at, block in enumerate(blocks) if at >= EDGE_LINES or block.text != title]
    markdown = "\n\n".join([f"# {as_text(title)}", *_markdown(body)]) + "\n"
    return Converted(title, markdown, _issued([block.text for block in blocks if block.text]), tuple(blank))


def _text(raw: bytes) -> str:
    try:
        text = decode(raw)
    except ValueError:
        raise refusal("damaged") from None
    if "\0" in text:
        raise refusal("damaged")
    if len(text) > MAX_CHARS:
        raise refusal("long")
    if not text.strip():
        raise refusal("empty")
    return text


def _tabbed(line: str) -> Block:
    """A table that was pasted into a text file has tabs between its cells."""
    return Block("| " + " | ".join(line.strip().split("\t")) + " |" if "\t" in line.strip() else line)


def _read_apart(kind: str, raw: bytes) -> tuple[list[Block], list[int]]:
    try:
        ended = subprocess.run(
            [sys.executable, "-P", "-m", formats.__name__, kind],
            input=raw,
            capture_output=True,
            timeout=CONVERSION_SECONDS,
            env={name: value for name, value in os.environ.items() if not name.startswith("OWL_")},
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise refusal("heavy") from None
    if ended.returncode:
        raise refusal("heavy")
    answer = json.loads(ended.stdout)
    if "problem" in answer:
        raise refusal(answer["problem"])
    return [Block(*block) for block in answer["blocks"]], answer["blank_pages"]


def _tidy(text: str) -> str:
    text = _RADICALS.sub(lambda found: narrow(found[0]), text.encode(errors="ignore").decode())
    return " ".join(text.replace("\0", "").split())


def _title(blocks: list[Block]) -> str:
    opening = [block for block in blocks[:EDGE_LINES] if len(block.text) <= MAX_TITLE_CHARS]
    named = (block.text for block in opening if _TITLE.fullmatch(block.text) and not ITEM.match(block.text))
    first = blocks[0].text if blocks[0].level and not ITEM.match(blocks[0].text) else ""
    return next(named, first[:MAX_TITLE_CHARS])


def _markdown(blocks: list[Block]) -> Iterator[str]:
    """Most notices have no heading styles, and number their headings in a set order instead."""
    styled = any(block.level for block in blocks)
    levels = [block.level if styled else _plain_level(block.text) for block in blocks]
    ranks = sorted(set(levels) - {0})
    for at, (block, level) in enumerate(zip(blocks, levels, strict=True)):
        # With nothing under it, a numbered line is an item of a list, and must stay searchable.
        has_body = at + 1 < len(blocks) and not 0 < levels[at + 1] <= level
        if block.rows:
            yield _table(block.rows)
        elif level and has_body:
            yield f"{'#' * min(ranks.index(level) + 2, 6)} {as_text(block.text)}"
        else:
            yield as_text(block.text)


def _plain_level(text: str) -> int:
    if len(text) > MAX_HEADING_CHARS or re.search(r"[，。；]|[：:].", text):
        return 0
    return next((level for level, pattern in enumerate(_PLAIN_HEADINGS, 1) if pattern.match(text)), 0)


def _table(rows: tuple[tuple[str, ...], ...]) -> str:
    """A row that is one cell from side to side is a caption or a remark."""
    lines, has_header = [], False
    for row in rows:
        cells = [_tidy(cell).replace("|", "｜") for cell in row]
        if len(set(cells)) == 1:
            lines += [as_text(cells[0])] if cells[0] else []
            continue
        lines.append(as_text(f"| {' | '.join(cells)} |"))
        if not has_header:
            lines.append("|" + " --- |" * len(cells))
        has_header = True
    return "\n".join(lines)


def _issued(lines: list[str]) -> date | None:
    """The date under the signature, which attachments may follow, or else one above the text."""
    short = [(at, line.strip("*> ")) for at, line in enumerate(lines) if len(line) <= MAX_SIGNATURE_CHARS]
    dated = [(at, day) for at, line in short if (day := whole_date(line))]
    at_the_edges = [day for at, day in dated if at >= len(lines) - EDGE_LINES or at < EDGE_LINES]
    return at_the_edges[-1] if at_the_edges else dated[0][1] if len(dated) == 1 else None
