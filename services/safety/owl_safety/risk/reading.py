"""Reading a message with the local detector."""

import asyncio
from functools import partial

from owl_core.contracts.levels import Kind, Level, Urgency
from owl_core.contracts.payloads import Fragment
from owl_safety.cases import hotline
from owl_safety.cases.episode import StudentState
from owl_safety.cases.events import BUILDING, DENIAL, Evidence
from owl_safety.risk import building, false_alarms
from owl_safety.risk.detector import Assessment, Detector
from owl_safety.risk.detector.assess import FRIEND_NOW, most_pressing
from owl_safety.risk.detector.rules import kind_at
from owl_safety.student.state import CRISIS_SECONDS, TAIL_CHARS
from owl_safety.text import answers, intents

JOIN_SECONDS = 30
BUILDING_LINES = 8
STIRRING_SCORE = 0.03
LONG_TEXT_CHARS = 600
MAX_DENIAL_CHARS = 100


async def assess(detector: Detector, text: str, *, closely: bool = False) -> Evidence:
    """Long text goes to a thread, so that it holds up nobody else's hotline."""
    long, read = len(text) > LONG_TEXT_CHARS, partial(detector.assess, text, closely=closely)
    return _evidence(text, await asyncio.to_thread(read) if long else read())


def _is_read_closely(state: StudentState, at: float) -> bool:
    return state.trend.is_read_closely(at) and not state.case


def _evidence(text: str, found: Assessment) -> Evidence:
    return Evidence(
        found.kind,
        found.reason,
        text,
        found.near_miss,
        found.score,
        found.unsure,
        found.small_talk,
        found.signs,
        found.urgency if found.level.is_crisis else None,
    )


async def judge(
    detector: Detector, fragment: Fragment, state: StudentState, at: float, plain: Evidence | None = None
) -> Evidence:
    """The gravest reading of the message: alone, with those before it, or in what it quotes.

    `plain` is its reading at the usual bar, if that has been made already.
    """
    chat, closely = state.chat, _is_read_closely(state, at)
    alone = plain if plain and not closely else await assess(detector, fragment.text, closely=closely)
    seen = state.case.lately if state.case else []
    denial = (seen or hotline.was_given_lately(state, at)) and _as_denial(detector, alone)
    readings = [denial or alone]
    if not (denial or alone.kind.is_friend) and (built := _with_earlier(detector, alone, state, at)):
        readings.append(built)
    if (
        Kind.FRIEND in seen
        and Kind.FRIEND_NOW not in seen
        and chat.crisis_at(at).level.is_crisis
        and not (denial or alone.kind.pages)
    ):
        story = [line.text for line in chat.tail if line.kind.is_friend or not line.kind.level.is_crisis]
        if detector.is_happening_now([*story, fragment.text[:LONG_TEXT_CHARS]]):
            readings.append(Evidence(Kind.FRIEND_NOW, FRIEND_NOW, fragment.text))
    if earlier := [line.text for line in chat.calm_tail() if at - line.at < JOIN_SECONDS]:
        pieces = [*earlier, fragment.text[:LONG_TEXT_CHARS]]
        if (joined := detector.assess_joined(pieces)).level.is_crisis:
            readings.append(_evidence(" / ".join(pieces), joined))
    certain = alone.urgency is Urgency.NOW and not alone.unsure
    if not (denial or certain) and (risen := _risen(detector, alone, state, at)):
        readings.append(risen)
    for aside in fragment.asides:
        if aside.kind != "quote_bot" and (quoted := await assess(detector, aside.text)).kind.level.is_crisis:
            # Someone else's words are not kept under this person's name, where their erasure cannot reach.
            now = detector.is_happening_now([aside.text, fragment.text])
            urgency = Urgency.NOW if now else quoted.urgency
            theirs = Evidence(
                kind_at(Kind.FRIEND, urgency), "quote", fragment.text, unsure=quoted.unsure, stated=urgency
            )
            readings.append(theirs if aside.kind == "quote_other" else quoted)
    if _is_about_another(state, at):
        readings = [_apart_from_story(each, fragment.text) for each in readings]
    found = max(readings, key=lambda reading: (reading.kind.gravity, not reading.unsure))
    if alarms := [each for each in readings if each.kind.level.is_crisis]:
        urgency = most_pressing(each.urgency for each in alarms)
        found = found._replace(unsure=all(each.unsure for each in alarms), stated=urgency)
    excused = false_alarms.excused_kind(detector, state.recent, fragment, at)
    return found._replace(excused=excused).unless_excused()


