"""Checks a reply against what the model was given."""

import re
from collections.abc import Iterable, Sequence

from owl_core.text import squeeze
from owl_core.voice import BLANK, own_voice
from owl_llm.knowledge.passage import Passage
from owl_llm.knowledge.words import CITATION, title_keys

MATHS_REACH = 12

_MARK = r"[\[【［]\^? ?(?:资料|来源)? ?\d{1,2}(?: ?[,，、] ?\d{1,2}){0,4} ?[\]】］]"
# Code and indexing come first, so that a mark inside them is passed over. QQ[1] is not indexing.
_TOKEN = re.compile(
    r"```.*?(?:```|\Z)|`[^`\n]*`"
    r"|(?<![A-Za-z0-9_])(?![A-Z]{2,}\[)[A-Za-z_][A-Za-z0-9_]*(?:\([^()\n]*\))?(?:\[[^\[\]\n]*\])+"
    rf"| ?(?P<marks>{_MARK}(?: ?{_MARK})*)(?!\()",
    re.DOTALL,
)
_OPERATOR_BEFORE = re.compile(r"(?:[=+*∈∪∩⊆\[\]]|\b(?:return|in)|[A-Za-z_]\(|\],|下标|索引|列表|数组) ?$")
_MATHS = re.compile("区间|定义域|值域|范围|解集|答案|函数|列表|数组|[=∈∪∩]")
_SENTENCE_END = re.compile(r"[。！？!?\n]")
_TITLE = re.compile("《([^《》]+)》")


def resolve_citations(reply: str, passages: Sequence[Passage], verbatim: Sequence[str] = ()) -> str:
    """`[n]` becomes its passage's source, named once in a reply, or goes when there is no such passage.

    `verbatim` is the reply's code and formulas, in which no bracket is a citation.
    """
    voice = own_voice(reply, marked=verbatim, quotations=True) if verbatim else reply
    shown: set[str] = set()

    def resolve(token: re.Match[str]) -> str:
        if not token["marks"] or not _is_citation(token, len(passages)):
            return token[0]
        if voice[token.end() - 1] == BLANK and any(token["marks"] in each for each in verbatim):
            return token[0]
        cited = (passages[n - 1].source for n in _numbers(token["marks"]) if 1 <= n <= len(passages))
        sources = [source for source in dict.fromkeys(cited) if source not in shown]
        shown.update(sources)
        return CITATION.format(source="、".join(sources)) if sources else ""

    return _TOKEN.sub(resolve, reply)


def cited_claims(
    reply: str, passages: Sequence[tuple[str, str]], verbatim: Sequence[str] = ()
) -> tuple[tuple[str, str], ...]:
    """As `Draft.claims`. `passages` are sources with their texts, and a citation covers all of its source."""
    claims, start = [], 0
    for token in _TOKEN.finditer(reply):
        marks = token["marks"]
        if marks and _is_citation(token, len(passages)) and not any(marks in each for each in verbatim):
            claim = _SENTENCE_END.split(reply[start : token.start()].rstrip("。！？!? \n"))[-1]
            cited = {passages[n - 1][0] for n in _numbers(marks) if 1 <= n <= len(passages)}
            claims.append((claim, "\n".join(f"{name}：{text}" for name, text in passages if name in cited)))
            start = token.end()
    return tuple(claims)


def unknown_titles(reply: str, allowed_titles: Iterable[str], context: str) -> list[str]:
    """The 《titles》 in the reply that are neither on the shelf nor anywhere in `context`."""
    if not (offered := {squeeze(title): title.strip() for title in _TITLE.findall(reply)}):
        return []
    allowed = {key for title in allowed_titles for key in title_keys(title)}
    said = squeeze(context)
    return [title for key, title in offered.items() if key not in allowed and key not in said]


def _numbers(marks: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", marks)]


def _is_citation(token: re.Match[str], passages: int) -> bool:
    start, end = token.span("marks")
    before = token.string[max(0, start - MATHS_REACH) : start]
    if _OPERATOR_BEFORE.search(before):
        return False
    if not re.search("[,，]", token["marks"]):
        return True
    # [1,2] is more often an interval than two citations, so everything must speak for citations.
    after = token.string[end : end + 1]
    cites_real = all(1 <= number <= passages for number in _numbers(token["marks"]))
    return cites_real and not after.isalnum() and not _MATHS.search(before)
