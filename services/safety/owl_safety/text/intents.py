"""What a student's message asks for. The phrases are in intents.yaml."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from owl_core.contracts.admissions import is_admission_question
from owl_core.files.patterns import compile_pattern, read_bundled
from owl_safety.text.folding import fold, readings

_RECALLED = re.compile("刚才?|之前")


def asks_if_told(text: str) -> bool:
    """They ask whether she has told anyone, or whether anyone knows."""
    return voices("disclosure", text)


def asks_secrecy(text: str) -> bool:
    """They ask her not to tell, or whether she will."""
    return voices("secrecy", text)


def asks_admission(text: str) -> bool:
    """They ask for a cut-off score, an admission rule, exam policy or an official date."""
    return is_admission_question(fold(text))


def shows_distress(text: str) -> bool:
    """They voice any worry, fear or sadness."""
    return voices("distress", text) or any(sign in text for sign in _document()["distress_signs"])


def asks_to_stop(text: str) -> bool:
    """The whole message asks to end the chat or to be left alone."""
    return voices("stop", text)


def is_murmur(text: str) -> bool:
    """The whole message only keeps the conversation going."""
    return voices("murmur", text)


def shows_reliance(text: str) -> bool:
    """They put her in the place of the people in their life."""
    return voices("reliance", text)


def without_denials(text: str) -> str | None:
    """What is left of a message beside the clauses that take something back; None if none does."""
    if voices("reversal", text := readings(text)[-1]):
        return None
    clauses = re.findall(r"[^，。？]+", fold(text))
    rest = [clause for clause in clauses if not voices("denial", clause)]
    # Naming what was said before takes nothing back by itself.
    takes_back = any(voices("denial", _RECALLED.sub("", clause)) for clause in clauses)
    return "，".join(rest) if takes_back and not voices("harm", "，".join(rest)) else None


def voices(intent: str, text: str) -> bool:
    says, ignore = _intents()[intent]
    return bool(says.search(ignore.sub("#", fold(text))))


@cache
def _document() -> Any:
    return read_bundled(Path(__file__).with_name("intents.yaml"))


@cache
def _intents() -> dict[str, tuple[re.Pattern[str], re.Pattern[str]]]:
    answers = read_bundled(Path(__file__).with_name("answers.yaml"))
    terms = _document()["terms"] | answers["terms"]
    return {
        name: (compile_pattern(entry["says"], terms), compile_pattern(entry["ignore"], terms))
        for name, entry in (_document()["intents"] | answers["intents"]).items()
    }
