"""Reads every Markdown file of the knowledge folder, and the uploads."""

import filecmp
import os
from dataclasses import replace
from itertools import islice
from pathlib import Path

from owl_core.errors import FileFault
from owl_llm.knowledge.books import read_books
from owl_llm.knowledge.markdown import Problems
from owl_llm.knowledge.notes import read_note
from owl_llm.knowledge.passage import Chunk
from owl_llm.knowledge.topics import read_uploads
from owl_llm.knowledge.uploads import Uploads
from owl_llm.settings import EXAMPLE_DIR

SHELF_FILE = "books.md"
MAX_ENTRIES = 2_000
MAX_CHUNKS = 5_000
MAX_SOURCE_CHARS = 16

_TOO_MANY = f"takes the folder past its limit of {MAX_CHUNKS:,} passages"
_WRONG_FORMATS = {".txt", ".doc", ".docx", ".pdf", ".wps"}


def read_folder(folder: Path, uploads: Path | None = None) -> tuple[list[Chunk], Problems]:
    """Goes on after a fault, so that one check names them all."""
    chunks, findings = read_own_files(folder, uploads)
    if uploads:
        try:
            chunks += read_uploads(Uploads(uploads), Uploads(uploads).read(), findings)
        except FileFault as fault:
            findings.faults.append(fault)
        if len(chunks) > MAX_CHUNKS and not findings.faults:
            findings.faults.append(FileFault(uploads, _TOO_MANY))
    files = {chunk.file for chunk in chunks}
    findings.notices += [
        FileFault(folder / chunk.file, f"links to {target}, which is not in the folder", chunk.line)
        for chunk in chunks
        for target, _ in chunk.links
        if not chunk.original
        and target not in files
        and not (target[:3] != "../" and os.path.isfile(folder / target))  # noqa: PTH113 (it never raises)
    ]
    return chunks, findings


def read_own_files(folder: Path, uploads: Path | None) -> tuple[list[Chunk], Problems]:
    """What the operator wrote. The uploads may lie inside the folder."""
    chunks, findings = list[Chunk](), Problems()
    try:
        paths = _markdown_files(folder, uploads, findings)
    except FileFault as fault:
        return [], Problems([fault])
    for path in paths:
        read = read_books if path.name.lower() == SHELF_FILE else read_note
        try:
            name = path.relative_to(folder).as_posix()
            found = read(path, name, findings)
            is_example = (EXAMPLE_DIR / name).is_file() and filecmp.cmp(path, EXAMPLE_DIR / name)
            chunks += [replace(chunk, is_example=is_example) for chunk in found]
        except FileFault as fault:
            findings.faults.append(fault)
        if len(chunks) > MAX_CHUNKS:
            findings.faults.append(FileFault(path, _TOO_MANY))
            break
    return [replace(chunk, source=chunk.source[:MAX_SOURCE_CHARS]) for chunk in chunks], findings


def _markdown_files(folder: Path, uploads: Path | None, findings: Problems) -> list[Path]:
    if not folder.is_dir():
        raise FileFault(folder, "is not a folder; OWL_KNOWLEDGE__DIR names the folder that holds books.md")
    inside = uploads and uploads.absolute()
    own = (path for path in folder.rglob("*") if not (inside and path.absolute().is_relative_to(inside)))
    entries = sorted(islice(own, MAX_ENTRIES + 1))
    if len(entries) > MAX_ENTRIES:
        raise FileFault(folder, f"holds more than the limit of {MAX_ENTRIES:,} files")
    visible = [
        path
        for path in entries
        if path.is_file() and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    ]
    findings.notices += [
        FileFault(path, "is not read; take it in with `owl kb add`")
        for path in visible
        if path.suffix.lower() in _WRONG_FORMATS
    ]
    return [path for path in visible if path.suffix.lower() == ".md"]
