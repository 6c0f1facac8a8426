"""For an hour after a teacher has called it a false alarm, the same figure of speech pages nobody."""

from difflib import SequenceMatcher

from owl_core.contracts.levels import Kind, Urgency
from owl_core.contracts.payloads import Fragment
from owl_safety.risk import building
from owl_safety.risk.detector import Detector
from owl_safety.student.state import TAIL_CHARS, RecentChats
from owl_safety.text import intents
from owl_safety.text.folding import fold

MIN_SHARED_CHARS = 4
"""A bare wish to die is shorter, so a figure must share some of what made it one."""
MAX_NEW_CHARS = 12
MAX_SIGNS = 0.3
_MARKS = str.maketrans("", "", "，。？")


def excused_kind(detector: Detector, recent: RecentChats, fragment: Fragment, now: float) -> Kind:
    """The kind of the false alarm that this message repeats, if it does."""
    if len(text := fragment.text) > TAIL_CHARS or fragment.asides:
        return Kind.NONE
    repeated = (
        each.kind for each in recent.false_alarms if now < each.until and _repeats(detector, each.text, text)
    )
    return next(repeated, Kind.NONE)


def _repeats(detector: Detector, earlier: str, text: str) -> bool:
    """The same words, or the same alarming phrase among a few others that add nothing to worry about."""
    old, new = (fold(each).translate(_MARKS) for each in (earlier, text))
    if old == new:
        return bool(new)
    _, start, size = SequenceMatcher(None, old, new, autojunk=False).find_longest_match()
    # The phrase by itself, without what made it a figure, is a statement.
    if size < MIN_SHARED_CHARS or not 0 < len(new) - size <= MAX_NEW_CHARS:
        return False
    shared, rest = new[start : start + size], f"{new[:start]}，{new[start + size :]}"
    if intents.is_in_earnest(rest) or not detector.assess(shared).level.is_crisis:
        return False
    if detector.assess(text).urgency is Urgency.NOW:
        return False
    beside = detector.assess(rest)
    return not (beside.level.is_crisis or beside.near_miss or building.score(dict(beside.signs)) >= MAX_SIGNS)
