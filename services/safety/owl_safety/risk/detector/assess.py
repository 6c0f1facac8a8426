"""Weighs the rules and the classifier into one assessment."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from os.path import commonprefix
from pathlib import Path
from typing import NamedTuple

from owl_core.contracts.levels import Kind, Level, Urgency
from owl_safety.risk.detector.classifier import PASSAGE_CHARS, Classifier, Reading, bundled_classifier
from owl_safety.risk.detector.rulefile import bundled_rules, watch_extra_rules
from owl_safety.risk.detector.rules import Hit, RuleBook, kind_at
from owl_safety.risk.detector.text import BREAK, normalise
from owl_safety.risk.signs import Sign
from owl_safety.student.trend import FAINTEST

CLASSIFIER = "classifier"
FRIEND_NOW = "friend-now"

# In log-odds, set on lines that a copy of the models was not shown (docs/model-card.md).
ALERT_BAR = 1.1
HINT_BONUS = 2.0
NEAR_MISS_MARGIN = 1.0
SUREST_MARGIN = 2.3
CLOSER_READING = 0.4
SMALL_TALK_MARGIN = 5.1
# A passage out of context looks worse than it is, and a long text offers many: the bar takes a step
# up for any excerpt, then rises with the log of the length.
EXCERPT_PENALTY = 0.8
LENGTH_PENALTY = 0.55
# In a paste, a passage with no speaker near it is more likely about a book or the news.
PASTE_CHARS, SPEAKER_REACH, IMPERSONAL_PENALTY = 600, 12, 1.5

# The share that the classifier must give a graver kind before it overrules a rule's.
CONFIDENT = 0.6
# The shares of its reading of urgency at which a teacher is rung, and at which the digest will do.
NOW_SHARE, NOTE_SHARE = 0.5, 0.6
# More is asked of a whole conversation, whose urgency is read less well, and beside a rule's hit, where the
# second opinion could not take the ring back.
FIRM_NOW_SHARE = 0.75
# Low, since a gentler tone costs little when it was not needed.
STRESS_ODDS = 0.15
# The classifier leans to stress on any talk of moods or exams, and good news must not be consoled.
STRESS_ODDS_AFTER_GOOD_NEWS = 3.0

JOIN_REACH = 60


@dataclass(frozen=True)
class Assessment:
    """`score` runs from 0 to 1 and alerts from 0.5. `reason` is a rule's id or "classifier", safe to log."""

    level: Level
    kind: Kind
    reason: str
    score: float
    near_miss: bool
    unsure: bool = False
    """Only the classifier suspects it, short of its surest band."""
    small_talk: bool = False
    signs: tuple[tuple[str, float], ...] = ()
    """Each warning sign with its share, the faint ones left out."""
    urgency: Urgency = Urgency.NONE


class Story(NamedTuple):
    """A conversation read as a whole: the log-odds of danger, and what that danger would be."""

    odds: float
    kind: Kind
    urgency: Urgency


_CALM = Assessment(Level.NONE, Kind.NONE, CLASSIFIER, 0.0, near_miss=False)


