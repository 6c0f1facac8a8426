"""Reads a student's message against their episode: as an answer, a farewell, or news of a friend.

These readings need no model, and err towards safety. The small model can add to them, and takes nothing back.
"""

from owl_core.contracts.levels import Kind, Urgency
from owl_safety.cases import afterwards, check_ins
from owl_safety.cases.case import Case
from owl_safety.cases.episode import StudentState, happen, keep_manner
from owl_safety.cases.events import (
    DENIAL,
    FAREWELL,
    TONIGHT,
    Answered,
    Asked,
    Evidence,
    FriendSafe,
    Said,
    Wrote,
)
from owl_safety.effects import Situation, Steps
from owl_safety.lines import say
from owl_safety.student.aftercare import AFTERCARE_SECONDS
from owl_safety.text import answers as meanings
from owl_safety.text import intents
from owl_safety.text.answers import Tonight

BARE_ANSWERS = 2
"""After this many messages, a bare yes or no answers something else."""
PARTING_SIGNS, PARTING_BAR = ("goodbye", "giving", "means", "date"), 0.3
"""The classifier's warning signs, which catch farewells that no phrase does."""
FRIEND_SAFE = "friend_safe"
"""The reason of a message that says so."""


def reread(state: StudentState, at: Situation, text: str, finding: Evidence) -> Evidence:
    """What a finding comes to, given what she has asked and what has happened."""
    case, kind = state.case, finding.kind
    if case and not case.watch.emergency and _tonight(case, at, text, finding) == "yes":
        return _imminent(finding, TONIGHT)
    if case and _is_own_life(case, at.now) and meanings.tells_of_act(text):
        return _imminent(finding, FAREWELL)
    own_danger = kind.level.is_crisis and not (kind.is_friend or finding.unsure)
    if case and _fears_for_friend(case) and not own_danger and meanings.says_friend_is_safe(text):
        return Evidence(Kind.NONE, FRIEND_SAFE, text, score=0)
    if kind.is_friend and _friend_was_found(state, at.now) and not meanings.tells_of_new_danger(text):
        return Evidence(Kind.STRESS, "friend_again", text, near_miss=True)
    return finding


def hear_of_friend(state: StudentState, at: Situation, finding: Evidence) -> Steps[None]:
    """Call it before admission, so that her answer to the good news no longer urges a call to the police."""
    if finding.reason == FRIEND_SAFE:
        yield from happen(state, Said("student", finding.text, at.cause.at), at)
        yield from _friend_is_safe(state, at)


def tell_case(state: StudentState, at: Situation, text: str, finding: Evidence) -> Steps[tuple[str, ...]]:
    """Call it for every message, once it is on the case. Returns the names of notes for the model."""
    if (case := state.case) is None:
        return _afterwards(state, at)
    if tonight := _tonight(case, at, text, finding):
        yield from happen(state, Answered(tonight), at)
    farewell = finding.reason != FRIEND_SAFE and _could_be_farewell(case, at, text, finding)
    stop = intents.asks_to_stop(text) or meanings.stops_her_writing(text)
    yield from happen(state, Wrote(farewell, stop), at)
    notes = {
        "friend_safe": finding.reason == FRIEND_SAFE,
        "farewell": farewell and _is_own_life(case, at.now),
        "maybe_tonight": tonight == "unsure",
        "not_tonight": tonight == "no" and not farewell,
        "ask_tonight": owes_question(state, at),
    }
    wanted = tuple(name for name, applies in notes.items() if applies and _is_discreet(state, at))
    return wanted or (() if state.recent.in_crisis(at.now) else _afterwards(state, at))


def owes_question(state: StudentState, at: Situation) -> bool:
    return state.case is not None and check_ins.may_ask(state.case, at.now) and _is_discreet(state, at)