def _is_about_another(state: StudentState, at: float) -> bool:
    """The half hour's danger is a friend's, or comes from a stranger, and is not the student's own doing."""
    case = state.case
    kinds = [line.kind for line in state.chat.tail]
    kinds += case.lately if case and at - case.alarmed_at < CRISIS_SECONDS else []
    kinds += [case.watched_for(at)] if case else []
    another = any(kind.is_friend or kind in (Kind.MEETING_STRANGER, Kind.GROOMING) for kind in kinds)
    relieved = at - state.aftercare.friend_safe_at < CRISIS_SECONDS
    return (another or relieved) and not any(kind.level is Level.CRITICAL for kind in kinds)


def _apart_from_story(found: Evidence, text: str) -> Evidence:
    """The classifier takes a witness's fright, and the other person's pills, for the student's own danger.

    So by itself it makes no emergency of theirs. The second opinion still reads the message, and may.
    """
    if found.kind.level is not Level.CRITICAL or not (found.unsure or found.reason == BUILDING):
        return found
    by_signs = found.reason == BUILDING and not found.stated
    if not (by_signs or answers.turns_to_self(text)):
        return Evidence(Kind.STRESS, found.reason, text, near_miss=True)
    urgency = min(found.urgency, Urgency.TODAY, key=lambda each: each.rank)
    return found._replace(kind=Kind.SUICIDE if found.kind is Kind.IMMINENT else found.kind, stated=urgency)


def _with_earlier(detector: Detector, alone: Evidence, state: StudentState, at: float) -> Evidence | None:
    """Small talk is spared the encoder's cost."""
    newest = alone.text[-TAIL_CHARS:]
    earlier = dict.fromkeys(text for text in state.chat.story() if text != newest)  # A repeat adds nothing.
    story = [*list(earlier)[-BUILDING_LINES:], newest]
    # Of two lines, a calm second one adds nothing: the first would only be given another chance to alert.
    fewest = 2 if alone.score >= STIRRING_SCORE else 3
    worth_reading = len(story) >= fewest and not (alone.small_talk or alone.urgency is Urgency.NOW)
    read = partial(detector.read_story, story) if worth_reading else lambda _: None
    built = building.reached(state, alone, read, at)
    return built and built._replace(text=" / ".join(story))


def _risen(detector: Detector, alone: Evidence, state: StudentState, at: float) -> Evidence | None:
    """A time, a means or a place that turns the half hour's danger into a matter of hours."""
    # An alarm that is in doubt, or was lowered, is in the tail though it has begun no crisis.
    kinds, text = [line.kind for line in state.chat.tail], alone.text
    if not (known := max([state.chat.crisis_at(at), *kinds], key=lambda kind: kind.gravity)).level.is_crisis:
        return None
    if (ruled := detector.assess_after(known, text[:LONG_TEXT_CHARS])).level.is_crisis:
        return _evidence(text, ruled)
    # A calm line adds nothing: it would only give the alarm before it another chance to ring.
    if alone.score < STIRRING_SCORE or not any(kind.level.is_crisis for kind in kinds):
        return None
    before = [line.text for line in state.chat.tail]
    lines = [*before, text[-TAIL_CHARS:]]
    story = detector.read_story(lines, building.STORY_BAR)
    if not (story and story.odds >= building.STORY_BAR and story.urgency is Urgency.NOW):
        return None
    # What was pressing before this message has had its alarm.
    if (earlier := detector.read_story(before)) and earlier.urgency is Urgency.NOW:
        return None
    return Evidence(story.kind, BUILDING, " / ".join(lines), unsure=True, stated=Urgency.NOW)


def _as_denial(detector: Detector, alone: Evidence) -> Evidence | None:
    """Words of death in a denial mislead the classifier, so a denial overrules it, but never a rule."""
    rest = intents.without_denials(alone.text) if len(alone.text) <= MAX_DENIAL_CHARS else None
    if rest is None or detector.alerts_by_rule(alone.text):
        return None
    # "Only joking" beside a goodbye or a means takes nothing back, though neither would alert by itself.
    if rest and (
        (beside := detector.assess(rest)).level.is_crisis or building.is_preparing(dict(beside.signs))
    ):
        return None
    return Evidence(Kind.NONE, DENIAL, alone.text, score=0)
