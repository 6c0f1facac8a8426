"""Tells study help from small talk, since rules such as "one question" would spoil a lesson."""

from owl_core.contracts.payloads import Turn
from owl_core.voice import asks_for_a_text
from owl_llm.knowledge.query import MAX_FOLLOW_UP_CHARS
from owl_llm.reply.cues import cue

MIN_LESSON_SIGNS = 2


def is_study_help(turn: Turn, reply: str) -> bool:
    """True if the student asks for it or her reply reads like a lesson. A short follow-up is one sign."""
    if _asks(turn.words):
        return True
    follows = len(turn.words) <= MAX_FOLLOW_UP_CHARS and any(
        _asks("\n".join(past.words)) for past in turn.history[-2:]
    )
    signs = {found[0] for found in cue("lesson").finditer(reply)}
    return len(signs) + follows >= MIN_LESSON_SIGNS


def _asks(words: str) -> bool:
    return asks_for_a_text(words) or bool(cue("study").search(words))
