"""Telling another machine's auto-reply from a student who repeats themselves."""

import hashlib

from owl_core.clock import MINUTE
from owl_core.contracts.payloads import Fragment
from owl_safety.student.state import Chat
from owl_safety.text import intents

ROUNDS = 5
PATIENT_ROUNDS = 15
"""For what people do say over and over: a murmur, or that they feel bad."""
QUICKER_THAN_A_PERSON_SECONDS = 1.5
FORGETS_SECONDS = 10 * MINUTE


def count_round(chat: Chat, fragment: Fragment, now: float) -> bool:
    """Whether this is a loop. A round is the same words coming back after an answer."""
    words = hashlib.sha256(repr((fragment.text, fragment.pictures)).encode()).hexdigest()[:16]
    recently = bool(chat.tail) and now - chat.tail[-1].at < FORGETS_SECONDS
    instant = now - chat.answered_at < QUICKER_THAN_A_PERSON_SECONDS
    chat.repeats = chat.repeats + bool(chat.answered_at) if words == chat.last_words and recently else 1
    chat.last_words, chat.answered_at = words, 0
    if ROUNDS <= chat.repeats < PATIENT_ROUNDS and not instant:
        return not (intents.is_murmur(fragment.text) or intents.shows_distress(fragment.text))
    return chat.repeats >= ROUNDS
