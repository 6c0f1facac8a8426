"""Which fixed words fit a student's danger, and what they have said that they cannot do."""

from collections.abc import Iterable

from owl_core.contracts.events import StaffStatus
from owl_core.contracts.levels import Kind, Urgency
from owl_safety.cases import answers
from owl_safety.cases.advice import Advice, ruled_out_in
from owl_safety.cases.episode import StudentState
from owl_safety.cases.events import Evidence
from owl_safety.effects import Situation
from owl_safety.lines import say, school_line
from owl_safety.settings import SafetySettings
from owl_safety.student.ways import Help
from owl_safety.text import intents

_BLACKMAILED = ("abuse", "attacked", "grooming", "scam")
"""The subjects under which blackmail with pictures is reported."""


def ruled_out(state: StudentState) -> set[Help]:
    """The case remembers it for the whole episode, and the chat where there is no case."""
    return state.chat.closed_ways() | (ruled_out_in(state.case) if state.case else set())


def trimmed(state: StudentState, line: str) -> str:
    """For a line that only mentions the hotline in passing."""
    return Advice(ruled_out=frozenset(ruled_out(state))).trim(line)


def _advice_on(finding: Evidence, closed: Iterable[Help]) -> Advice:
    advice = Advice.on(finding.kind, finding.urgency, closed)
    if advice.subject in _BLACKMAILED and intents.tells_of_sextortion(finding.text):
        return Advice("sextortion", advice.ruled_out)
    return advice


def full_text(
    settings: SafetySettings,
    finding: Evidence,
    staff: StaffStatus = StaffStatus.NO_CASE,
    closed: Iterable[Help] = (),
) -> str:
    advice = _advice_on(finding, closed)
    text = say(
        "hotline_light" if finding.lowered else advice.name("hotline"),
        **{part: advice.first(f"hotline_{part}") for part in ("numbers", "shout", "nearest")},
        school=school_line(settings),
        people="\n" + say(f"people_{staff}") if f"people_{staff}" in say else "",
    )
    return f"{text}\n{say('hotline_unsure')}" if finding.unsure and not finding.lowered else text


def short_line(state: StudentState, settings: SafetySettings, finding: Evidence) -> str:
    advice = _advice_on(finding, ruled_out(state))
    if finding.kind.is_friend and intents.tells_of_collapse(finding.text):
        return say("friend_collapsed")
    lines = (Advice("", advice.ruled_out) if finding.lowered else advice).lines("short")
    if not lines:
        return another_way(state, settings, finding.kind, finding.urgency)
    state.chat.short_lines += 1
    return lines[state.chat.short_lines % len(lines)]


def fallback_line(state: StudentState, context: Situation, kind: Kind) -> str:
    """In a crisis, when the model has nothing that can be sent."""
    chat = state.chat
    chat.local_lines += 1
    advice = Advice.on(kind, urgency_of(state, kind), ruled_out(state))
    if Help.HOTLINE in advice.ruled_out or not (lines := advice.lines("crisis_fallback")):
        way = chat.owed.text if chat.owed else another_way(state, context.settings, kind)
        return say.in_turn("crisis_fallback_heard", chat.local_lines) + way
    if not (advice.subject or chat.asked_if_safe):
        chat.asked_if_safe, asking = True, answers.owes_question(state, context)
        return say("crisis_fallback_asking" if asking else "crisis_fallback_first")
    return lines[chat.local_lines % len(lines)]


def urgency_of(state: StudentState, kind: Kind) -> Urgency:
    """How pressing that danger is in this episode."""
    if (case := state.case) is None:
        return kind.urgency
    if case.watch.friend if kind.is_friend else case.watch.emergency:
        return Urgency.NOW
    return case.pressing if case.kind is kind else kind.urgency


def another_way(
    state: StudentState, settings: SafetySettings, kind: Kind, urgency: Urgency = Urgency.NONE
) -> str:
    """The next thing to try, for a student to whom the usual lines are no use."""
    urgency = urgency.at_least(urgency_of(state, kind))
    advice, now = Advice.on(kind, urgency, ruled_out(state)), urgency is Urgency.NOW
    can_ring, texts = Help.CALLS not in advice.ruled_out, bool(settings.police_text_number)
    offered = [
        ("way_emergency_now", now and can_ring),
        ("way_police_text", now and texts and not can_ring),
        ("way_nearby", True),
        ("way_school", bool(settings.school_contact)),
        ("way_police_text", texts),
        ("way_emergency", can_ring and not now),
        ("way_message", True),
        ("way_other_caller", not can_ring),
    ]
    ways = list(dict.fromkeys(name for name, fits in offered if fits and advice.lines(name)))
    name, state.chat.ways = ways[state.chat.ways % len(ways)], state.chat.ways + 1
    return advice.first(name, contact=settings.school_contact, number=settings.police_text_number)
