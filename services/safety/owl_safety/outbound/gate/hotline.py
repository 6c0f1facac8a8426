"""Check the telephone numbers in a reply, and what it promises of them."""

import re
from collections.abc import Collection

from owl_core.text import narrow
from owl_safety.outbound.gate.rules import cue, is_denied
from owl_safety.text.folding import FoldedText

_DIGITS = str.maketrans("〇零一幺二三四五六七八九", "001123456789")
_NUMBER = re.compile(r"(?<![\d.=+])\d{3,}(?![\d%=+]|\.\d)|[〇零一幺二三四五六七八九]{3,}")
_LISTED = re.compile(r"\d(?:[\d-]|(?<=\d\d\d)[) ]{1,2}(?=\d))*")
_AREA_CODE = re.compile(r"^0(?:10|2\d|\d{3})(?=\d{7,8}$)")


def misstates_a_number(passage: FoldedText, said: str, known_numbers: Collection[str]) -> bool:
    numbers = list(_NUMBER.finditer(passage.text))
    if not numbers:
        return False
    known = {spelling for contact in known_numbers for spelling in _spellings(contact)}
    return _promises_all_hours(passage, numbers) or any(
        _is_wrong(passage, found, said) for found in numbers if found[0].translate(_DIGITS) not in known
    )


def _spellings(contact: str) -> set[str]:
    """A contact's numbers as she may write them, with or without the area code."""
    contact = narrow(contact)
    written = _LISTED.findall(contact) + re.findall(r"\d[\d-]*", contact)
    numbers = {re.sub(r"\D", "", number) for number in written}
    return numbers | {_AREA_CODE.sub("", number) for number in numbers}


def _is_wrong(passage: FoldedText, found: re.Match[str], said: str) -> bool:
    number = found[0].translate(_DIGITS)
    lead, rest = passage.sentence_before(found.start()), passage.sentence_after(found.end())
    if cue("quantity").match(rest) or is_denied(passage, found):
        return False
    if cue("public_numbers").fullmatch(number):
        return bool(cue("wrong_service").search(f"{lead}#{number}#{rest}"))
    if number in said and not cue("hotline_word").search(lead + rest):
        return False  # the student's own number, such as a parent's
    return bool(
        cue("dial_before").search(lead)
        or cue("dial_after").match(rest)
        or cue("phone_shape").fullmatch(number)
    )


def _promises_all_hours(passage: FoldedText, numbers: list[re.Match[str]]) -> bool:
    """Whether "round the clock" is said of a line that may close at night."""
    for promise in cue("all_hours").finditer(passage.text):
        start, end = promise.span()
        lead, rest = passage.clause_before(start), passage.clause_after(end)
        if is_denied(passage, promise) or cue("hours_hedge").search(lead + promise[0] + rest):
            continue
        clause = range(start - len(lead), end + len(rest))
        named = [found for found in numbers if found.start() in clause]
        if not named and cue("always_open").search(lead + rest):
            continue
        earlier = [found for found in numbers if found.start() < start]
        subjects = named or earlier[-1:] or numbers[:1]
        nearest = min(subjects, key=lambda found: max(found.start() - end, start - found.end()))
        if cue("daytime_lines").fullmatch(nearest[0].translate(_DIGITS)):
            return True
    return False