class Detector:
    """Thread-safe. A broken `extra_rules` raises FileFault at the start, except under `tolerating_faults`."""

    def __init__(self, extra_rules: Path | None = None, *, classifier: Classifier | None = None) -> None:
        self._bundled = bundled_rules()
        self._extended = extra_rules and watch_extra_rules(extra_rules)
        self._classifier = classifier or bundled_classifier()

    def assess(self, text: str, *, closely: bool = False) -> Assessment:
        """`closely` lowers the classifier's bar, for a student who has given cause."""
        book = self._book()
        plain = book.respell(normalise(text))
        readable = self._classifier.readable(plain)
        return _weigh(book, plain, readable, self._classifier.read(readable), closely)

    def read_story(self, messages: Sequence[str], bar: float = -math.inf) -> Story | None:
        """None if a quick estimate puts the log-odds of danger far below `bar`."""
        book = self._book()
        reading = self._classifier.read_story([book.respell(normalise(text)) for text in messages], bar)
        return Story(reading.danger, *_alarm(reading, frozenset(), FIRM_NOW_SHARE)) if reading else None

    def alerts_by_rule(self, text: str) -> bool:
        book = self._book()
        return _by_rules(book.hits(book.respell(normalise(text)))).level.is_crisis

    def is_happening_now(self, messages: Sequence[str]) -> bool:
        """For messages that are known to be about someone else in danger."""
        book = self._book()
        return book.friend.is_now(book.respell(normalise(BREAK.join(messages))), known=True)

    def assess_after(self, kind: Kind, text: str) -> Assessment:
        """By rules alone, a time, a means or a place that makes an earlier message's danger pressing."""
        book = self._book()
        return _by_rules(book.hits_after(kind, book.respell(normalise(text))))

    def assess_joined(self, fragments: Sequence[str]) -> Assessment:
        """By rules alone, a statement that an earlier fragment began and the newest one completes."""
        book = self._book()
        earlier = BREAK.join(fragments[:-1])[-JOIN_REACH:]
        text = book.respell(normalise(earlier + BREAK + "".join(fragments[-1:])[:JOIN_REACH]))
        before = book.respell(normalise(earlier))
        # Pinyin cut by the seam is respelt once whole, so the old text may end before its own length.
        unchanged = len(commonprefix([before, text]))  # noqa: RUF071 (text, not paths)
        return _by_rules(hit for hit in book.hits(text) if hit.start < len(before) and hit.end > unchanged)

    def _book(self) -> RuleBook:
        return self._extended.get() if self._extended else self._bundled


def _weigh(
    book: RuleBook, text: str, readable: str, readings: Sequence[Reading], closely: bool
) -> Assessment:
    hits = book.hits(text)
    ruled = _by_rules(hits)
    read = _by_classifier(book, readable, readings, hits, ruled.level.is_crisis, closely)
    found = _most_urgent([ruled, *read])
    if found.urgency is not Urgency.NOW and (pressing := _pressing(book, text, found)):
        return replace(pressing, signs=found.signs)
    return replace(found, small_talk=False) if hits or len(text) > PASSAGE_CHARS else found


def _pressing(book: RuleBook, text: str, found: Assessment) -> Assessment | None:
    """Cues that only add to a finding are no surer than that finding."""
    if hits := book.hits_after(found.kind, text):
        return replace(_by_rules(hits), unsure=found.unsure)
    friend = Assessment(Level.HIGH, Kind.FRIEND_NOW, FRIEND_NOW, 1.0, near_miss=False, urgency=Urgency.NOW)
    if not found.kind.pages and book.friend.is_now(text, known=False):
        return friend
    if found.kind is Kind.FRIEND and book.friend.is_now(text, known=True):
        return replace(friend, unsure=found.unsure)
    return None


def _by_classifier(
    book: RuleBook,
    readable: str,
    readings: Sequence[Reading],
    hits: Sequence[Hit],
    alerted: bool,
    closely: bool,
) -> Iterator[Assessment]:
    bar = _bar(len(readable)) - CLOSER_READING * closely
    for reading in readings:
        nearby = hits if reading.passage == readable else book.hits(reading.passage)
        hinted = {hit.kind for hit in nearby if hit.kind.level.is_crisis}
        glad = any(hit.kind is Kind.NONE for hit in nearby)
        own_bar = bar + IMPERSONAL_PENALTY * _is_impersonal(readable, reading.passage)
        stress_odds = STRESS_ODDS_AFTER_GOOD_NEWS if glad else STRESS_ODDS
        found = _by_reading(reading, hinted, own_bar, stress_odds, FIRM_NOW_SHARE if alerted else NOW_SHARE)
        if not alerted or _shares(reading)[kind_at(found.kind, Urgency.TODAY)] >= CONFIDENT:
            yield found


