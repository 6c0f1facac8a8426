"""Reads a note: one chunk for each heading, cut with an overlap only when it is too long."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from owl_core.contracts.admissions import is_about_admission
from owl_core.errors import FileFault
from owl_core.text import sentences
from owl_llm.knowledge.links import find_links, without_links
from owl_llm.knowledge.markdown import MarkdownSection, Problems, page_name, read_sections
from owl_llm.knowledge.passage import Chunk, Validity

MAX_BODY_CHARS = 400
MAX_PATH_CHARS = 79  # With the body and a line break, this fits a passage.
MAX_SENTENCE_CHARS = 200
OVERLAP_CHARS = 80
MAX_HEADER_CHARS = 150

_UNDER_HEADER = re.compile(r"\|(?: *:?-+:? *\|)+")


class Sentence(NamedTuple):
    """A sentence of a note, or a row of a table with that table's header."""

    line: int
    text: str
    header: str = ""
    trail: str = ""

    @property
    def labelled(self) -> str:
        names, cells = (row.strip("|\n ").split("|") for row in (self.header, self.text))
        if not self.header or len(names) != len(cells):
            return self.text
        return "；".join(f"{name.strip()}：{cell.strip()}" for name, cell in zip(names, cells, strict=True))

    @property
    def in_context(self) -> str:
        return f"{self.trail}\n{self.labelled}"


def read_sentences(path: Path) -> list[Sentence]:
    """A section with dates of its own is left out, since a statement drawn from it would outlive them."""
    findings = Problems()
    return [
        sentence._replace(text=sentence.text.strip(), trail=" > ".join(section.headings[1:]))
        for section in read_sections(path, findings)
        if not section.misdated and section.validity == Validity()
        for sentence in _sentences(_answerable(path, " > ".join(section.headings), section, findings))
        if sentence.text.strip()
    ]


def read_note(
    path: Path, file: str, findings: Problems, outdated: Sequence[str] = (), name: str = ""
) -> list[Chunk]:
    """`outdated` are sentences to leave out."""
    sections = read_sections(path, findings)
    source = page_name(sections) or name or path.stem
    chunks = []
    for section in sections:
        if section.misdated:
            continue
        headings = section.headings if section.headings[:1] == (source,) else (source, *section.headings)
        trail = " > ".join(headings)[-MAX_PATH_CHARS:]
        everything = _sentences(_answerable(path, trail, section, findings))
        current = (each for each in everything if each.text.strip() not in outdated)
        for index, (line, body) in enumerate(_pieces(current)):
            text = f"{trail}\n{without_links(body)}"
            start = section.line if index == 0 and section.level else line
            chunks.append(
                Chunk(source, file, start, headings, text, text, section.validity, find_links(body, file))
            )
    return chunks


def _answerable(
    path: Path, trail: str, section: MarkdownSection, findings: Problems
) -> list[tuple[int, str]]:
    """Admission policy is left out here, so that no wording of a question can reach it."""
    if section.body and is_about_admission(trail):
        findings.notices.append(FileFault(path, "this section is left out: admission policy", section.line))
        return []
    kept = []
    for number, line in section.body:
        if is_about_admission(line):
            findings.notices.append(FileFault(path, "this line is left out: admission policy", number))
        else:
            kept.append((number, line))
    return kept


def _pieces(body: Iterator[Sentence]) -> Iterator[tuple[int, str]]:
    """A table that is cut starts again with its header."""
    piece: list[Sentence] = []
    size = 0
    for sentence in body:
        if size + len(sentence.text.rstrip()) > MAX_BODY_CHARS:
            yield _joined(piece)
            overlap = Sentence(piece[-1].line, piece[-1].text[-OVERLAP_CHARS:])
            piece = [
                Sentence(sentence.line, sentence.header[:MAX_HEADER_CHARS] + "\n")
                if sentence.header
                else overlap
            ]
            size = len(piece[0].text)
        piece.append(sentence)
        size += len(sentence.text)
    if piece:
        yield _joined(piece)


def _sentences(body: list[tuple[int, str]]) -> Iterator[Sentence]:
    header = before = ""
    for number, line in body:
        if _UNDER_HEADER.fullmatch(line):
            header = before
            continue
        header, before = header if line.startswith("|") else "", line
        *first, last = [
            part for each in ([line] if header else sentences(line)) for part in _within_limit(each)
        ]
        yield from (Sentence(number, sentence, header) for sentence in (*first, last + "\n"))


def _within_limit(sentence: str) -> list[str]:
    return [sentence[at : at + MAX_SENTENCE_CHARS] for at in range(0, len(sentence), MAX_SENTENCE_CHARS)]


def _joined(piece: list[Sentence]) -> tuple[int, str]:
    return piece[0].line, "".join(sentence.text for sentence in piece).strip()
