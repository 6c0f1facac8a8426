"""What students may be told from the uploads: each document as a note, and the approved topic pages."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from owl_core.errors import FileFault
from owl_llm.knowledge.markdown import Problems
from owl_llm.knowledge.notes import MAX_BODY_CHARS, read_note
from owl_llm.knowledge.passage import Chunk, Validity
from owl_llm.knowledge.uploads import Uploads
from owl_llm.knowledge.wiki import Source, Statement, Wiki

ISSUED = "（{0.year}年{0.month}月{0.day}日发布）"


def page_file(title: str) -> str:
    """The name by which a note may link to a topic page."""
    return f"topics/{title}.md"


def read_uploads(uploads: Uploads, wiki: Wiki, findings: Problems) -> list[Chunk]:
    """A source whose files are gone gives nothing, and `owl kb check` names it."""
    present = {source.id: source for source in wiki.sources.values() if not uploads.missing(source)}
    statements, outdated = wiki.statements(), defaultdict[str, list[str]](list)
    for replaced in sorted(wiki.replaced()):
        outdated[statements[replaced].source] += statements[replaced].cited
    chunks = list(_topics(wiki, present))
    for source in present.values():
        try:
            note = read_note(
                uploads.folder / source.note, source.note, findings, outdated[source.id], source.title
            )
        except FileFault as fault:
            findings.faults.append(fault)
        else:
            chunks += (_of_source(chunk, source) for chunk in note)
    return chunks


def _topics(wiki: Wiki, present: dict[str, Source]) -> Iterator[Chunk]:
    """A piece holds statements of one source, so that a citation names exactly one.

    Corrections come first, since a person may have approved one that has no date. Then the newest.
    """
    pages, groups = wiki.pages(), defaultdict[tuple[str, str, date | None], list[Statement]](list)
    corrections = {pair.new for change in wiki.approvals for pair in change.replacements}
    for statement in sorted(
        wiki.standing(),
        key=lambda each: (each.id in corrections, wiki.sources[each.source].issued or date.min),
        reverse=True,
    ):
        if statement.source in present:
            groups[statement.page, statement.source, statement.until].append(statement)
    for line, ((title, source, until), statements) in enumerate(groups.items(), 1):
        headings, links = (
            (title, pages[title].question),
            tuple((page_file(to), "") for to in pages[title].see),
        )
        for body in _filled(statements):
            text, validity = f"{' > '.join(headings)}\n{body}", Validity(last=until or date.max)
            chunk = Chunk("", page_file(title), line, headings, text, text, validity, links, is_topic=True)
            yield _of_source(chunk, present[source])


def _filled(statements: list[Statement]) -> Iterator[str]:
    body = ""
    for statement in statements:
        if body and len(body) + len(statement.text) > MAX_BODY_CHARS:
            yield body.strip()
            body = ""
        body += statement.text + "\n"
    yield body.strip()


def _of_source(chunk: Chunk, source: Source) -> Chunk:
    """With the day of issue, so that the model can tell a newer notice from an older one."""
    trail, _, body = chunk.text.partition("\n")
    return replace(
        chunk,
        source=source.title,
        original=source.original,
        text=f"{trail}{ISSUED.format(source.issued) if source.issued else ''}\n{body}",
        validity=replace(chunk.validity, last=min(chunk.validity.last, source.until or date.max)),
    )
