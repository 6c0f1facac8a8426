"""Uploaded documents, the statements drawn from them, and the approvals that put those in force."""

import hashlib
from collections.abc import Collection, Iterator, Mapping
from datetime import date
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

Answer = Literal["new", "old", "both"]


class _Stored(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Source(_Stored):
    id: str
    """From the file's bytes, so the same file is never added twice."""
    title: str
    name: str
    """The original's file name."""
    issued: date | None = None
    until: date | None = None
    added: float
    by: str

    @property
    def note(self) -> str:
        return f"notes/{self.id}.md"

    @property
    def original(self) -> str:
        return f"originals/{self.id}-{self.name}"


class Statement(_Stored):
    id: str
    page: str
    text: str
    source: str
    cited: list[str]
    """The sentences of the source that it rests on."""
    until: date | None = None
    doubts: list[str] = []
    """Figures that stand in the source, but not in the cited sentences."""
    loose: bool = False
    """It shares few words with them."""


class TopicPage(_Stored):
    question: str
    see: list[str] = []


class Pair(NamedTuple):
    """Two statements, by id."""

    new: str
    old: str


class Change(_Stored):
    """A draft, or one that was approved."""

    sources: list[str] = []
    pages: dict[str, TopicPage] = {}
    statements: list[Statement] = []
    replacements: list[Pair] = []
    questions: list[Pair] = []
    """Disagreements that dates do not settle."""
    approved: float = 0
    by: str = ""

    @property
    def digest(self) -> str:
        """So that a person approves or undoes only what they were shown."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:16]


class Wiki(_Stored):
    v: Literal[1] = 1
    sources: dict[str, Source] = {}
    approvals: list[Change] = []
    draft: Change | None = None

    def statements(self, *, drafted: bool = False) -> dict[str, Statement]:
        return {each.id: each for change in self._changes(drafted) for each in change.statements}

    def replaced(self, *, drafted: bool = False) -> set[str]:
        return {pair.old for change in self._changes(drafted) for pair in change.replacements}

    def standing(self, *, drafted: bool = False) -> list[Statement]:
        replaced = self.replaced(drafted=drafted)
        return [each for each in self.statements(drafted=drafted).values() if each.id not in replaced]

    def pages(self, *, drafted: bool = False) -> dict[str, TopicPage]:
        """A page keeps the question that it was first given, and gathers links."""
        pages: dict[str, TopicPage] = {}
        for change in self._changes(drafted):
            for title, page in change.pages.items():
                first = pages.get(title, page)
                pages[title] = TopicPage(question=first.question, see=[*dict.fromkeys(first.see + page.see)])
        used = {each.page for each in self.standing(drafted=drafted)}
        return {title: page for title, page in pages.items() if title in used}

    def last_day(self, statement: Statement) -> date | None:
        return min(filter(None, (statement.until, self.sources[statement.source].until)), default=None)

    def uncompiled(self) -> list[Source]:
        """Oldest first, so that each notice meets the ones that it changes."""
        done = {source for change in self._changes(drafted=True) for source in change.sources}
        waiting = (source for source in self.sources.values() if source.id not in done)
        return sorted(waiting, key=lambda source: (source.issued or date.max, source.added))

    def approve(self, answers: Mapping[Pair, Answer], left_out: Collection[str], by: str, at: float) -> None:
        assert self.draft
        self._forget(set(left_out) & {each.id for each in self.draft.statements})
        for pair in self.draft.questions:
            if answers[pair] != "both":
                self.draft.replacements.append(pair if answers[pair] == "new" else Pair(pair.old, pair.new))
        self.approvals.append(self.draft.model_copy(update={"approved": at, "by": by}))
        self.draft = None

    def undo(self) -> None:
        """The last approval is a draft again. A later draft rested on it, and is dropped."""
        change = self.approvals.pop()
        answered = [set(pair) for pair in change.questions]
        settled = [pair for pair in change.replacements if set(pair) not in answered]
        self.draft = change.model_copy(update={"approved": 0, "by": "", "replacements": settled})

    def remove(self, source: str) -> None:
        """What its statements replaced is in force again, unless something later replaces it too."""
        self._forget({each.id for each in self.statements(drafted=True).values() if each.source == source})
        del self.sources[source]
        for change in self._changes(drafted=True):
            change.sources = [each for each in change.sources if each != source]
        self.approvals = [change for change in self.approvals if change.sources]
        self.draft = self.draft if self.draft and self.draft.sources else None

    def _forget(self, gone: set[str]) -> None:
        changes = list(self._changes(drafted=True))
        for statement in gone:
            older = [pair.old for change in changes for pair in change.replacements if pair.new == statement]
            for change in changes:
                newer = [pair.new for pair in change.replacements if pair.old == statement]
                kept = [pair for pair in change.replacements if statement not in pair]
                change.replacements = kept + [Pair(new, old) for new in newer for old in older if new != old]
        for change in changes:
            change.statements = [each for each in change.statements if each.id not in gone]
            change.questions = [pair for pair in change.questions if gone.isdisjoint(pair)]

    def _changes(self, drafted: bool) -> Iterator[Change]:
        yield from self.approvals
        if drafted and self.draft:
            yield self.draft
