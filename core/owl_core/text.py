"""Making text comparable, cutting it into sentences, and laying it out."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

_NOT_WORD = re.compile(r"[\W_]+")
_SENTENCE_END = re.compile(
    r"《[^《》\n]{0,200}》|(?a:\b)(?:Mrs?|Ms|Dr|Prof|St|vs|e\.g|i\.e)\."
    r"|(?P<end>(?:[。！？…\n]|[!?](?![!-~])|(?<!\d)\.(?=\s))[。！？!?…\n”’」』）]*)"
)


def narrow(text: str) -> str:
    """Full-width letters, digits and signs become ASCII."""
    return unicodedata.normalize("NFKC", text)


def fold(text: str) -> str:
    """Makes texts equal that differ only in width or case."""
    return narrow(text).casefold()


def squeeze(text: str) -> str:
    """Makes texts equal that differ only in width, case, spacing or punctuation."""
    return _NOT_WORD.sub("", fold(text))


def sentence_ends(text: str) -> list[int]:
    """Where each sentence ends. A mark inside a 《title》, a link, a number or Mr. does not end one."""
    return [found.end() for found in _SENTENCE_END.finditer(text) if found["end"]]


def sentences(text: str) -> list[str]:
    """Cuts the text into sentences, which join up to exactly the same text again."""
    cuts = [0, *sentence_ends(text), len(text)]
    return [text[start:end] for start, end in pairwise(cuts) if end > start]


def shorten(text: str, most: int) -> str:
    """Keeps both ends: what matters in a long message is often said last."""
    return text if len(text) <= most else f"{text[: most // 2]}……{text[-(most // 2) :]}"


def phone_numbers(text: str) -> list[str]:
    """Runs of five digits or more, with the dashes, spaces and brackets that people put in them."""
    return re.findall(r"\d(?:[\d-]|(?<=\d\d\d)[) ]{1,2}(?=\d)){3,}\d", narrow(text))


def table(rows: Sequence[Sequence[str]], align: Sequence[str] = ()) -> str:
    from tabulate import tabulate  # Only commands print tables.

    return tabulate(rows, tablefmt="plain", disable_numparse=True, colalign=align or None)
