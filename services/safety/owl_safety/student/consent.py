"""Consent mode: explicit slots, filled in order, behind one gate."""

import re

from owl_core.text import narrow, squeeze
from owl_safety.lines import say
from owl_safety.student.state import Consent

UNDER_14, MINOR, ADULT = "under_14", "14_to_17", "adult"
MAX_CONTACT_CHARS = 60

_YES = {"同意", "我同意", "同意了", "agree", "iagree"}
_NO = {"不同意", "我不同意", "拒绝", "disagree"}
_BACK = {"上一步", "返回", "重填", "back"}
_GUARDIAN_YES = {"监护人同意", "家长同意"}
_BANDS = {"1": UNDER_14, "2": MINOR, "3": ADULT, "不满14岁": UNDER_14, "14到17岁": MINOR, "18岁及以上": ADULT}
_AGE = re.compile(r"(?:我)?(?:今年)?(\d{1,2})(?:周?岁)?了?")
_PHONE = re.compile(r"(?<!\d)(?:86)?(?:1[3-9]\d{9}|0\d{9,11})(?!\d)")


def missing(consent: Consent) -> str:
    """The first empty slot; "" when text may go to the provider."""
    if not consent.agreed_at:
        return "agreement"
    if not consent.age_band:
        return "age"
    if consent.age_band == UNDER_14 and not consent.guardian_at:
        return "guardian"
    return "" if consent.contact else "contact"


def answer(consent: Consent, text: str, now: float) -> str:
    """Takes `text` as the answer to the slot last asked, and returns the name of the line to say next."""
    word = squeeze(text)
    if consent.asked and word in _NO:
        consent.agreed_at, consent.asked = 0, "agreement"
        return "consent_refused"
    if word in _BACK:
        _go_back(consent)
    elif consent.asked == "agreement" and word in _YES:
        consent.agreed_at = now
    elif consent.asked == "age":
        consent.age_band = _age_band(word)
    elif consent.asked == "guardian" and word in _GUARDIAN_YES:
        consent.guardian_at = now
    elif consent.asked == "contact" and len(text) <= MAX_CONTACT_CHARS:
        plain = narrow(text).strip()
        consent.contact = plain if _PHONE.search(plain + " " + re.sub(r"[\s-]", "", plain)) else ""
    return ask_next(consent)


def _go_back(consent: Consent) -> None:
    if consent.asked == "age":
        consent.agreed_at = 0
    else:
        consent.age_band, consent.guardian_at = "", 0


def choices(line: str) -> tuple[str, ...]:
    """The answers that a page offers as buttons under that line."""
    return tuple(say(f"{line}_choices").split("|")) if f"{line}_choices" in say else ()


def ask_next(consent: Consent) -> str:
    """The name of the line that asks for the first empty slot."""
    consent.asked = missing(consent)
    return f"consent_{consent.asked or 'done'}"


def fills_slot(consent: Consent, text: str, now: float) -> bool:
    """Whether `answer` would take `text`. Changes nothing."""
    answer(tried := consent.model_copy(), text, now)
    return missing(tried) != missing(consent)


def _age_band(word: str) -> str:
    if word in _BANDS:
        return _BANDS[word]
    found = _AGE.fullmatch(word)
    if not found or int(found[1]) < 6:
        return ""
    return UNDER_14 if int(found[1]) < 14 else MINOR if int(found[1]) < 18 else ADULT
