"""Searching the operator's books and notes."""

import asyncio
import contextlib
import re
from datetime import date, datetime
from itertools import islice
from pathlib import Path

from owl_core.clock import BEIJING
from owl_core.files.reloading import CHECK_SECONDS, Reloading
from owl_core.text import phone_numbers
from owl_llm.knowledge.endpoints import FIRST_REST_SECONDS, Endpoint, EndpointDown
from owl_llm.knowledge.index import Day, Index
from owl_llm.knowledge.passage import Passage
from owl_llm.knowledge.query import Intent, Query, understand
from owl_llm.knowledge.ranking import best_first, fuse
from owl_llm.provider.metering import Meter
from owl_llm.settings import KnowledgeSettings

__all__ = ["Library", "Passage"]

MAX_PASSAGES = 5
# A note that matches only some of a question's words must also reach this share of `min_similarity`.
DOUBT = 0.7


def today() -> date:
    return datetime.now(BEIJING).date()


class Library:
    """Raises FileFault for a faulty folder at start, except under `tolerating_faults`."""

    def __init__(self, settings: KnowledgeSettings, cache_dir: Path) -> None:
        self._settings = settings
        folder, uploads = settings.folder, settings.uploads
        self._files = Reloading(
            "knowledge",
            [folder, uploads] if uploads else [folder],
            lambda: Index.load(folder, uploads),
            lambda: Index.of_good_entries(folder, uploads),
        )
        self._kept: Index | None = None  # Set while keep_indexed does the reloading.
        self._vectors = self._reranker = None
        if url := settings.embeddings_base_url:
            from owl_llm.knowledge.vectors import Vectors  # numpy costs memory that keywords don't need.

            endpoint = Endpoint(url, settings.embeddings_model, settings.embeddings_api_key)
            self._vectors = Vectors(endpoint, cache_dir)
        if url := settings.rerank_base_url:
            self._reranker = Endpoint(url, settings.rerank_model, settings.rerank_api_key)

    async def search(
        self,
        query: str,
        *,
        previous: str = "",
        limit: int = 3,
        books_only: bool = False,
        meter: Meter | None = None,
    ) -> list[Passage]:
        """The passages that fit, often none, for a turn, a command and the console alike.

        Without a meter nothing is paid for: keywords answer.
        `books_only` also says that books were asked for, so `query` may be a bare topic.
        """
        if (asked := understand(query, previous, books_only=books_only)) is None:
            return []
        index = self._index()
        day = index.on(today())
        among = day.books | day.own_notes if asked.intent is Intent.BOOKS else day.everything
        among, limit = day.books if books_only else among, min(max(limit, 1), MAX_PASSAGES)
        found = index.own_first(await self._find(asked, index, day, among, meter), day)
        if asked.intent is Intent.BOOKS and (not asked.clauses or asked.wants_any_book):
            found = _with_books(found, asked, index, day, among, limit)
        chosen = index.choose(found, limit)
        for number, score in list(chosen.items()):
            for linked in index.linked(asked, number, among):
                if len(chosen) < limit:
                    chosen.setdefault(linked, score / 2)
        return [index.chunks[number].passage(score) for number, score in chosen.items()]

    def standing_notes(self) -> str:
        """Today's notes when they are short enough for the cached prompt, else nothing."""
        return self._index().on(today()).standing_notes

    def numbers_in(self, text: str) -> tuple[str, ...]:
        """The telephone numbers of today's notes that `text` gives, with or without an area code."""
        given = [re.sub(r"\D", "", number) for number in phone_numbers(text)]
        known = self._index().on(today()).phone_numbers if given else ()
        return tuple(each for each in known if any(digits in re.sub(r"\D", "", each) for digits in given))

    def titles(self) -> frozenset[str]:
        """The books that may be offered today."""
        return self._index().on(today()).titles

    async def build_vectors(self, meter: Meter) -> None:
        """Embeds whatever the cache lacks. Raises EndpointDown."""
        index = self._index()
        if self._vectors and not self._vectors.cover(index):
            await self._vectors.build(index, meter)

    async def keep_indexed(self, meter: Meter) -> None:
        """Reloads edits and builds their vectors until cancelled, so that no turn waits for either."""
        building: asyncio.Task[None] | None = None
        try:
            async with asyncio.TaskGroup() as tasks:
                while True:
                    self._kept = await asyncio.to_thread(self._ready_index)
                    if self._wants_vectors(self._kept) and (building is None or building.done()):
                        building = tasks.create_task(self._try_building(meter))
                    await asyncio.sleep(CHECK_SECONDS)
        finally:
            self._kept = None

    async def close(self) -> None:
        if self._vectors:
            await self._vectors.endpoint.close()
        if self._reranker:
            await self._reranker.close()

    def _index(self) -> Index:
        return self._kept or self._files.get()

    def _ready_index(self) -> Index:
        index = self._files.get()
        index.on(today())  # Otherwise the first turn after an edit, or after midnight, would work it out.
        return index

    def _wants_vectors(self, index: Index) -> bool:
        return bool(
            self._vectors and not self._vectors.cover(index) and not self._vectors.endpoint.is_resting
        )

    async def _try_building(self, meter: Meter) -> None:
        try:
            await self.build_vectors(meter)
        except EndpointDown:
            await asyncio.sleep(FIRST_REST_SECONDS)  # Whatever the cause, paid calls must not spin.

    async def _find(
        self, query: Query, index: Index, day: Day, among: frozenset[int], meter: Meter | None
    ) -> dict[int, float]:
        named = index.named(query, day)
        if query.intent is Intent.TALK or not query.clauses:
            return fuse(named)
        if named:  # A notice may be about that book: a reading club's, or the term's set text.
            return fuse([*named, *index.matches(query, among & day.own_notes, self._settings.min_coverage)])
        by_words = index.matches(query, among, self._settings.min_coverage)
        if meter is None or query.is_personal:
            return fuse(by_words)
        by_meaning: list[int] = []
        pool, lead = self._pool(query, day, among)
        if cosines := await self._cosines(query, index, meter) if pool else []:
            floor = self._settings.min_similarity
            by_meaning = index.nearest(query, {number: cosines[number] for number in pool}, floor, lead)
            by_words = [
                number
                for number in by_words
                if number in day.books or cosines[number] >= DOUBT * floor or index.is_sure(query, number)
            ]
        return await self._reranked(query, index, fuse(*filter(None, (by_words, by_meaning))), meter)

    def _pool(self, query: Query, day: Day, among: frozenset[int]) -> tuple[frozenset[int], float]:
        """The chunks that may match by meaning, and the lead over the rest that one needs."""
        if query.quoted:
            return frozenset(), 0  # A title that is not on the shelf has no stand-in.
        if query.intent is Intent.BOOKS:
            return day.books, self._settings.min_book_lead
        return among if query.intent is Intent.WORDS else among & day.notes, self._settings.min_note_lead

    async def _cosines(self, query: Query, index: Index, meter: Meter) -> list[float]:
        if self._vectors and self._vectors.cover(index) and not self._vectors.endpoint.is_resting:
            with contextlib.suppress(EndpointDown):
                return await self._vectors.cosines(query.meaning, meter, self._settings.timeout_seconds)
        return []

    async def _reranked(
        self, query: Query, index: Index, found: dict[int, float], meter: Meter
    ) -> dict[int, float]:
        if not found or not self._reranker or self._reranker.is_resting:
            return found
        numbers = list(found)
        texts = [index.chunks[number].searchable for number in numbers]
        try:
            scores = await self._reranker.rerank(query.text, texts, meter, self._settings.timeout_seconds)
        except EndpointDown:
            return found
        floor = self._settings.min_rerank_score
        return best_first({numbers[at]: score for at, score in scores.items() if score >= floor})


def _with_books(
    found: dict[int, float], query: Query, index: Index, day: Day, among: frozenset[int], limit: int
) -> dict[int, float]:
    """Sees that a plain request has books to choose from, besides any that it names as already read."""
    named = index.named(query, day)
    notes = {number: score for number, score in found.items() if number not in day.books}
    books = {number: score for number, score in found.items() if number in day.books}
    if not books.keys() - named:
        books |= {number: 0 for number in index.any_books(query, day) if number not in books}
    lists = dict.fromkeys((number for number in day.reading_lists if number in among), 1.0)
    return dict(islice((notes or lists).items(), min(1, limit - 1) if books else limit)) | books
