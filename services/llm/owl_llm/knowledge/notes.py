"""Reads a note: one chunk for each heading, cut with an overlap only when it is too long."""

from collections.abc import Iterator
from pathlib import Path

from owl_core.contracts.admissions import is_about_admission
from owl_core.errors import FileFault
from owl_core.text import sentences
from owl_llm.knowledge.links import find_links, without_links
from owl_llm.knowledge.markdown import MarkdownSection, Problems, page_name, read_sections
from owl_llm.knowledge.passage import Chunk

MAX_BODY_CHARS = 400
MAX_PATH_CHARS = 79  # With the body and a line break, this fits a passage.
MAX_SENTENCE_CHARS = 200
OVERLAP_CHARS = 80


def read_note(path: Path, file: str, findings: Problems) -> list[Chunk]:
    sections = read_sections(path, findings)
    source = page_name(sections) or path.stem
    chunks = []
    for section in sections:
        if section.misdated:
            continue
        headings = section.headings if section.headings[:1] == (source,) else (source, *section.headings)
        trail = " > ".join(headings)[-MAX_PATH_CHARS:]
        for index, (line, body) in enumerate(_pieces(_answerable(path, trail, section, findings))):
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


def _pieces(body: list[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    piece: list[tuple[int, str]] = []
    size = 0
    for number, sentence in _sentences(body):
        if size + len(sentence.rstrip()) > MAX_BODY_CHARS:
            yield _joined(piece)
            piece = [(piece[-1][0], piece[-1][1][-OVERLAP_CHARS:])]
            size = len(piece[0][1])
        piece.append((number, sentence))
        size += len(sentence)
    if piece:
        yield _joined(piece)


def _sentences(body: list[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    for number, line in body:
        *first, last = [part for each in sentences(line) for part in _within_limit(each)]
        yield from ((number, sentence) for sentence in (*first, last + "\n"))


def _within_limit(sentence: str) -> list[str]:
    return [sentence[at : at + MAX_SENTENCE_CHARS] for at in range(0, len(sentence), MAX_SENTENCE_CHARS)]


def _joined(piece: list[tuple[int, str]]) -> tuple[int, str]:
    return piece[0][0], "".join(sentence for _, sentence in piece).strip()
