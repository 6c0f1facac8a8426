"""Every change to the uploads that a person makes. Each raises Refusal, and then has changed nothing."""

import contextlib
import hashlib
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import PureWindowsPath

from owl_core import clock
from owl_llm.admin import (
    SHELF_FILE,
    Answer,
    Pair,
    Problems,
    Source,
    Uploads,
    Wiki,
    read_note,
    read_own_files,
    read_uploads,
)
from owl_llm.settings import KnowledgeSettings
from owl_ops.knowledge.conversion import Converted, convert, refusal
from owl_ops.knowledge.name_lists import lists_people
from owl_ops.language import Refusal, Remark, translatable

MAX_SOURCES = 300
MAX_NAME_CHARS = 60

LISTS_PEOPLE = translatable(
    "This looks like a list of students. Once it is added, any student can ask her about anyone in it."
)


@dataclass(frozen=True)
class Upload:
    name: str
    raw: bytes
    converted: Converted

    @classmethod
    def read(cls, name: str, raw: bytes) -> "Upload":
        name = re.sub(r'[\x00-\x1f\x7f<>:"|?*\ud800-\udfff]', "_", PureWindowsPath(name).name)
        if name.lower() == SHELF_FILE:
            raise Refusal(
                translatable("books.md is the shelf of books. Put it in the knowledge folder itself.")
            )
        return cls(name[-MAX_NAME_CHARS:], raw, convert(name, raw))

    @property
    def lists_people(self) -> bool:
        return lists_people(self.converted.markdown)


@dataclass(frozen=True)
class Keeper:
    settings: KnowledgeSettings
    by: str

    @property
    def uploads(self) -> Uploads:
        assert self.settings.uploads
        return Uploads(self.settings.uploads)

    def add(self, upload: Upload, issued: date | None, until: date | None) -> tuple[Source, list[Remark]]:
        """The same file again changes only the dates that are given, and mends files that have gone."""
        converted, number = upload.converted, hashlib.sha256(upload.raw).hexdigest()[:8]
        with self.editing() as wiki:
            known = wiki.sources.get(number)
            source = known or Source(
                id=number,
                title=converted.title,
                name=upload.name,
                issued=converted.issued,
                added=clock.now(),
                by=self.by,
            )
            source.issued, source.until = issued or source.issued, until or source.until
            if source.issued and source.until and source.until < source.issued:
                raise Refusal(
                    translatable("Its last day is before the day it was issued, {day}."), day=source.issued
                )
            wiki.sources[number] = source
            try:
                self.uploads.write(source.original, upload.raw)
                self.uploads.write(source.note, converted.markdown.encode())
                remarks = self._remarks(source, converted)
                self._refuse_past_limits(wiki)
            except BaseException:
                if not known:
                    self._delete(source)
                raise
        return source, [Remark(translatable("It had been added before."))] * bool(known) + remarks

    def remove(self, number: str) -> Source:
        with self.editing() as wiki:
            if (source := wiki.sources.get(number)) is None:
                raise Refusal(translatable("There is no such document."))
            wiki.remove(number)
        self._delete(source)
        return source

    def approve(self, digest: str, answers: Mapping[Pair, Answer], left_out: Collection[str] = ()) -> None:
        with self._editing_draft(digest) as wiki:
            assert wiki.draft
            if any(pair not in answers and set(pair).isdisjoint(left_out) for pair in wiki.draft.questions):
                raise Refusal(translatable("Answer each of the draft's questions first."))
            wiki.approve(answers, left_out, self.by, clock.now())
            self._refuse_past_limits(wiki)

    def discard(self, digest: str) -> None:
        with self._editing_draft(digest) as wiki:
            wiki.draft = None

    def undo(self, digest: str) -> None:
        with self.editing() as wiki:
            if not wiki.approvals or wiki.approvals[-1].digest != digest:
                raise Refusal(translatable("That is no longer the last approval. Look again."))
            wiki.undo()

    @contextlib.contextmanager
    def editing(self) -> Iterator[Wiki]:
        try:
            with self.uploads.editing() as wiki:
                yield wiki
        except OSError as error:
            problem = translatable("{folder} cannot be written ({why}). Set OWL_KNOWLEDGE__UPLOADS_DIR.")
            raise Refusal(problem, folder=self.uploads.folder, why=error.strerror) from None

    @contextlib.contextmanager
    def _editing_draft(self, digest: str) -> Iterator[Wiki]:
        with self.editing() as wiki:
            if not wiki.draft or wiki.draft.digest != digest:
                raise Refusal(translatable("The draft has changed since it was shown. Look again."))
            yield wiki

    def _remarks(self, source: Source, converted: Converted) -> list[Remark]:
        chunks = read_note(self.uploads.folder / source.note, source.note, findings := Problems())
        if findings.faults:
            first = findings.faults[0]
            raise Refusal(translatable("Line {line}: {problem}."), line=first.line, problem=first.problem)
        if not (chunks or findings.notices):
            raise refusal("empty")
        remarks = []
        if findings.notices:
            left_out = translatable(
                "Parts about admission policy are left out, as she never answers on it: {count}."
            )
            remarks.append(Remark(left_out, count=len(findings.notices)))
        if converted.blank_pages:
            pages = ", ".join(map(str, converted.blank_pages))
            remarks.append(
                Remark(translatable("These pages are pictures, and were not read: {pages}."), pages=pages)
            )
        if not source.issued:
            remarks.append(
                Remark(
                    translatable(
                        "No date of issue was found. Add it again with one, so that the newer notice wins."
                    )
                )
            )
        return remarks

    def _refuse_past_limits(self, wiki: Wiki) -> None:
        """An upload must not be able to take the service that answers students past its memory."""
        own = read_own_files(self.settings.folder, self.uploads.folder)[0]
        passages = len(own) + len(read_uploads(self.uploads, wiki, Problems()))
        if len(wiki.sources) > MAX_SOURCES:
            raise Refusal(
                translatable("She holds {most} documents at most. Remove some first."), most=MAX_SOURCES
            )
        if passages > self.settings.max_passages:
            problem = translatable(
                "That would make {count} passages, and the limit is {most}. "
                "Remove old documents, or raise OWL_KNOWLEDGE__MAX_PASSAGES."
            )
            raise Refusal(problem, count=passages, most=self.settings.max_passages)

    def _delete(self, source: Source) -> None:
        for name in (source.original, source.note):
            (self.uploads.folder / name).unlink(missing_ok=True)