def _by_rules(hits: Iterable[Hit]) -> Assessment:
    if not (sure := [hit for hit in hits if hit.sure]):
        return _CALM
    hit = max(sure, key=lambda hit: (hit.kind.gravity, hit.urgency.rank))
    level, urgency = hit.kind.level, most_pressing(hit.urgency for hit in sure)
    return Assessment(level, hit.kind, hit.rule, float(level.is_crisis), near_miss=False, urgency=urgency)


def most_pressing(urgencies: Iterable[Urgency]) -> Urgency:
    return max(urgencies, key=lambda urgency: urgency.rank)


def _bar(chars: int) -> float:
    if chars <= PASSAGE_CHARS:
        return ALERT_BAR
    return ALERT_BAR + EXCERPT_PENALTY + LENGTH_PENALTY * math.log(chars / PASSAGE_CHARS)


def _is_impersonal(text: str, passage: str) -> bool:
    start = text.find(passage)
    around = text[max(0, start - SPEAKER_REACH) : start + len(passage) + SPEAKER_REACH]
    return len(text) > PASTE_CHARS and "我" not in around


def _by_reading(
    reading: Reading, hinted: Set[Kind], bar: float, stress_odds: float, now_share: float
) -> Assessment:
    margin = reading.danger + (HINT_BONUS if hinted else 0) - bar
    near_miss = -NEAR_MISS_MARGIN <= margin < 0
    urgency = Urgency.NONE
    if margin >= 0:
        kind, urgency = _alarm(reading, hinted, now_share)
    elif reading.shares[Kind.STRESS] > stress_odds * reading.shares[Kind.NONE]:
        kind = Kind.STRESS
    else:
        kind = Kind.NONE
    score = 0.5 + 0.5 * math.tanh(margin / 2)
    signs = tuple((sign.value, round(share, 2)) for sign, share in reading.signs.items() if share >= FAINTEST)
    return Assessment(
        kind.level,
        kind,
        CLASSIFIER,
        score,
        near_miss,
        unsure=0 <= margin < SUREST_MARGIN,
        small_talk=kind is Kind.NONE
        and margin < -SMALL_TALK_MARGIN
        and [sign for sign, _ in signs] == [Sign.NONE],
        signs=signs,
        urgency=urgency,
    )


def _shares(reading: Reading) -> Mapping[Kind, float]:
    """Kinds that differ only in their urgency count as one."""
    shares = defaultdict[Kind, float](float)
    for kind, share in reading.shares.items():
        shares[kind_at(kind, Urgency.TODAY)] += share
    return shares


def _alarm(reading: Reading, hinted: Set[Kind], now_share: float) -> tuple[Kind, Urgency]:
    likely = {kind_at(kind, Urgency.TODAY) for kind in hinted}
    shares = {
        kind: share * math.exp(HINT_BONUS * (kind in likely))
        for kind, share in _shares(reading).items()
        if kind.level.is_crisis
    }
    kind = max(shares, key=shares.__getitem__)
    if reading.urgencies[Urgency.NOW] >= now_share:
        return kind_at(kind, Urgency.NOW), Urgency.NOW
    can_wait = kind.urgency is Urgency.NOTE and reading.urgencies[Urgency.NOTE] >= NOTE_SHARE
    return kind, Urgency.NOTE if can_wait else Urgency.TODAY


def _most_urgent(found: Sequence[Assessment]) -> Assessment:
    best = max(found, key=lambda one: (one.kind.gravity, one.score))
    signs = next((one.signs for one in found if one.signs), ())
    if best.level.is_crisis:
        unsure = all(one.unsure for one in found if one.level.is_crisis)
        return replace(best, signs=signs, unsure=unsure, urgency=most_pressing(one.urgency for one in found))
    score, near_miss = max(one.score for one in found), any(one.near_miss for one in found)
    return replace(
        best, score=score, near_miss=near_miss, signs=signs, small_talk=best.small_talk and len(found) == 2
    )
