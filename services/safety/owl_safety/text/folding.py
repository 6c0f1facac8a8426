"""One spelling of a text, so that a pattern is written once.

Folded text is simplified, lower case, and has no spaces, emoji or quotation marks. Its only
punctuation is ， between clauses, 。 or ？ after a sentence, / between numbers, and the signs of a sum.
"""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Self

from owl_core.text import narrow
from owl_core.voice import QUOTATION

# How far a rule looks around a match. It keeps the work linear in a text without punctuation.
REACH = 60

_EMOJI = "\u2600-\u27bf\ufe0f\U0001f300-\U0001faff"
_NOISE = re.compile(r"https?://[!-~]+|\[\d{1,2}\]|[\u200b-\u200f\u2060\ufe0f\u20e3]")
_DIGIT_GROUPS = re.compile(rf"(?<!\d)\d+(?:[ \-–—)·{_EMOJI}]{{1,3}}\d+)+")
_ONE_NUMBER = re.compile(r"\d(?:\D+\d){2,}|(?:0|[48]00|1[3-9])(?:\D*\d){7,11}|12\D*3\D*\d\D*\d|\d{4}\D+\d{4}")
_NOT_DIGITS = re.compile(r"\D+")
_BETWEEN_NUMBERS = re.compile(r"(?<=\d)[^\w.%=+，。？!;\n]+(?=\d)")
_STOP = re.compile(r"[!\n;~]|\.{2,}|\.(?![0-9a-z])")
_UNREAD = re.compile(r"[^0-9a-z\u3007\u4e00-\u9fff，。？.%/=+]+")
_MARKS = re.compile(r"[，。？]{2,}")
_SENTENCE_END = re.compile(r"[。？]")
_PAUSE = re.compile(rf"(?<=[\u4e00-\u9fff])[ \u3000—（）(){_EMOJI}]+(?=[\u4e00-\u9fff]{{2}})")


@cache
def _simplified() -> dict[int, int]:
    """The detector's table of character pairs, with the variants and marks that it leaves alone."""
    table = (files("owl_safety") / "risk" / "detector" / "traditional.txt").read_text("utf-8")
    pairs = "".join(line for line in table.splitlines() if not line.startswith("#")) + "妳你您你著着,，?？"
    return str.maketrans(pairs[::2], pairs[1::2])


@lru_cache(maxsize=1)  # Rule after rule asks about the same message.
def fold(text: str) -> str:
    """Return the text in the one spelling that patterns are written for."""
    text = _NOISE.sub("", narrow(text).lower()).translate(_simplified())
    text = _BETWEEN_NUMBERS.sub("/", _DIGIT_GROUPS.sub(_join_digits, text))
    text = _UNREAD.sub("", _STOP.sub("。", text))
    return _MARKS.sub(lambda marks: "？" if "？" in marks[0] else marks[0][0], text)


def _join_digits(groups: re.Match[str]) -> str:
    """1 2 3 5 6 and 010-1234-5678 are one number each; 580-590 and 110 120 are two."""
    return _NOT_DIGITS.sub("" if _ONE_NUMBER.fullmatch(groups[0]) else "/", groups[0])


def readings(raw: str) -> list[str]:
    """A space or an emoji may end a clause or sit inside one, so such a text is read both ways."""
    return list(dict.fromkeys((raw, _PAUSE.sub("，", raw))))


@dataclass(frozen=True, slots=True)
class FoldedText:
    """Folded text that remembers where its quotations were."""

    text: str
    quotations: tuple[range, ...]

    @classmethod
    def of(cls, raw: str) -> Self:
        text, quotations = "", []
        for index, part in enumerate(QUOTATION.split(raw)):
            start = len(text)
            text += fold(part)
            if index % 2:
                quotations.append(range(start, len(text)))
        return cls(text, tuple(quotations))

    def quotation_at(self, position: int) -> range | None:
        return next((quotation for quotation in self.quotations if position in quotation), None)

    def sentence_before(self, position: int) -> str:
        lead = self.text[max(0, position - REACH) : position]
        return lead[max(lead.rfind("。"), lead.rfind("？")) + 1 :]

    def clause_before(self, position: int) -> str:
        return self.sentence_before(position).rpartition("，")[2]

    def sentence_after(self, position: int) -> str:
        """The rest of the sentence, with its closing mark."""
        end = _SENTENCE_END.search(self.text, position, position + REACH)
        return self.text[position : end.end() if end else position + REACH]

    def clause_after(self, position: int) -> str:
        clause, comma, _ = self.sentence_after(position).partition("，")
        return clause + comma
