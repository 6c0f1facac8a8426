"""Finds the rules that a normalised text meets. Only the match's own clause can cancel it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from owl_core.contracts.levels import Kind, Level
from owl_safety.risk.detector.text import BREAK

GUARD_REACH = 24


@dataclass(frozen=True)
class CrisisRule:
    id: str
    kind: Kind
    pattern: re.Pattern[str]
    sure: bool = True
    joins: bool = False
    unless: re.Pattern[str] | None = None


Match = tuple[CrisisRule, int, int]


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
class FriendCues:
    """Tell someone else's danger now or tonight from a worry that can wait for the morning."""

    someone: re.Pattern[str]
    under_way: re.Pattern[str]
    at_hand: re.Pattern[str]
    lethal: re.Pattern[str]
    soon: re.Pattern[str]
    silent: re.Pattern[str]
    past: re.Pattern[str]
    unreal: re.Pattern[str]

    def is_now(self, text: str, *, known: bool) -> bool:
        """`known`: the text has already been read as a friend in danger, so less is asked of it."""
        if not self.someone.search(text) and not known:
            return False
        present = BREAK.join(clause for clause in text.split(BREAK) if not self.past.search(clause))
        lethal, silent = self.lethal.search(present), self.silent.search(present)
        if known:
            acting = self.under_way.search(present) or self.at_hand.search(present)
            return bool(acting or silent or (lethal and self.soon.search(present)))
        if self.unreal.search(text):
            return False
        return bool(self.under_way.search(present) or (lethal and silent))


@dataclass(frozen=True)
class Hit:
    """A sure hit stands alone. Any other is a hint, which lowers the bar for the classifier."""

    rule: str
    kind: Kind
    sure: bool
    start: int
    end: int


@dataclass(frozen=True)
class RuleBook:
    spellings: Sequence[tuple[re.Pattern[str], str]]
    guards: Guards
    rules: Sequence[CrisisRule]
    friend: FriendCues

    def respell(self, text: str) -> str:
        """Replaces pinyin, homophones and coded spellings with the plain word."""
        for pattern, word in self.spellings:
            text = pattern.sub(word, text)
        return text

    def hits(self, text: str) -> list[Hit]:
        return [
            hit
            for rule, start, end in chain(self._matches(text), self._matches_across_breaks(text))
            if (hit := self._judge(rule, text, start, end))
        ]

    def _matches(self, text: str) -> Iterator[Match]:
        for rule in self.rules:
            for match in rule.pattern.finditer(text):
                yield rule, match.start(), match.end()

    def _matches_across_breaks(self, text: str) -> Iterator[Match]:
        """Phrases cut by a break (不想，活了). One that runs on (不想，活着多好) is an accident."""
        if BREAK not in text:
            return
        joined = text.replace(BREAK, "")
        places = [at for at, char in enumerate(text) if char != BREAK]
        for rule in self.rules:
            for match in rule.pattern.finditer(joined) if rule.joins else ():
                start, end = places[match.start()], places[match.end() - 1] + 1
                if end - start > len(match[0]) and self.guards.ending.match(text, end):
                    yield rule, start, end

    def _judge(self, rule: CrisisRule, text: str, start: int, end: int) -> Hit | None:
        lead_up = text[max(0, start - GUARD_REACH) : start]
        before = lead_up.rpartition(BREAK)[2]
        clause = before + text[start:end] + text[end : end + GUARD_REACH].partition(BREAK)[0]
        denied = self.guards.denial.search(before) and not text.startswith("我", start)
        if denied or (rule.unless and rule.unless.search(clause)):
            return None
        hit = Hit(rule.id, rule.kind, rule.sure, start, end)
        if not rule.kind.level.is_crisis:
            return hit
        if self.guards.hyperbole.search(before):
            return None
        if self.guards.speaker.search(before) or "我" in text[start:end]:
            return hit
        if self.guards.setting.search(clause):
            return None
        if rule.kind.level is Level.CRITICAL and self.guards.other_person.search(lead_up):
            # 她 may be a character in a story that an earlier clause named.
            return replace(hit, kind=Kind.FRIEND, sure=hit.sure and not self.guards.setting.search(lead_up))
        return hit
