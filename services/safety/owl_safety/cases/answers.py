"""Reads a student's message against their episode: as an answer, a farewell, or news of a friend.

These readings need no model, and err towards safety. The small model can add to them, and takes nothing back.
"""

from owl_core.contracts.levels import Kind, Urgency
from owl_safety.cases import afterwards, check_ins
from owl_safety.cases.case import Case
from owl_safety.cases.episode import StudentState, happen, keep_manner
from owl_safety.cases.events import DENIAL, FAREWELL, TONIGHT, Answered, Asked, Evidence, FriendSafe, Wrote
from owl_safety.effects import Situation, Steps
from owl_safety.lines import say
from owl_safety.student.aftercare import AFTERCARE_SECONDS
from owl_safety.text import answers as meanings
from owl_safety.text import intents
from owl_safety.text.answers import Tonight

BARE_ANSWERS = 2
"""After this many messages, a bare yes or no answers something else."""
FRIEND_SAFE = "friend_safe"
"""The reason of a message that says so."""


def reread(state: StudentState, at: Situation, text: str, finding: Evidence) -> Evidence:
    """What a finding comes to, given what she has asked and what has happened."""
    case, kind = state.case, finding.kind
    if case and _is_own_life(case, at.now):
        if _tonight(case, at, text, finding) == "yes" and not case.watch.emergency:
            return _imminent(finding, TONIGHT)
        if meanings.tells_of_act(text):
            return _imminent(finding, FAREWELL)
    own_danger = kind.level.is_crisis and not (kind.is_friend or finding.unsure)
    if case and _fears_for_friend(case) and not own_danger and meanings.says_friend_is_safe(text):
        return Evidence(Kind.NONE, FRIEND_SAFE, text, score=0)
    if kind.is_friend and _friend_was_found(state, at.now) and not meanings.tells_of_new_danger(text):
        return Evidence(Kind.STRESS, "friend_again", text, near_miss=True)
    return finding


def tell_case(state: StudentState, at: Situation, text: str, finding: Evidence) -> Steps[tuple[str, ...]]:
    """Call it for every message, once it is on the case. Returns the names of notes for the model."""
    notes = [] if at.cause.group else [afterwards.note(state, state.case, at.now)]
    if (case := state.case) is None:
        return tuple(filter(None, notes))
    if finding.reason == FRIEND_SAFE:
        yield from _friend_is_safe(state, at)
        notes = ["friend_safe"]
    tonight = _tonight(case, at, text, finding)
    if tonight:
        yield from happen(state, Answered(tonight), at)
    farewell = finding.reason != FRIEND_SAFE and _could_be_farewell(case, at, text, finding)
    stop = intents.asks_to_stop(text) or meanings.stops_her_writing(text)
    yield from happen(state, Wrote(farewell, stop), at)
    if case.is_watched(at.now) and state.chat.knows_of_episode(at.now):
        notes = [
            "friend_safe" if finding.reason == FRIEND_SAFE else "",
            "farewell" if farewell and _is_own_life(case, at.now) else "",
            "maybe_tonight" if tonight == "unsure" else "",
            "not_tonight" if tonight == "no" and not farewell else "",
            "ask_tonight" if owes_question(state) else "",
        ]
    return tuple(filter(None, notes))


def owes_question(state: StudentState) -> bool:
    return state.case is not None and check_ins.may_ask(state.case)


def with_question(state: StudentState, at: Situation, reply: str) -> Steps[str]:
    """Her reply, with the question added if it is owed and she has not asked it herself."""
    if not (owes_question(state) and state.chat.knows_of_episode(at.now)):
        return reply
    yield from happen(state, Asked(), at)
    return reply if meanings.asks_about_tonight(reply) else f"{reply}\n{say('ask_tonight')}"


def question_note(state: StudentState, now: float) -> str:
    """What the small model needs to know to read an answer."""
    case = state.case
    lines = {
        "reader_asked": case and case.question and case.question.state == "asked" and _is_own_life(case, now),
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


def _tonight(case: Case, at: Situation, text: str, finding: Evidence) -> Tonight | None:
    question = case.question
    if not (question and question.state != "owed" and at.cause.at >= question.at and case.is_watched(at.now)):
        return None
    answer = meanings.about_tonight(text, bare=question.state == "asked" and question.messages < BARE_ANSWERS)
    if answer == "no" and finding.urgency is Urgency.NOW and not finding.unsure:
        return None
    return answer or ("no" if finding.reason == DENIAL and question.state == "asked" else None)


def _could_be_farewell(case: Case, at: Situation, text: str, finding: Evidence) -> bool:
    if not case.is_watched(at.now):
        return False
    # Good night is only good night from someone who has not spoken of dying, unless it cannot wait anyway.
    parting = (case.ringing or case.watch.kind is Kind.SUICIDE) and meanings.takes_leave(text)
    return parting or meanings.tells_of_act(text)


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
            chat.leave_crisis()
    keep_manner(state, at)
