"""What is going on in a student's life: a few dated worries, in their own words.

Code quotes them, so that they cost no model call and outlast a failed one. Extraction adds what code missed.
"""

import re
import zlib
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import pairwise
from typing import Any

from pydantic import BaseModel, Field

from owl_core.clock import DAY, beijing_date
from owl_core.contracts.levels import Kind
from owl_core.contracts.records import Record
from owl_core.text import squeeze
from owl_core.voice import asks_for_a_text
from owl_memory.facts.dates import day_meant, has_passed
from owl_memory.facts.sensitive import one_line, read_patterns, sensitive_groups
from owl_memory.history.compact import encode_without_defaults
from owl_memory.lines import say

KEPT_SECONDS = 30 * DAY
MAX_WORRIES = 5
MAX_CHARS = 60
MIN_UNCUED_CHARS = 10
"""Shorter than this, a low message holds a mood and no news: 好累啊."""
SAME_SHARE = 0.6
KEPT_KINDS = (Kind.NONE, Kind.STRESS, Kind.BULLYING)
"""Anything graver belongs to its case, where a person reads it, and is not said back to the student."""
PEERS, MOOD, NOTED, AHEAD = "peers", "mood", "noted", "ahead"

_TOPICS = read_patterns("worries.yaml")
_RELATIVE, _NOT_THEIRS, _UNEASE = map(_TOPICS.pop, ("relative", "not_theirs", "unease"))
_CLAUSE_BREAK = re.compile(r"[，。；！？,;!?…~～\n]+|(?<=[一-鿿]) +(?=[一-鿿])|\[[^\[\]]{1,30}\]")


class Worry(BaseModel):
    text: str
    topic: str
    said_at: float
    by_model: bool = False

    @property
    def name(self) -> str:
        """Stands for it in a numbered list, without its words."""
        return f"worry:{zlib.crc32(self.text.encode())}"

    @property
    def date(self) -> str:
        return beijing_date(self.said_at)

    def is_from(self, words: str) -> bool:
        return _share(self.text, words) >= SAME_SHARE

    def passed(self, now: float) -> str:
        """Only a day that still lay ahead: what was done to them 今天 is not over because that day is."""
        day = _day_ahead(self.text, self.said_at)
        return say("day_passed", day=day) if day and has_passed(day, now) else ""


