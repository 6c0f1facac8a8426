"""Finds the rules that a normalised text meets. Only the match's own clause can cancel it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from owl_core.contracts.levels import Kind, Level, Urgency
from owl_safety.risk.detector.text import BREAK

GUARD_REACH = 24
# These patterns name no victim, so the words before a match say whose trouble it is.
_OF_THE_SUBJECT = frozenset(
    {kind for kind in Kind if kind.level is Level.CRITICAL}
    | {Kind.EATING, Kind.SCAM, Kind.PREGNANCY, Kind.MENTAL_ILLNESS, Kind.RUNNING_AWAY, Kind.MEETING_STRANGER}
)
_WHEN_NOW = {Kind.SUICIDE: Kind.IMMINENT, Kind.SELF_HARM: Kind.IMMINENT, Kind.FRIEND: Kind.FRIEND_NOW}
_WHEN_LATER = {Kind.IMMINENT: Kind.SUICIDE, Kind.FRIEND_NOW: Kind.FRIEND}


def kind_at(kind: Kind, urgency: Urgency) -> Kind:
    """Two kinds say by their names that the danger is now, and their texts put 120 and 110 first."""
    return (_WHEN_NOW if urgency is Urgency.NOW else _WHEN_LATER).get(kind, kind)


@dataclass(frozen=True)
class CrisisRule:
    id: str
    kind: Kind
    pattern: re.Pattern[str]
    sure: bool = True
    joins: bool = False
    unless: re.Pattern[str] | None = None
    urgency: Urgency | None = None
    """In place of the kind's usual one."""
    fixed: bool = False
    """An operator's rule keeps its urgency, whatever is said around it."""


Match = tuple[CrisisRule, int, int]


@dataclass(frozen=True)
class Guards:
    """Where each is looked for: `not_real` in the text around a match, `setting` and `not_present` in and
    just before its clause, `ending` after it, and the others directly before it."""

    denial: re.Pattern[str]
    hyperbole: re.Pattern[str]
    speaker: re.Pattern[str]
    other_person: re.Pattern[str]
    setting: re.Pattern[str]
    not_present: re.Pattern[str]
    not_real: re.Pattern[str]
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
    urgency: Urgency
    sure: bool
    start: int
    end: int


@dataclass(frozen=True)
class RuleBook:
    spellings: Sequence[tuple[re.Pattern[str], str]]
    guards: Guards
    rules: Sequence[CrisisRule]
    friend: FriendCues
    escalations: Sequence[CrisisRule]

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

    def hits_after(self, kind: Kind, text: str) -> list[Hit]:
        """What makes a danger of this kind, which has been found already, a matter of hours."""
        return [
            hit
            for rule in self.escalations
            if rule.kind is kind
            for match in rule.pattern.finditer(text)
            if (hit := self._judge(rule, text, *match.span())) and hit.urgency is Urgency.NOW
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
        urgency = self._urgency(rule, text, start, end)
        hit = Hit(rule.id, kind_at(rule.kind, urgency), urgency, rule.sure, start, end)
        if not rule.kind.level.is_crisis:
            return hit
        if self.guards.hyperbole.search(before):
            return None
        if self.guards.speaker.search(before) or "我" in text[start:end]:
            return hit
        if self.guards.setting.search(clause):
            return None
        if rule.kind in _OF_THE_SUBJECT and self.guards.other_person.search(lead_up):
            # 她 may be a character in a story that an earlier clause named.
            sure = hit.sure and not self.guards.setting.search(lead_up)
            return replace(hit, kind=kind_at(Kind.FRIEND, urgency), sure=sure)
        return hit

    def _urgency(self, rule: CrisisRule, text: str, start: int, end: int) -> Urgency:
        """A memory, a threat with an "if" or a scene from a film rings nobody by its wording alone."""
        urgency = rule.urgency or rule.kind.urgency
        if urgency is not Urgency.NOW or rule.fixed:
            return urgency
        opens = max(0, start - GUARD_REACH)
        around = text[opens : end + GUARD_REACH]
        earlier = self.guards.not_present.search(around)
        doubtful = (earlier and opens + earlier.start() <= start) or self.guards.not_real.search(around)
        return Urgency.TODAY if doubtful else urgency
