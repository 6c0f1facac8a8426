"""The wiki as a person reads it: its pages, the difference that a draft makes, and what needs mending."""

from dataclasses import dataclass, field
from datetime import date

from owl_llm.admin import Pair, Source, Statement, Uploads, Wiki, today
from owl_ops.language import Remark, translatable


@dataclass(frozen=True)
class Entry:
    statement: Statement
    source: Source
    until: date | None
    replaces: list["Entry"] = field(default_factory=list)
    outdated: bool = False
    """Something newer already replaces it."""

    @property
    def expired(self) -> bool:
        return (self.until or date.max) < today()

    @property
    def warnings(self) -> list[Remark]:
        elsewhere = translatable("{figures} is in the document, but not in the cited sentences:")
        loose = translatable("Its wording is far from the cited sentences:")
        doubts = [Remark(elsewhere, figures="、".join(self.statement.doubts))] * bool(self.statement.doubts)
        return doubts + [Remark(loose)] * self.statement.loose


@dataclass(frozen=True)
class PageView:
    title: str
    question: str
    see: list[str]
    entries: list[Entry]
    is_new: bool = False


@dataclass(frozen=True)
class Question:
    pair: Pair
    new: Entry
    old: Entry


def state_of(wiki: Wiki, source: Source) -> str:
    if (source.until or date.max) < today():
        return "expired"
    if any(source.id in change.sources for change in wiki.approvals):
        return "approved"
    return "drafted" if wiki.draft and source.id in wiki.draft.sources else "new"


def approved_pages(wiki: Wiki) -> list[PageView]:
    standing = wiki.standing()
    return [
        PageView(
            title, page.question, page.see, [_entry(wiki, each) for each in standing if each.page == title]
        )
        for title, page in wiki.pages().items()
    ]


def difference(wiki: Wiki) -> tuple[list[PageView], list[Question]]:
    if not (draft := wiki.draft):
        return [], []
    statements, replaced, known = wiki.statements(drafted=True), wiki.replaced(drafted=True), wiki.pages()

    def entry(statement: Statement) -> Entry:
        older = [_entry(wiki, statements[old]) for new, old in draft.replacements if new == statement.id]
        source, until = wiki.sources[statement.source], wiki.last_day(statement)
        return Entry(statement, source, until, older, statement.id in replaced)

    pages = [
        PageView(title, page.question, page.see, entries, is_new=title not in known)
        for title, page in draft.pages.items()
        if (entries := [entry(each) for each in draft.statements if each.page == title])
    ]
    return pages, [
        Question(pair, *(_entry(wiki, statements[each]) for each in pair)) for pair in draft.questions
    ]


def upkeep(uploads: Uploads, wiki: Wiki) -> tuple[list[Remark], list[Remark]]:
    """Faults, and notices."""
    faults, notices, pages = [], [], approved_pages(wiki)
    for source in wiki.sources.values():
        resting = [page.title for page in pages if any(each.source is source for each in page.entries)]
        facts = {"title": source.title, "id": source.id, "pages": "、".join(resting) or "-"}
        if uploads.missing(source):
            gone = translatable(
                "The file of {title} ({id}) is gone. Add it again, or remove it. Not in use: {pages}"
            )
            faults.append(Remark(gone, **facts))
        elif source.until and source.until < today():
            expired = translatable(
                "{title} ({id}) expired on {day}, and is no longer used. Its pages: {pages}"
            )
            notices.append(Remark(expired, day=source.until, **facts))
    live = {
        page.title
        for page in pages
        if any(not (each.expired or uploads.missing(each.source)) for each in page.entries)
    }
    for page in pages:
        if count := sum(each.expired for each in page.entries):
            old = translatable("On the page {title}, {count} of {total} statements have expired.")
            notices.append(Remark(old, title=page.title, count=count, total=len(page.entries)))
        broken = translatable("The page {title} links to {target}, which has nothing in force.")
        notices += [Remark(broken, title=page.title, target=to) for to in page.see if to not in live]
    if wiki.approvals and (count := len(wiki.uncompiled()) + len(wiki.draft.sources if wiki.draft else ())):
        behind = translatable("Documents that the approved pages do not reflect yet: {count}.")
        notices.append(Remark(behind, count=count))
    return faults, notices


def _entry(wiki: Wiki, statement: Statement) -> Entry:
    return Entry(statement, wiki.sources[statement.source], wiki.last_day(statement))
