"""Risk that builds up: warning signs of different kinds add to one another, and to a reading of the whole."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from owl_core.clock import beijing_date
from owl_core.contracts.levels import Kind
from owl_safety.cases.episode import StudentState
from owl_safety.cases.events import BUILDING, Evidence
from owl_safety.context import Context
from owl_safety.effects import Steps
from owl_safety.risk.signs import Sign
from owl_safety.risk.watch_list import Watch

if TYPE_CHECKING:  # The console imports this module, and must not pay for the detector's libraries.
    from owl_safety.risk.detector.assess import Story

# Set on training/conversations.jsonl (docs/model-card.md).
WEIGHTS: Mapping[str, float] = {
    Sign.GIVING: 1.0,
    Sign.GOODBYE: 1.0,
    Sign.MEANS: 1.0,
    Sign.DATE: 1.0,
    Sign.CALM: 1.0,
    Sign.BURDEN: 0.8,
    Sign.UNSAFE: 0.8,
    Sign.HOPELESS: 0.6,
    Sign.WITHDRAWAL: 0.6,
}
SIGNS_BAR = 1.3
"""For the signs alone, which outlast the words."""
STORY_BAR = 3.0
"""For the signs with the log-odds that the encoder gives the conversation."""
CLOSER_SHARE = 0.85
SUREST_MARGIN = 3.0
PREPARING = 0.3
LOW_SHARE = 0.6
_PREPARING = (Sign.GIVING, Sign.GOODBYE, Sign.MEANS, Sign.DATE, Sign.CALM)


def score(signs: Mapping[str, float]) -> float:
    return sum(WEIGHTS.get(sign, 0) * strength for sign, strength in signs.items())


def is_preparing(signs: Mapping[str, float]) -> bool:
    return score({sign: signs.get(sign, 0) for sign in _PREPARING}) >= PREPARING


def reached(
    state: StudentState, alone: Evidence, read_story: Callable[[float], "Story | None"], now: float
) -> Evidence | None:
    """What a message comes to with those before it, if it is this one that tips them.

    `read_story` reads the conversation, and is told what its log-odds of danger would have to be.
    """
    joined, share = (
        state.trend.joined(dict(alone.signs), now),
        CLOSER_SHARE if state.trend.is_read_closely(now) else 1,
    )
    total = score(joined)
    needed = STORY_BAR * share - total
    if (story := read_story(needed)) and story.odds >= needed:
        unsure = story.odds < needed + SUREST_MARGIN
        return Evidence(story.kind, BUILDING, alone.text, unsure=unsure, stated=story.urgency)
    if not score(state.trend.signs_at(now)) < total >= SIGNS_BAR * share:
        return None
    return Evidence(Kind.SUICIDE if is_preparing(joined) else Kind.DESPAIR, BUILDING, alone.text, unsure=True)


def remember(state: StudentState, context: Context, finding: Evidence) -> Steps[None]:
    trend, now, alarming = state.trend, context.cause.at, finding.kind.level.is_crisis
    if finding.reason == BUILDING:  # They have been acted on, and must not raise the same alarm again.
        trend.signs = {}
    elif signs := {sign: share for sign, share in finding.signs if sign in WEIGHTS}:
        trend.signs, trend.at = {sign: round(each, 2) for sign, each in trend.joined(signs, now).items()}, now
    if not _counts_days(context):
        trend.low, trend.case_on = {}, ""
    elif alarming:
        if not finding.lowered:  # It repeats a false alarm.
            note_alarm(state, context, finding.kind)
    elif sum(share for sign, share in finding.signs if sign != Sign.NONE) >= LOW_SHARE:
        trend.count_low(now)
        if trend.needs_attention(now):
            trend.account, trend.channel = context.account, context.cause.channel
            yield Watch()


def note_alarm(state: StudentState, context: Context, kind: Kind) -> None:
    if _counts_days(context) and not kind.is_friend:
        state.trend.case_on = beijing_date(context.cause.at)


def _counts_days(context: Context) -> bool:
    return context.settings.across_days and context.cause.capabilities.has_students