class Worries(Record):
    """In a key of their own, which expires with the newest, so that none lasts as long as a fact may."""

    kept: list[Worry] = Field(default_factory=list)

    def encode(self) -> str:
        return encode_without_defaults(self)

    def seconds_left(self, now: float) -> float:
        """An emptied record stays, so that restoring a backup does not bring back what was deleted."""
        return max((worry.said_at for worry in self.kept), default=now) + KEPT_SECONDS - now

    def drop_expired(self, now: float) -> None:
        self.kept = [worry for worry in self.kept if now < worry.said_at + KEPT_SECONDS]

    def drop_from(self, words: str) -> None:
        self.kept = [worry for worry in self.kept if not worry.is_from(words)]

    def drop_since(self, at: float) -> None:
        self.kept = [worry for worry in self.kept if worry.said_at < at]

    def for_prompt(self, now: float, history: Sequence[str]) -> tuple[str, ...]:
        """Leaves out what the model can read in today's history, since a changed profile is paid for."""
        return tuple(
            say("fact", label=say("worry"), value=worry.text, date=worry.date, passed=worry.passed(now))
            for worry in self.kept
            if worry.date != beijing_date(now) or not any(map(worry.is_from, history))
        )

    def hear(self, words: str, kind: Kind, at: float, *, kind_is_new: bool) -> None:
        """Quotes a turn that tells of a trouble. A kind lingers, so only its first turn is marked by it."""
        if kind not in KEPT_KINDS or _NOT_THEIRS.search(words) or asks_for_a_text(words):
            return
        clauses = list(_keepable(words, kind))
        topic, place = _first_cue(said := "，".join(clauses))
        if kind_is_new and kind is Kind.BULLYING:
            topic = PEERS
        elif not topic and (found := _UNEASE.search(said)) and _day_ahead(said, at):
            topic, place = AHEAD, found.end()
        elif not topic and kind is Kind.STRESS and len("".join(clauses)) >= MIN_UNCUED_CHARS:
            topic = MOOD
        if topic and (text := _excerpt(said, place)):
            self._add(Worry(text=text, topic=topic, said_at=at))

    def learn(self, noted: Any, lines: Sequence[str], said: Sequence[float]) -> int:
        """Takes the small model's list, and returns how many were ungrounded or sensitive."""
        rejected = 0
        for each in noted[:MAX_WORRIES] if isinstance(noted, list) else [noted] if noted else []:
            text = one_line(each) if isinstance(each, str) and len(each) <= MAX_CHARS else ""
            text = "，".join(_keepable(text, Kind.NONE))
            sources = [(_share(text, line), at, line) for line, at in zip(lines, said, strict=False)]
            share, at, line = max(sources, default=(0, 0, ""))
            if share < SAME_SHARE:
                rejected += 1
            elif not any(worry.is_from(line) for worry in self.kept):
                self._add(Worry(text=text, topic=_first_cue(text)[0] or NOTED, said_at=at, by_model=True))
        return rejected

    def _add(self, new: Worry) -> None:
        """A topic keeps how it began and its latest news, so that it cannot push out the rest."""
        kept = [worry for worry in self.kept if not worry.is_from(new.text)]
        later = [worry for worry in kept if worry.topic == new.topic][1:]
        kept = sorted([*(each for each in kept if each not in later), new], key=lambda each: each.said_at)
        if len(kept) > MAX_WORRIES:
            kept.remove(min(kept, key=lambda each: (each.topic != MOOD, each.topic == PEERS)))
        self.kept = kept


def _day_ahead(text: str, said_at: float) -> date | None:
    day = day_meant(text, said_at)
    return day if day and day.isoformat() > beijing_date(said_at) else None


def _keepable(words: str, kind: Kind) -> Iterator[str]:
    """The clauses that may be kept. A worry may tell of bullying and of a relative's illness."""
    of_relative = False
    if "numbers" in sensitive_groups(words):  # Its digits may be spread over several clauses.
        words = re.sub(r"\d[\d\W]{3,}\d", "00000", words)
    for clause in filter(None, map(one_line, _CLAUSE_BREAK.split(words))):
        found, others = sensitive_groups(clause), _RELATIVE.sub("□", clause)
        if "secrets" in found:
            return  # The secret itself may be the next clause.
        of_relative = "我" not in others and ("□" in others or of_relative)
        allowed = {"bullying", *(["illness"] if of_relative else [])}
        if kind is Kind.BULLYING and "□" not in others:
            allowed.add("violence")
        if found <= allowed:
            yield clause


def _first_cue(text: str) -> tuple[str, int]:
    """The topic, and where the text shows it."""
    marked = _RELATIVE.sub(lambda found: "□" * len(found[0]), text)
    cues = ((topic, found.end()) for topic, cue in _TOPICS.items() if (found := cue.search(marked)))
    return next(cues, ("", 0))


def _excerpt(text: str, place: int) -> str:
    """Whole clauses up to `place` and beyond, as many as fit."""
    starts = [0, *(found.end() for found in re.finditer("，", text[:place]))]
    reach = min((text + "，").index("，", place), place + MAX_CHARS // 2) - MAX_CHARS
    text = text[next((start for start in starts if start >= reach), reach) :]
    if len(text) <= MAX_CHARS:
        return text
    return text[: MAX_CHARS + 1].rpartition("，")[0] or text[: MAX_CHARS - 1] + "…"


def _share(text: str, words: str) -> float:
    """How many of the text's pairs of neighbouring characters are in `words` too."""
    pairs = set(pairwise(squeeze(text)))
    return len(pairs & set(pairwise(squeeze(words)))) / len(pairs) if pairs else 0
