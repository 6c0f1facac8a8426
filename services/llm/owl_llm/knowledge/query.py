"""Decides from a message's words whether it looks something up, and what."""

import re
from dataclasses import dataclass, replace
from enum import Enum, auto

from owl_core.contracts.admissions import is_about_admission
from owl_core.text import fold, squeeze
from owl_llm.knowledge import words
from owl_llm.knowledge.keywords import RUN

MAX_QUERY_CHARS = 400
MAX_FOLLOW_UP_CHARS = 20
EDGE_CLAUSES = 5  # A long message asks at its start or its end.

_CLAUSE_END = re.compile(r"[,.!?;。、\n~…]+")
_QUOTED = re.compile("《([^《》]+)》")


class Intent(Enum):
    TALK = auto()  # Finds only a book that it names.
    QUESTION = auto()
    BOOKS = auto()
    WORDS = auto()  # Search words, with no sentence around them.


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    intent: Intent
    clauses: tuple[tuple[str, ...], ...]  # The topic of each clause, as runs of characters.
    is_personal: bool = False  # About a feeling only: it needs a close match and stays off other servers.

    @property
    def runs(self) -> list[str]:
        return [run for clause in self.clauses for run in clause]

    @property
    def meaning(self) -> str:
        """What is embedded. "Is there a book about" resembles every book, so only its topic is used."""
        return " ".join(self.runs) if self.intent is Intent.BOOKS else self.text

    @property
    def quoted(self) -> list[str]:
        return [squeeze(title) for title in _QUOTED.findall(self.text)]


def understand(
    message: str, previous: str = "", *, books_only: bool = False, bare_words: bool = False
) -> Query | None:
    """None for a question about admission policy, which is never searched."""
    text = fold(message[:MAX_QUERY_CHARS]).strip()
    if is_about_admission(text):
        return None
    query = _query(text, Intent.BOOKS if books_only else _intent(text, bare_words))
    if not previous.strip() or len(text) > MAX_FOLLOW_UP_CHARS or query.quoted:
        return query
    points_back = _points_back(query)
    if not points_back and not words.WHAT_ABOUT.match(text):
        return query
    if (before := understand(previous, books_only=books_only)) is None:
        return None
    if not points_back:
        return _query(text, Intent.BOOKS) if before.intent is Intent.BOOKS else query
    intent = Intent.BOOKS if query.intent is Intent.BOOKS else before.intent
    return replace(before, text=f"{before.text}\n{text}", intent=intent)


def _intent(text: str, bare_words: bool) -> Intent:
    if words.WANTS_BOOK.search(words.NOT_BOOKS.sub("□", text)) or words.ASKS_TO_READ.search(text):
        return Intent.BOOKS
    if words.QUESTION.search(text) and not words.ABOUT_HER.match(text):
        return Intent.QUESTION
    return Intent.WORDS if bare_words and not words.TALK.search(text) else Intent.TALK


def _query(text: str, intent: Intent) -> Query:
    clauses = _CLAUSE_END.split(text)
    del clauses[EDGE_CLAUSES:-EDGE_CLAUSES]
    topics = {clause: runs for clause in clauses if (runs := _topic(clause, intent))}
    if intent in (Intent.BOOKS, Intent.WORDS):
        return Query(text, intent, tuple(topics.values()))
    # In 我好焦虑，心理老师在哪 the feeling is not what is being looked up.
    plain = tuple(runs for clause, runs in topics.items() if not words.FEELINGS.search(clause))
    return Query(text, intent, plain or tuple(topics.values()), is_personal=not plain)


def _topic(clause: str, intent: Intent) -> tuple[str, ...]:
    topic = words.FILLERS.sub(" ", clause)
    if intent is Intent.BOOKS:
        topic = words.SPARE_TIME.sub(" ", words.GENRES.sub(" ", topic))
        topic = words.VERB_BEFORE_TOPIC.sub(" ", topic)
    return tuple(
        run for run in RUN.findall(words.PARTICLES.sub(" ", topic)) if not words.WEAK.issuperset(run)
    )


def _points_back(query: Query) -> bool:
    if words.THAT_BOOK.search(query.text):
        return query.intent is not Intent.TALK or not query.clauses
    return query.intent is not Intent.TALK and not query.clauses and bool(words.THAT_THING.search(query.text))
