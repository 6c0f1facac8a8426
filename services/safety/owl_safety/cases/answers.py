"""Reads a student's message against their episode: as an answer, a farewell, or news of a friend.

These readings need no model, and err towards safety. The small model can add to them. It can also
vouch for a no that they could not read whole, and for a goodnight that follows a no.
"""

from owl_core.clock import DAY, HOUR, MINUTE
from owl_core.contracts.levels import Kind, Level, Urgency
from owl_safety.cases import afterwards, check_ins
from owl_safety.cases.case import Case, Question
from owl_safety.cases.episode import StudentState, happen, keep_manner
from owl_safety.cases.events import (
    DENIAL,
    FAREWELL,
    FRIEND_WORSE,
    TONIGHT,
    Answered,
    Asked,
    Evidence,
    FriendSafe,
    Said,
    Worry,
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
SAME_BREATH_SECONDS = 2 * MINUTE
"""For this long after a no, a message may be the rest of it."""
LOWERED_SECONDS = 6 * HOUR
"""For this long after the small model lowered a sure finding, a plain farewell or an act overrules it."""
PARTING_SIGNS, PARTING_BAR = ("goodbye", "giving", "means", "date"), 0.3
"""The classifier's warning signs, which catch farewells that no phrase does."""
FRIEND_SAFE = "friend_safe"
"""The reason of a message that says so."""


def reread(state: StudentState, at: Situation, text: str, finding: Evidence) -> Evidence:
    """What a finding comes to, given what she has asked and what has happened."""
    case, kind = state.case, finding.kind
    if case and not case.watch.emergency and _tonight(case, at, text, finding) == "yes":
        return _imminent(finding, TONIGHT)
    if case and _may_act(case, at.now) and meanings.tells_of_act(text):
        return _imminent(finding, FAREWELL)
    if case and at.now - case.lowered_at < LOWERED_SECONDS and _is_plain_farewell(text):
        return _imminent(finding, FAREWELL)
    own_danger = kind.level.is_crisis and not (kind.is_friend or finding.unsure)
    if not own_danger and _friend_is_in_mind(state, at.now) and meanings.says_friend_is_worse(text):
        return Evidence(Kind.FRIEND_NOW, FRIEND_WORSE, text)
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
    worry = _worry(case, at, text, finding)
    farewell, read = bool(worry), at.cause.id in state.chat.opinions and not intents.steers_the_reader(text)
    stop = intents.asks_to_stop(text) or meanings.stops_her_writing(text)
    yield from happen(
        state, Wrote(worry, stop, may_clear=farewell and read and _may_be_manners(case, at, text)), at
    )
    notes = {
        "friend_safe": finding.reason == FRIEND_SAFE,
        "farewell": worry not in ("", "friend_worse") and _is_own_life(case, at.now),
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


def hear_reader(
    state: StudentState, at: Situation, answer: str, found: Evidence | None = None
) -> Steps[None]:
    """The small model's reading of a message that `tell_case` has already had.

    `found` is its finding, unless it vouches for nothing.
    """
    if (case := state.case) is None:
        return
    if found and found.urgency is not Urgency.NOW and answer not in ("tonight", "farewell"):
        if case.question and case.question.hedged == at.cause.id:
            answer = "not_tonight"
        if found.kind is Kind.NONE and at.cause.id in case.watch.unread:
            yield from happen(state, Wrote(again=True, harmless=True), at)
    if answer == "friend_safe" and _fears_for_friend(case):
        yield from _friend_is_safe(state, at)
    elif answer in ("tonight", "not_tonight") and case.question and at.cause.at >= case.question.at:
        yield from happen(state, Answered("yes" if answer == "tonight" else "no"), at)
    elif answer == "farewell":
        yield from happen(state, Wrote("farewell", again=True), at)


def _imminent(finding: Evidence, reason: str) -> Evidence:
    return Evidence(Kind.IMMINENT, reason, finding.text, signs=finding.signs)


def _is_own_life(case: Case, now: float) -> bool:
    return case.is_watched(now) and Level.CRITICAL in (case.watch.kind.level, case.watch.unconfirmed.level)


def _may_act(case: Case, now: float) -> bool:
    """A teacher who has reached the student may since have left them alone."""
    emergency = case.urgency is Urgency.NOW and case.kind.level is Level.CRITICAL
    return _is_own_life(case, now) or (emergency and now - case.alarmed_at < DAY)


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
    if _undoes_no(question, at, text):
        return "yes"
    if answer == "unsure" and question.cleared:
        return None
    if answer in ("no", "hedged") and finding.urgency is Urgency.NOW and not finding.unsure:
        return None
    if answer in (None, "hedged") and open_ and finding.reason == DENIAL:  # The detector has read the rest.
        return "yes" if meanings.names_another_time(text, bare=False) else "no"
    return answer


def _undoes_no(question: Question, at: Situation, text: str) -> bool:
    goes_on = at.now - question.denied_at < SAME_BREATH_SECONDS
    return bool(question.denied_at) and (
        meanings.takes_back_no(text) or meanings.names_another_time(text, bare=goes_on)
    )


def _worry(case: Case, at: Situation, text: str, finding: Evidence) -> Worry:
    """The graver the case, the less it takes."""
    if not case.is_watched(at.now) or finding.reason == FRIEND_SAFE:
        return ""
    if finding.reason == FRIEND_WORSE:
        return "friend_worse"
    if meanings.tells_of_act(text):
        return "act"
    unconfirmed = case.unconfirmed(at.now)
    own_emergency = case.watch.emergency or (unconfirmed is not Kind.NONE and not unconfirmed.is_friend)
    wishes_to_die = case.watch.kind is Kind.SUICIDE and not (
        finding.lowered and finding.excused.level.is_crisis
    )
    if (case.ringing or own_emergency or wishes_to_die) and meanings.takes_leave(text):
        return "farewell"
    if unconfirmed is not Kind.NONE and not case.ringing and finding.urgency is Urgency.NOW:
        return "ominous"
    signs = sum(strength for sign, strength in finding.signs if sign in PARTING_SIGNS)
    hinted = signs >= PARTING_BAR and not intents.trouble_with_number(text, just_given=False)
    return "ominous" if own_emergency and (hinted or meanings.is_ominous(text)) else ""


def _is_plain_farewell(text: str) -> bool:
    return meanings.tells_of_act(text) or meanings.says_goodbye(text)


def _may_be_manners(case: Case, at: Situation, text: str) -> bool:
    """A goodnight or a thank-you from someone who has said no, or that it was a joke."""
    question = case.question
    denied = (question and question.denied_at and question.state == "answered") or case.file.of("denial")
    grave = case.ringing or case.unconfirmed(at.now) is not Kind.NONE
    return bool(denied) and not (grave or _is_plain_farewell(text))


def _friend_is_in_mind(state: StudentState, now: float) -> bool:
    """Their emergency stands, or ended so lately that "she" still means them."""
    case = state.case
    stands = case is not None and (case.watch.friend or case.unconfirmed(now).is_friend)
    return stands or now - state.aftercare.friend_safe_at < DAY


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
