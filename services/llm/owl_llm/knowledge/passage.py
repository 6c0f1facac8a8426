"""What the folder is cut into, and what a search returns."""

from dataclasses import dataclass
from datetime import date

MAX_PASSAGE_CHARS = 480


@dataclass(frozen=True, slots=True)
class Passage:
    source: str
    text: str
    title: str | None
    file: str
    line: int
    score: float
    """0 for a book that is offered although it did not match."""
    original: str | None = None
    """The uploaded file that it rests on, relative to the folder of uploads."""

    @property
    def is_stand_in(self) -> bool:
        return bool(self.title) and not self.score


@dataclass(frozen=True, slots=True)
class Validity:
    """Both days are included."""

    first: date = date.min
    last: date = date.max

    def holds(self, day: date) -> bool:
        return self.first <= day <= self.last


@dataclass(frozen=True, slots=True)
class Chunk:
    """One book that may be offered, or one piece of a note."""

    source: str
    file: str
    line: int
    headings: tuple[str, ...]
    text: str
    searchable: str
    validity: Validity
    links: tuple[tuple[str, str], ...] = ()  # (file, heading); either may be empty
    title: str | None = None
    author: str = ""
    original: str | None = None
    is_topic: bool = False
    is_example: bool = False
    """It came with OWL, so anything of the school's own goes before it."""

    def passage(self, score: float) -> Passage:
        text = self.text if len(self.text) <= MAX_PASSAGE_CHARS else self.text[: MAX_PASSAGE_CHARS - 1] + "…"
        return Passage(self.source, text, self.title, self.file, self.line, round(score, 4), self.original)
