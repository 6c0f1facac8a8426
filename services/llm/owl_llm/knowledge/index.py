"""The loaded folder, and the rules for what a query may find in it."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from owl_core.text import fold, phone_numbers, squeeze
from owl_llm.knowledge import words
from owl_llm.knowledge.folder import MAX_CHUNKS, read_folder
from owl_llm.knowledge.keywords import Keywords
from owl_llm.knowledge.passage import Chunk
from owl_llm.knowledge.query import Intent, Query
from owl_llm.knowledge.ranking import CANDIDATES, best

MAX_STANDING_CHARS = 3_000
MIN_SHARE_OF_BEST = 0.5
MIN_SHARE_OF_NEAREST = 0.85
CHARACTER_BONUS = 0.3
MAX_EVERYDAY_TITLE_CHARS = 2
# The coverage that a note needs when the message asked for a book or spoke of a feeling, and that
# the example's notes and a book that nobody asked for always need.
CLOSE_COVERAGE = 0.75


@dataclass(frozen=True, slots=True)
class Day:
    """What is valid on one date, as chunk numbers."""

    date: date
    books: frozenset[int]
    notes: frozenset[int]
    own_notes: frozenset[int]
    """Those that the school wrote or uploaded, as against the bundled example's."""
    reading_lists: tuple[int, ...]
    """Those of them that tell students what to read."""
    everything: frozenset[int]
    titles: frozenset[str]
    standing_notes: str
    phone_numbers: frozenset[str]


