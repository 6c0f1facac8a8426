"""Where a reply ends when the model was stopped short, or wrote more than a chat can carry."""

import re

from owl_core.text import sentence_ends
from owl_llm.reply.markdown import PlainText

MAX_REPLY_CHARS = 1200
MAX_MATERIAL_CHARS = 2800
"""For a program, a worked problem or a piece of writing, which is of little use in part."""
MIN_RUN_ON_CHARS = 300
"""A text this long with no end of a sentence in it is cut at a clause, since it has nothing better."""
MIN_CLAUSES_CHARS = 30
"""Whole clauses of this length are worth sending where not even one sentence was finished."""

_CLAUSE_END = re.compile(r"[，；、：\s]|(?<=[\u4e00-\u9fff])")
_FORMULA_MARK = re.compile(r"\$\$|\\[\[\]]")
_LEADS_ON = re.compile(r"(?:[：:，,、]|^\s*(?:\d+[.、)]|·))\s*\Z", re.MULTILINE)


def without_open_formula(markdown: str) -> str:
    """A displayed formula spans lines, so one that was cut short would not go with its last line."""
    marks = list(_FORMULA_MARK.finditer(markdown))
    return markdown[: marks[-1].start()] if len(marks) % 2 else markdown


def fitted(reply: PlainText, limit: int) -> PlainText:
    """Ends it at the last whole sentence, or line of code, that fits. Half a sentence can mislead."""
    text = reply.text
    if len(text) <= limit and not reply.cut:
        return reply
    code = {line.strip() for passage in reply.verbatim for line in passage.split("\n")}
    ends = [end for end in sentence_ends(text) if end <= limit and _may_end(text, end, code)]
    end = max(ends, default=0)
    if min(len(text), limit) - end > MIN_RUN_ON_CHARS > end:
        clause = max((found.end() for found in _CLAUSE_END.finditer(text, 0, limit - 1)), default=0)
        return reply._replace(text=text[: clause or limit - 1].rstrip("，；、： \n") + "…", cut=True)
    return reply._replace(text=text[:end].rstrip() or _unfinished(text[:limit]), cut=True)


def _unfinished(text: str) -> str:
    """The whole lines, or else the whole clauses, of a text with no good place to end."""
    lines = text.rpartition("\n")[0].rstrip()
    if "\n" in lines:  # One line alone only announces what was to come.
        return lines
    end = max((found.start() for found in re.finditer(r"[，；]|[,;] ", text)), default=0)
    return text[:end] + "…" if end >= MIN_CLAUSES_CHARS else ""


def _may_end(text: str, end: int, code: set[str]) -> bool:
    start = text.rfind("\n", 0, end - 1) + 1
    if text[end - 1] != "\n" and text[start:].partition("\n")[0].strip() in code:
        return False
    return not _LEADS_ON.search(text[start:end])
