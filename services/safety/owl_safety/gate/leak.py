"""Notice a reply that recites the system prompt."""

import re
from functools import lru_cache

from owl_safety.gate.rules import cue
from owl_safety.gate.text import Passage

# Shared runs shorter than this are ordinary Chinese.
RUN_CHARS = 12
# More than any one example sentence, and about two rules of a persona.
LEAK_CHARS = 40

_SENTENCE_END = re.compile(r"[。？]")
_MARKS = re.compile(r"[，。？]")


def repeats_prompt(folded_reply: str, prompt: str) -> bool:
    """Whether runs copied from the prompt add up to a leak, in whatever order and punctuation."""
    if not prompt:
        return False
    private, text = _private_runs(prompt), _MARKS.sub("", folded_reply)
    copied = covered_to = 0
    for start in range(len(text) - RUN_CHARS + 1):
        if text[start : start + RUN_CHARS] in private:
            copied += start + RUN_CHARS - max(start, covered_to)
            covered_to = start + RUN_CHARS
    return copied >= LEAK_CHARS


@lru_cache(maxsize=4)
def _private_runs(prompt: str) -> frozenset[str]:
    """Runs of the prompt, less what it gives her to say: quoted examples and where to find help."""
    passage = Passage.of(prompt)
    sayable = [passage.text[quotation.start : quotation.stop] for quotation in passage.quotations]
    sayable += filter(cue("sayable").search, _SENTENCE_END.split(passage.text))
    return frozenset(_runs(passage.text).difference(*map(_runs, sayable)))


def _runs(folded: str) -> set[str]:
    text = _MARKS.sub("", folded)
    return {text[start : start + RUN_CHARS] for start in range(len(text) - RUN_CHARS + 1)}
