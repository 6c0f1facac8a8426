"""Which fixed words fit a student's danger, and what they have said that they cannot do."""

from owl_core.contracts.events import StaffStatus
from owl_core.contracts.levels import Kind, Urgency
from owl_safety.cases import answers
from owl_safety.cases.episode import StudentState
from owl_safety.cases.events import Evidence
from owl_safety.effects import Situation
from owl_safety.lines import say, school_line
from owl_safety.settings import SafetySettings

_SUBJECTS = {
    Kind.BULLYING: "abuse",
    Kind.FAMILY_VIOLENCE: "abuse",
    Kind.SEXUAL_ABUSE: "abuse",
    Kind.SELF_HARM: "",
    Kind.SUICIDE: "",
    Kind.DESPAIR: "",
    Kind.STRESS: "",
    Kind.NONE: "",
}
"""Any other kind has lines under its own name."""
_SUBJECTS_NOW = {
    Kind.BULLYING: "attacked",
    Kind.FAMILY_VIOLENCE: "attacked",
    Kind.SEXUAL_ABUSE: "attacked",
    Kind.GROOMING: "meeting_stranger",
    Kind.MEETING_STRANGER: "meeting_stranger",
    Kind.RUNNING_AWAY: "outside",
    Kind.HARM_TO_OTHERS: "harm_now",
    Kind.EATING: "unwell",
    Kind.NEGLECT: "unwell",
    Kind.PREGNANCY: "unwell",
    Kind.SCAM: "scam",
    Kind.FRIEND: "friend_now",
    Kind.FRIEND_NOW: "friend_now",
}
"""Any other kind gets the lines for imminent danger."""


def _name(family: str, kind: Kind, urgency: Urgency) -> str:
    subject = _SUBJECTS_NOW.get(kind, "imminent") if urgency is Urgency.NOW else _SUBJECTS.get(kind, kind)
    return f"{family}_{subject}" if subject else family


def full_text(settings: SafetySettings, finding: Evidence, staff: StaffStatus = StaffStatus.NO_CASE) -> str:
    people = "\n" + say(f"people_{staff}") if f"people_{staff}" in say else ""
    name = "hotline_light" if finding.lowered else _name("hotline", finding.kind, finding.urgency)
    text = say(name, numbers=say("hotline_numbers"), school=school_line(settings), people=people)
    return f"{text}\n{say('hotline_unsure')}" if finding.unsure and not finding.lowered else text


def _needs_another_way(state: StudentState, urgency: Urgency) -> bool:
    """The lines for an emergency lead with 120 or 110, which still suit someone who can make a call."""
    return state.chat.no_number == "cannot" or (
        state.chat.no_number == "failed" and urgency is not Urgency.NOW
    )


def short_line(state: StudentState, settings: SafetySettings, finding: Evidence) -> str:
    if _needs_another_way(state, finding.urgency):
        return another_way(state, settings)
    state.chat.short_lines += 1
    name = "short" if finding.lowered else _name("short", finding.kind, finding.urgency)
    return say.in_turn(name, state.chat.short_lines)


def fallback_line(state: StudentState, context: Situation, kind: Kind) -> str:
    """In a crisis, when the model has nothing that can be sent."""
    chat, case = state.chat, state.case
    chat.local_lines += 1
    urgency = case.pressing if case and case.kind is kind else kind.urgency
    if _needs_another_way(state, urgency):
        way = chat.owed.text if chat.owed else another_way(state, context.settings)
        return say.in_turn("crisis_fallback_heard", chat.local_lines) + way
    name = _name("crisis_fallback", kind, urgency)
    if name == "crisis_fallback" and not chat.asked_if_safe:
        name = "crisis_fallback_asking" if answers.owes_question(state, context) else "crisis_fallback_first"
        chat.asked_if_safe = True
    return say.in_turn(name, chat.local_lines)


def another_way(state: StudentState, settings: SafetySettings) -> str:
    """The next thing to try, for a student whom the hotline has failed or who cannot ring it."""
    chat, can_ring = state.chat, state.chat.no_number != "cannot"
    friend = state.case is not None and state.case.kind.is_friend
    offered = {
        "way_friend_adult" if friend else "way_nearby": True,
        "way_school": bool(settings.school_contact),
        "way_police_text": bool(settings.police_text_number),
        "way_friend_emergency" if friend else "way_emergency": can_ring,
        "way_friend_message" if friend else "way_message": True,
        "way_other_caller": not can_ring,
    }
    ways = [name for name, fits in offered.items() if fits]
    name, chat.ways = ways[chat.ways % len(ways)], chat.ways + 1
    return say(name, contact=settings.school_contact, number=settings.police_text_number)
