"""The one door to the operator's books and notes."""

import asyncio
from datetime import date, datetime, timedelta, timezone
from pathlib import Path

from owl_core.reloading import Reloading
from owl_llm.knowledge.index import Index
from owl_llm.knowledge.passage import Passage
from owl_llm.knowledge.query import Intent, understand
from owl_llm.knowledge.settings import KnowledgeSettings

__all__ = ["Library", "Passage"]

BEIJING = timezone(timedelta(hours=8))


def today() -> date:
    return datetime.now(BEIJING).date()


class Library:
    def __init__(self, settings: KnowledgeSettings, cache_dir: Path) -> None:
        self._settings = settings
        self._files = Reloading("knowledge", [settings.folder], lambda: Index.load(settings.folder))

    async def search(
        self,
        query: str,
        *,
        previous: str = "",
        limit: int = 3,
        books_only: bool = False,
        with_standing_notes: bool = False,
        meter: object | None = None,
    ) -> list[Passage]:
        asked = understand(query, previous, books_only=books_only)
        if asked is None:
            return []
        index = self._files.get()
        day = index.on(today())
        skip_notes = books_only or (day.standing_notes and not with_standing_notes)
        found = index.named(asked, day)
        if not found and asked.intent is Intent.BOOKS and not asked.clauses:
            found = index.any_books(asked, day)
        elif not found and asked.intent is not Intent.TALK:
            found = index.matches(
                asked, day.books if skip_notes else day.everything, self._settings.min_coverage
            )
        return [index.chunks[number].passage(1 / rank) for rank, number in enumerate(found[:limit], 1)]

    def standing_notes(self) -> str:
        return self._files.get().on(today()).standing_notes

    def titles(self) -> frozenset[str]:
        return self._files.get().on(today()).titles

    async def keep_indexed(self, meter: object) -> None:
        while True:
            await asyncio.to_thread(self._files.get)
            await asyncio.sleep(1)

    async def close(self) -> None:
        """Keyword search holds no connection."""