class Index:
    def __init__(self, chunks: Sequence[Chunk]) -> None:
        self.chunks = chunks
        self._keywords = Keywords(chunks)
        books = [(number, chunk) for number, chunk in enumerate(chunks) if chunk.title]
        self._titles = [(key, number) for number, book in books for key in words.title_keys(book.title or "")]
        self._authors = [(key, number) for number, book in books for key in _author_keys(book.author)]
        self._pages: dict[str, list[int]] = {}
        for number, chunk in enumerate(chunks):
            self._pages.setdefault(chunk.file, []).append(number)
        self._day: Day | None = None

    @classmethod
    def load(cls, folder: Path, uploads: Path | None = None) -> "Index":
        chunks, findings = read_folder(folder, uploads)
        if findings.faults:
            raise findings.faults[0]
        return cls(chunks)

    @classmethod
    def of_good_entries(cls, folder: Path, uploads: Path | None = None) -> "Index":
        try:
            return cls(read_folder(folder, uploads)[0][:MAX_CHUNKS])
        except Exception:  # `load` has met the same fault, and it is reported.
            return cls([])

    def on(self, today: date) -> Day:
        if self._day is None or self._day.date != today:
            valid = {number: chunk for number, chunk in enumerate(self.chunks) if chunk.validity.holds(today)}
            titles = {number: chunk.title for number, chunk in valid.items() if chunk.title}
            own = {n: chunk for n, chunk in valid.items() if not chunk.title and not chunk.is_example}
            notes = "\n\n".join(chunk.text for chunk in (own or valid).values() if not chunk.title)
            self._day = Day(
                date=today,
                books=frozenset(titles),
                notes=frozenset(valid.keys() - titles.keys()),
                own_notes=frozenset(own),
                reading_lists=tuple(
                    n for n, chunk in own.items() if words.READING_LIST.search(chunk.searchable)
                ),
                everything=frozenset(valid),
                titles=frozenset(titles.values()),
                standing_notes=notes if len(notes) < MAX_STANDING_CHARS else "",
                phone_numbers=frozenset(phone_numbers(notes)),
            )
        return self._day

    def named(self, query: Query, day: Day) -> list[int]:
        """The books whose title the message gives, or else whose author it asks about."""
        said, quoted = squeeze(query.text), query.quoted
        by_author = [(key, number) for key, number in self._authors if key in said and number in day.books]
        written = {number for _, number in by_author}
        found = [
            (key, number)
            for key, number in self._titles
            if key in said
            and number in day.books
            and (number in written or _means_the_book(key, said, quoted, query.intent))
        ]
        if not found and not quoted and (query.intent is Intent.WORDS or words.ABOUT_AN_AUTHOR.search(said)):
            found = by_author
        return list(dict.fromkeys(number for key, number in sorted(found, key=lambda hit: -len(hit[0]))))

    def any_books(self, query: Query, day: Day) -> list[int]:
        """For a request that no book matches: those that share a word with it, then a daily pick.

        Where the student told a story, the pick begins with the gentle books for a hard time.
        """
        books = sorted(day.books)
        if genre := words.GENRES.search(query.text):
            books = [number for number in books if genre[0] in self.chunks[number].searchable] or books
        picked = random.Random(f"{day.date}{query.text}").sample(books, len(books))
        if query.clauses:
            picked.sort(key=lambda number: _gentleness(self.chunks[number]), reverse=True)
        sharing = best(self._keywords.scores(query.runs, day.books))
        return list(dict.fromkeys([*sharing, *picked[:CANDIDATES]]))

    def own_first(self, found: dict[int, float], day: Day) -> dict[int, float]:
        """Where the school's own note fits, the example's notes go, and its books come last."""
        if day.own_notes.isdisjoint(found):
            return found
        kept = [number for number in found if number in day.books or number in day.own_notes]
        return {number: found[number] for number in sorted(kept, key=lambda n: self.chunks[n].is_example)}

    def matches(self, query: Query, among: frozenset[int], min_coverage: float) -> list[int]:
        """Keyword matches above the floor, best first."""
        scores = self._keywords.scores(query.runs, among)
        found = [number for number in best(scores) if self._covers(query, number, min_coverage)]
        # The best of the school's own sets the bar, so that an example cannot push it out.
        bar = next((scores[number] for number in found if not self.chunks[number].is_example), None)
        bar = MIN_SHARE_OF_BEST * (bar or max(map(scores.__getitem__, found), default=0))
        return [number for number in found if scores[number] >= bar]

    def nearest(self, query: Query, cosines: dict[int, float], floor: float, lead: float) -> list[int]:
        """Matches by meaning, best first. Shared characters tip a close call."""
        near = {
            number: cosines[number] + CHARACTER_BONUS * self._keywords.shared_characters(query.runs, number)
            for number in best(cosines)
        }
        # Any question about school resembles every school note a little, so a match must lead the mean
        # of the others. Written this way, that is defined when there are no others.
        leading = (sum(cosines.values()) + lead * (len(cosines) - 1)) / len(cosines)
        floor = max(floor, leading, MIN_SHARE_OF_NEAREST * max(near.values()))
        return [number for number in best(near) if near[number] >= floor]

    def is_sure(self, query: Query, number: int) -> bool:
        """Whether a keyword match is too good for a low cosine to cast doubt on it."""
        return _names_heading(query, self.chunks[number]) or self._keywords.coverage(query.runs, number) == 1

    def choose(self, found: dict[int, float], limit: int) -> dict[int, float]:
        """The `limit` best. Among the uploads in them, topic pages go first, each with its newest piece."""
        chunks, uploaded = self.chunks, [number for number in found if self.chunks[number].original]
        places = list(found.items())[:limit]
        taken = sorted(uploaded, key=lambda number: not chunks[number].is_topic)
        del taken[sum(number in uploaded for number, _ in places) :]
        pages = [chunks[number].file for number in taken]
        ordered = iter(
            sorted(taken, key=lambda n: (pages.index(chunks[n].file), n if chunks[n].is_topic else 0))
        )
        return {next(ordered) if number in uploaded else number: score for number, score in places}

    def linked(self, query: Query, number: int, among: frozenset[int]) -> list[int]:
        """From each page or heading that the chunk links to, the piece that fits the query best."""
        found = []
        for file, heading in self.chunks[number].links[:CANDIDATES]:
            pieces = [
                piece
                for piece in self._pages.get(file, ())
                if piece in among and _is_under(self.chunks[piece], heading)
            ]
            if pieces:
                found.append((best(self._keywords.scores(query.runs, set(pieces))) or pieces)[0])
        return found

    def _covers(self, query: Query, number: int, floor: float) -> bool:
        chunk = self.chunks[number]
        if chunk.title and query.intent is Intent.BOOKS and not query.quoted:
            # A request often comes with a story, so one clause that fits is enough.
            clauses = [runs for runs in query.clauses if len("".join(runs)) > 1] or query.clauses
            return any(self._keywords.coverage(runs, number) >= floor for runs in clauses)
        if chunk.title and query.intent is not Intent.WORDS:
            return False  # Nobody asked for a book, or they named one that is not on the shelf.
        if query.intent is Intent.BOOKS or query.is_personal or chunk.is_example or chunk.title:
            floor = max(floor, CLOSE_COVERAGE)
        elif _names_heading(query, chunk):
            floor /= 2
        return self._keywords.coverage(query.runs, number) >= floor


def _means_the_book(key: str, said: str, quoted: list[str], intent: Intent) -> bool:
    if holders := [title for title in quoted if key in title]:
        return key in holders  # 《活着本来单纯》 is not 《活着》.
    if len(key) > MAX_EVERYDAY_TITLE_CHARS or (key == said and intent is not Intent.QUESTION):
        return True
    before, _, after = said.partition(key)
    return bool(words.BEFORE_A_TITLE.search(before) or words.AFTER_A_TITLE.match(after))


def _gentleness(book: Chunk) -> tuple[bool, bool]:
    return not words.HEAVY.search(book.text), bool(words.FOR_A_MOOD.search(book.text))


def _names_heading(query: Query, chunk: Chunk) -> bool:
    return fold(chunk.headings[-1]) in query.text


def _is_under(chunk: Chunk, heading: str) -> bool:
    """A link to the whole shelf names no book."""
    return heading in map(squeeze, chunk.headings) if heading else chunk.title is None


def _author_keys(author: str) -> set[str]:
    """Each author's whole name and, for a foreign name, the surname that people use."""
    bare = re.sub(r"[\[(【〔][^\[\]()【】〔〕]*[\])】〕]", "", fold(author))
    names = [name.strip() for name in re.split("[、,;/]", bare)]
    keys = {squeeze(part) for name in names for part in (name, re.split("[·•・. ]", name)[-1])}
    return {key for key in keys if len(key) >= (4 if key.isascii() else 2)}