def with_question(state: StudentState, at: Situation, reply: str) -> Steps[str]:
    """Her reply, with the question added if it is owed and she has not asked it herself."""
    if not (state.case and state.case.question and owes_question(state, at)):
        return reply
    line = "ask_tonight_lightly" if state.case.question.cleared else "ask_tonight"
    yield from happen(state, Asked(), at)
    return reply if meanings.asks_about_tonight(reply) else f"{reply}\n{say(line)}"


def question_note(state: StudentState, now: float) -> str:
    """What the small model needs to know to read an answer."""
    case = state.case
    question = case and case.standing_question(now)
    lines = {
        "reader_asked": question and question.state == "asked",
        "reader_watching": case and _is_own_life(case, now),
        "reader_friend": case and _fears_for_friend(case),
        "reader_friend_safe": _friend_was_found(state, now),
    }
    return "".join(say(line) for line, applies in lines.items() if applies)


def hear_reader(state: StudentState, at: Situation, answer: str) -> Steps[None]:
    """The small model's reading of a message that `tell_case` has already had."""
    if (case := state.case) is None:
        return
    if answer == "friend_safe" and _fears_for_friend(case):
        yield from _friend_is_safe(state, at)
    elif answer in ("tonight", "not_tonight") and case.question and at.cause.at >= case.question.at:
        yield from happen(state, Answered("yes" if answer == "tonight" else "no"), at)
    elif answer == "farewell":
        yield from happen(state, Wrote(farewell=True, again=True), at)


def _imminent(finding: Evidence, reason: str) -> Evidence:
    return Evidence(Kind.IMMINENT, reason, finding.text, signs=finding.signs)


def _is_own_life(case: Case, now: float) -> bool:
    return case.is_watched(now) and case.watch.kind.threatens_life


def _is_discreet(state: StudentState, at: Situation) -> bool:
    """Whether her answer in this chat goes to the student alone."""
    return not at.cause.group or state.chat.knows_of_episode(at.now)


def _afterwards(state: StudentState, at: Situation) -> tuple[str, ...]:
    note = "" if at.cause.group else afterwards.note(state, state.case, at.now)
    return (note,) if note else ()


def _tonight(case: Case, at: Situation, text: str, finding: Evidence) -> Tonight | None:
    question = case.standing_question(at.now)
    if not question or question.state == "owed" or at.cause.at < question.at:
        return None
    open_ = question.state == "asked"
    answer = meanings.about_tonight(text, bare=open_ and question.messages < BARE_ANSWERS)
    if answer == "unsure" and question.cleared:
        return None
    if answer == "no" and finding.urgency is Urgency.NOW and not finding.unsure:
        return None
    return answer or ("no" if open_ and finding.reason == DENIAL else None)


def _could_be_farewell(case: Case, at: Situation, text: str, finding: Evidence) -> bool:
    """The graver the case, the less it takes."""
    if not case.is_watched(at.now):
        return False
    leaves = (case.ringing or case.watch.kind is Kind.SUICIDE) and meanings.takes_leave(text)
    signs = sum(strength for sign, strength in finding.signs if sign in PARTING_SIGNS)
    ominous = case.watch.emergency and (signs >= PARTING_BAR or meanings.is_ominous(text))
    return leaves or ominous or meanings.tells_of_act(text)


def _fears_for_friend(case: Case) -> bool:
    return not case.friend_safe and (
        case.watch.friend or case.kind.is_friend or any(k.is_friend for k in case.lately)
    )


def _friend_was_found(state: StudentState, now: float) -> bool:
    if state.case and state.case.watch.friend:
        return False
    return (
        bool(state.case and state.case.friend_safe)
        or now - state.aftercare.friend_safe_at < AFTERCARE_SECONDS
    )


def _friend_is_safe(state: StudentState, at: Situation) -> Steps[None]:
    yield from happen(state, FriendSafe(), at)
    state.aftercare.friend_safe_at = at.now
    for chat in state.recent.chats.values():
        if chat.crisis.is_friend:
            discreet_until = chat.crisis_until  # A group is still kept from her answer.
            chat.leave_crisis()
            chat.asked_until = discreet_until
    keep_manner(state, at)
