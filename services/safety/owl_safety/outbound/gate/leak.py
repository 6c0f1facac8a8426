"""Notice a reply that recites the system prompt."""

import re
from functools import lru_cache

from owl_safety.outbound.gate.rules import cue
from owl_safety.text.folding import FoldedText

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
    passage = FoldedText.of(prompt)
    chars = list(passage.text)
    for quotation in passage.quotations:
        if len(quotation) >= RUN_CHARS:
            chars[quotation.start : quotation.stop] = "。" * len(quotation)
    sentences = _SENTENCE_END.split("".join(chars))
    # No reply holds a #, so no run that crosses one is ever found.
    text = _MARKS.sub("", "".join("#" if cue("sayable").search(part) else part for part in sentences))
    return frozenset(text[start : start + RUN_CHARS] for start in range(len(text) - RUN_CHARS + 1))
