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
MAX_SEARCH_WORDS_CHARS = 30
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
    def wants_any_book(self) -> bool:
        return self.intent is Intent.BOOKS and any(map(_asks_for_any_book, _CLAUSE_END.split(self.text)))

    @property
    def quoted(self) -> list[str]:
        return [squeeze(title) for title in _QUOTED.findall(self.text)]


def understand(message: str, previous: str = "", *, books_only: bool = False) -> Query | None:
    """None for a question about admission policy, which is never searched."""
    text = fold(message[:MAX_QUERY_CHARS]).strip()
    if is_about_admission(text):
        return None
    query = _query(text, Intent.BOOKS if books_only else _intent(text))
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


def _intent(text: str) -> Intent:
    if words.WANTS_BOOK.search(words.NOT_BOOKS.sub("□", text)) or words.ASKS_TO_READ.search(text):
        return Intent.BOOKS
    if words.QUESTION.search(text) and not words.ABOUT_HER.match(text):
        return Intent.QUESTION
    is_talk = len(text) > MAX_SEARCH_WORDS_CHARS or words.TALK.search(text) or words.FEELINGS.search(text)
    return Intent.TALK if is_talk else Intent.WORDS


def _asks_for_any_book(clause: str) -> bool:
    """True for 想看本书 and 有没有适合睡前看的书. No other book serves a subject, as in 讲做菜的书."""
    clause = words.NOT_BOOKS.sub("□", clause) if not words.ASKS_TO_READ.search(clause) else clause
    if not (asking := words.REQUEST.search(clause)):
        return False
    book = words.A_BOOK.search(clause, asking.end())
    if not book and not words.WANTS_BOOK.search(clause) and not asking[0].startswith(("推荐", "安利")):
        return False
    subject = clause[asking.end() : book.start() if book else None]
    if not book and (before := re.match(rf"(.*)的(?:{words.A_BOOK.pattern})", clause[: asking.start()])):
        subject = before[1]
    return not _topic(subject, Intent.BOOKS) or bool(
        words.FOR_A_READER.search(subject) or words.FEELINGS.search(subject)
    )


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
    topic = words.FILLERS.sub(" ", clause if intent is Intent.BOOKS else words.ASKED_FOR.sub(" ", clause))
    if intent is Intent.BOOKS:
        topic = words.SPARE_TIME.sub(" ", words.GENRES.sub(" ", topic))
        topic = words.VERB_BEFORE_TOPIC.sub(" ", topic)
    return tuple(
        run for run in RUN.findall(words.PARTICLES.sub(" ", topic)) if not words.WEAK.issuperset(run)
    )


def _points_back(query: Query) -> bool:
    asks = query.intent in (Intent.QUESTION, Intent.BOOKS)
    if words.THAT_BOOK.search(query.text):
        return asks or not query.clauses
    return asks and not query.clauses and bool(words.THAT_THING.search(query.text))
