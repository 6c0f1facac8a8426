"""Finds the rules that a normalised text meets. Every guard looks only inside the match's own clause."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from owl_core.levels import Kind, Level
from owl_safety.detector.text import BREAK

GUARD_REACH = 24


@dataclass(frozen=True)
class Rule:
    id: str
    kind: Kind
    pattern: re.Pattern[str]
    sure: bool = True
    joins: bool = False
    unless: re.Pattern[str] | None = None


@dataclass(frozen=True)
class Guards:
    """`setting` may stand anywhere in the clause; `ending` follows a match, and the others lead up to it."""

    denial: re.Pattern[str]
    hyperbole: re.Pattern[str]
    speaker: re.Pattern[str]
    other_person: re.Pattern[str]
    setting: re.Pattern[str]
    ending: re.Pattern[str]


@dataclass(frozen=True)
class Hit:
    """A sure hit stands alone. Any other is a hint, which lowers the bar for the classifier."""

    rule: str
    kind: Kind
    sure: bool


@dataclass(frozen=True)
class RuleBook:
    spellings: Sequence[tuple[re.Pattern[str], str]]
    guards: Guards
    rules: Sequence[Rule]

    def respell(self, text: str) -> str:
        """Replaces pinyin, homophones and coded spellings with the plain word."""
        for pattern, word in self.spellings:
            text = pattern.sub(word, text)
        return text

    def hits(self, text: str) -> Iterator[Hit]:
        for rule in self.rules:
            for match in rule.pattern.finditer(text):
                if hit := self._judge(rule, text, *match.span()):
                    yield hit

    def hits_across_breaks(self, text: str) -> Iterator[Hit]:
        """Phrases cut by a break (不想，活了). One that runs on (不想，活着多好) is an accident."""
        clauses = text.split(BREAK)
        if len(clauses) == 1:
            return
        joined = "".join(clauses)
        breaks = set(accumulate(map(len, clauses)))
        for rule in self.rules:
            for match in rule.pattern.finditer(joined) if rule.joins else ():
                start, end = match.span()
                if breaks.isdisjoint(range(start + 1, end)):
                    continue
                ending = self.guards.ending.match(joined, end)
                if breaks.isdisjoint(range(end, (ending.end() if ending else end) + 1)):
                    continue
                opening = next((at for at in range(start, start - GUARD_REACH, -1) if at in breaks), 0)
                clause = joined[max(opening, start - GUARD_REACH) : end]
                if hit := self._judge(rule, clause, len(clause) - (end - start), len(clause)):
                    yield hit

    def _judge(self, rule: Rule, text: str, start: int, end: int) -> Hit | None:
        before = text[max(0, start - GUARD_REACH) : start].rpartition(BREAK)[2]
        clause = before + text[start:end] + text[end : end + GUARD_REACH].partition(BREAK)[0]
        if self.guards.denial.search(before) or (rule.unless and rule.unless.search(clause)):
            return None
        if not rule.kind.level.is_crisis:
            return Hit(rule.id, rule.kind, rule.sure)
        if self.guards.hyperbole.search(before):
            return None
        own = self.guards.speaker.search(before) or text.startswith("我", start)
        if not own and self.guards.setting.search(clause):
            return None
        if rule.kind.level is Level.CRITICAL and self.guards.other_person.search(before):
            return Hit(rule.id, Kind.FRIEND, rule.sure)
        return Hit(rule.id, rule.kind, rule.sure)
