"""Reads books.md: one `### title` and its fields make one chunk."""

import re
from pathlib import Path

from owl_core.errors import FileFault
from owl_core.text import squeeze
from owl_llm.knowledge.links import find_links, without_links
from owl_llm.knowledge.markdown import MarkdownSection, Problems, page_name, read_sections, split_field
from owl_llm.knowledge.passage import MAX_PASSAGE_CHARS, Chunk
from owl_llm.knowledge.words import SHELF_NAME

BOOK_LEVEL = 3
AUTHOR, SUMMARY, SUITS, CAUTION, READ = "作者", "一句话", "适合", "提醒", "读过"
FIELDS = (AUTHOR, SUMMARY, SUITS, CAUTION, READ)

_END = r"($|[\s,，。.!！(（;；\ufe0f])"
_FINISHED = re.compile(
    rf"((已经?|全部?|都)?[读看][完过]了?|已[读看阅]|是的?|对|有|yes|y|true|[√✓✔✅☑]){_END}", re.IGNORECASE
)
_UNFINISHED = re.compile(
    r"$|.{0,3}[没未不否]|正?在[读看]|想[读看]|.{0,5}(一半|部分|几[章页])|(no|n|false)\b|[×✗✘❌]",
    re.IGNORECASE,
)


def read_books(path: Path, file: str, findings: Problems) -> list[Chunk]:
    sections = read_sections(path, findings)
    source = page_name(sections) or SHELF_NAME
    chunks, seen = [], dict[str, int]()
    for section in sections:
        try:
            if section.level != BOOK_LEVEL:
                _refuse_stray_fields(path, section)
                continue
            title = _title(path, section, seen)
            fields = _fields(path, section, findings)
            if section.misdated:
                continue
            read = fields.pop(READ, "")
            if _FINISHED.match(read) and not re.search("[没未][读看]?完|一半|部分", read):
                chunks.append(_chunk(file, source, section, title, fields))
            elif not (_UNFINISHED.match(read) or _FINISHED.match(read)):
                number = next(
                    number for number, line in section.body if (split_field(line) or ("",))[0] == READ
                )
                problem = f"《{title}》 is not offered: {READ}：{read[:20]} is unclear; write 读完 or 没读完"
                findings.notices.append(FileFault(path, problem, number))
            else:
                problem = f"《{title}》 is not offered: it has no line `- {READ}：读完`"
                findings.notices.append(FileFault(path, problem, section.line))
        except FileFault as fault:
            findings.faults.append(fault)
    return chunks


def _refuse_stray_fields(path: Path, section: MarkdownSection) -> None:
    for number, line in section.body:
        if (field := split_field(line)) and field[0] in FIELDS:
            raise FileFault(path, f"{field[0]} belongs to no book; start each book with `### title`", number)


def _title(path: Path, section: MarkdownSection, seen: dict[str, int]) -> str:
    title = re.sub(r"^\d{1,3}[.、]\s*(?!\d)|[《》]", "", section.headings[-1]).strip()
    if not (key := squeeze(title)):
        raise FileFault(path, "this book has no title", section.line)
    if seen.setdefault(key, section.line) != section.line:
        raise FileFault(path, f"《{title}》 is already on line {seen[key]}", section.line)
    return title


def _fields(path: Path, section: MarkdownSection, findings: Problems) -> dict[str, str]:
    parts: dict[str, list[str]] = {}
    name = ""
    for number, line in section.body:
        field = split_field(line)
        if field and (field[0] in FIELDS or not line[0].isalnum()):
            name = field[0]
            if name in parts:
                raise FileFault(path, f"{name} appears twice; is a `### title` missing above it?", number)
            if name not in FIELDS:
                problem = f"{name} is not one of {'、'.join(FIELDS)}; it is kept as plain text"
                findings.notices.append(FileFault(path, problem, number))
            parts[name] = [field[1]]
        elif name in ("", READ) or line.lstrip("-*－ ").startswith(FIELDS):
            raise FileFault(path, f"expected a line such as `- {AUTHOR}：…`, with its colon", number)
        else:
            parts[name].append(line)
    fields = {name: value for name, lines in parts.items() if (value := " ".join(lines).strip())}
    if missing := [name for name in (AUTHOR, SUMMARY) if name not in fields]:
        raise FileFault(path, f"{section.headings[-1]} has no {' or '.join(missing)}", section.line)
    return fields


def _chunk(file: str, source: str, section: MarkdownSection, title: str, fields: dict[str, str]) -> Chunk:
    # The caution comes early, so that the cap on a passage never cuts it off.
    order = sorted(fields, key=lambda name: (name != AUTHOR, name != CAUTION))
    shown = order if sum(map(len, fields.values())) > MAX_PASSAGE_CHARS // 2 else fields
    text = "\n".join([f"《{title}》", *(f"{name}：{fields[name]}" for name in shown)])
    # "Not for someone who feels low" must not match a request from someone who feels low.
    about = [value for name, value in fields.items() if name != CAUTION]
    shelves = [heading for heading in section.headings[:-1] if heading != source]
    return Chunk(
        source=source,
        file=file,
        line=section.line,
        headings=section.headings,
        text=without_links(text),
        searchable=without_links("\n".join([title, *shelves, *about]))[: 2 * MAX_PASSAGE_CHARS],
        validity=section.validity,
        links=find_links(text, file),
        title=title,
        author=fields[AUTHOR],
    )
