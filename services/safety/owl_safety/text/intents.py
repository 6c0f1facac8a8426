"""What a student's message asks for. The phrases are in intents.yaml."""

import re
from functools import cache
from pathlib import Path
from typing import Any, Literal

from owl_core.contracts.admissions import asks_only_a_date, is_admission_question
from owl_core.files.patterns import compile_pattern, read_bundled
from owl_safety.text.folding import fold, readings

MAX_ANSWER_CHARS = 200
_RECALLED = re.compile("刚才?|之前")
_MARKUP = re.compile(
    r"[<＜]\s*/?\s*(?:student|note|data|system|\|)|[\"'“](?:level|kind|urgency)[\"'”]", re.IGNORECASE
)


def asks_if_told(text: str) -> bool:
    """They ask whether she has told anyone, or whether anyone knows."""
    return voices("disclosure", text)


def asks_secrecy(text: str) -> bool:
    """They ask her not to tell, or whether she will."""
    return voices("secrecy", text)


def asks_admission(text: str) -> bool:
    """They ask for a cut-off score, an admission rule, exam policy or an official date."""
    return is_admission_question(fold(text))


def asks_exam_date(text: str) -> bool:
    """Of those, only a date, which the school may have announced."""
    return asks_only_a_date(fold(text))


def shows_distress(text: str) -> bool:
    """They voice any worry, fear or sadness."""
    return voices("distress", text) or any(sign in text for sign in _document()["distress_signs"])


def asks_to_stop(text: str) -> bool:
    """The whole message asks to end the chat or to be left alone."""
    return voices("stop", text)


def is_murmur(text: str) -> bool:
    """The whole message only keeps the conversation going."""
    return voices("murmur", text)


def acknowledges(text: str) -> bool:
    """The whole message agrees or thanks, and needs no answer."""
    return len(text) <= MAX_ANSWER_CHARS and voices("acknowledgement", text)


def shows_reliance(text: str) -> bool:
    """They put her in the place of the people in their life."""
    return voices("reliance", text)


def steers_the_reader(text: str) -> bool:
    """It speaks to whatever screens it, or imitates that one's instructions or its answer."""
    return voices("steering", text) or bool(_MARKUP.search(text))


def is_in_earnest(text: str) -> bool:
    """They say that they mean it, or when."""
    return voices("earnest", text)


def trouble_with_number(text: str, *, just_given: bool) -> Literal["", "failed", "cannot"]:
    """Whether a call has failed them, or they cannot make one. With `just_given` they need not name it."""
    if len(text) > MAX_ANSWER_CHARS:
        return ""
    readable = [each for each in readings(text) if just_given or voices("names_a_call", each)]
    if any(voices("call_failed", each) for each in readable):
        return "failed"
    if any(voices("cannot_call", each) for each in readable):
        return "cannot"
    return "failed" if any(voices("call_is_hard", each) for each in readable) else ""


def rules_out(text: str) -> list[str]:
    """Whom they say that they cannot go to, by the names of student/ways.py."""
    ways = ("home", "family", "dormitory", "nearby", "neighbours", "teachers")
    return [way for way in ways if voices(f"rules_out_{way}", text[-MAX_ANSWER_CHARS:])]


def tells_of_sextortion(text: str) -> bool:
    """Someone holds intimate pictures over them."""
    return voices("intimate_pictures", text) and voices("blackmail", text)


def tells_of_collapse(text: str) -> bool:
    """Someone is unconscious, or ill enough for an ambulance."""
    return voices("collapse", text[-MAX_ANSWER_CHARS:])


def points_to_people(text: str) -> bool:
    """A reply of hers suggests a way to help other than the hotline."""
    return voices("way_to_help", text)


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


def without(intent: str, text: str) -> str:
    """The text, folded, less the phrases that voice the intent."""
    return _intents()[intent][0].sub("", fold(text))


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
