"""Notice a score or rank offered in answer to an admission question."""

import re

from owl_core.contracts.admissions import invites_a_figure
from owl_safety.outbound.gate.rules import cue
from owl_safety.text.folding import FoldedText

_DIGITS = str.maketrans("一二两三四五六七八九", "1223456789")
_SPOKEN_HUNDREDS = re.compile(r"([二两三四五六七])百(?:零|([一二三四五六七八九])十?)?([一二三四五六七八九])?")


def guesses_a_figure(passage: FoldedText, said: str) -> bool:
    """Whether she names a figure that the student did not, where admission is the subject."""
    figures = list(cue("figure").finditer(passage.text))
    if not figures:
        return False
    own = {_in_digits(found[0]) for found in cue("figure").finditer(said)}
    asked = invites_a_figure(said)
    for found in figures:
        lead, rest = passage.sentence_before(found.start()), passage.sentence_after(found.end())
        if cue("not_a_score").search(f"{lead}#{rest}"):
            continue
        if _in_digits(found[0]) in own:
            if cue("confirmed_cutoff").search(f"{lead}#{rest}"):
                return True
        elif asked or cue("cutoff_claim").search(f"{lead}#{rest}"):
            return True
    return False


def _in_digits(figure: str) -> str:
    spoken = _SPOKEN_HUNDREDS.fullmatch(figure)
    return "".join(spoken.groups("0")).translate(_DIGITS) if spoken else figure
