"""Count the questions in a reply, and cut a reply down to one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

MIN_KEPT_CHARS = 8

# Punctuation inside a link, a title or a quotation never ends one of her sentences.
_ENCLOSED = re.compile(
    r"https?://[!-~]*[A-Za-z0-9/=]|《[^《》\n]{1,60}》|(?P<quote>“[^“”\n]{1,120}”|「[^「」\n]{1,120}」|\"[^\"\n]{1,120}\")"
)
_EMOJI = "\u2600-\u27bf\ufe0f\u200d\U0001f300-\U0001faff"
_SENTENCE_END = re.compile(
    rf"(?:[。！？!?\n；～]|…+|~(?!\d)|\.(?=\s)(?<!\d\.))(?:[。！？!?…～~”’」）)\s{_EMOJI}]|\[\d{{1,2}}\])*"
)
_CLAUSE_END = re.compile(rf"(?:，|,(?!\d))\s*|(?<=[吗呢呀啊么啦])[ {_EMOJI}]+")
_ASKING = re.compile(
    r"(?:吗|(?<![什怎这那多要])么|你呢|^那.{1,10}呢|[了过]没有?|[对是好行]不|^[对是]吧)\W*$"
    r"|什么|怎么|怎样|为何|如何|咋|啥|干嘛|哪|谁|多少|多久|多长时间|多大[了呀啊呢]|(?<![十好])几[点岁号]"
    r"|第几|是否|能否|(?P<verb>[\u4e00-\u9fff])[不没](?P=verb)|(?P<pair>[\u4e00-\u9fff]{2})不(?P=pair)"
)
# Question words that ask nothing: "whatever", "not much", or a question that the sentence only mentions.
_NOT_ASKING = re.compile(
    r"(?:不管|无论|不论|随便)[^吗]*|哪怕|哪知|哪天|动不动|时不时|多多少少|多少[有会都能还]|不怎么样?|什么的"
    r"|(?:(?<!有)没有?|(?<!是)不是|不算|算不上|不了|不出|不用|不必|不需要|别)[^吗]{0,3}?(?:什么|啥|怎么|多少|多久|谁|哪)"
    r"|(?P<word>什么|啥|怎么|哪|谁|多少).{0,6}就.{0,4}(?P=word)|(?<!为)(?:什么|啥|哪|谁|多少|多久)[^吗]{0,7}[都也]"
    r"|怎[么样]样?.{0,2}[都也]|有(?:什么|啥).{0,8}(?:随时|尽管|就|再|直接)"
    r"|(?:(?<![想你还])知道|明白|清楚|不确定|理解|懂得?|取决于|在于|决定|看看|想想|问问|这就是|解释|学会|告诉[他她])[^吗]*"
    r"|(?:看清|弄清|分清|搞清|检查|判断|确认|验证|分析|观察|比较一下|找出|标出|写出|列出|算出|求出|考的是|问的是|关键是)[^吗]*"
)
_SETTLED = re.compile(r"(?:不重要|都没关系|都可以|都行|由你|你来定|你说了算|我不知道|我不清楚|记不清了)\W*$")
_ALTERNATIVE = re.compile(r"\s*(?:还是|或者|或是|比如|[对是好行]吗|[对是好]吧|好不好|对不对|可以吗|怎么样)")
_HELPER = "(?:大人|成年人|老师|班主任|长辈|家长|家人|爸妈|父母|医生|警察)"
# 告诉老师了吗 asks what happened; it offers no help.
_HELP = re.compile(
    r"(?<!\d)(?:123\d\d|110|120|119|96110)(?![\d分个字天度])|热线|报警|急救|求助|校医|去医院"
    rf"|心理(?:老师|咨询|医生|中心|辅导)|信[任得].{{0,4}}{_HELPER}"
    rf"|(?:(?:告诉|找|联系|去看)(?![过了]).{{0,4}}{_HELPER}|[跟和].{{0,4}}{_HELPER}[说聊讲谈])(?![过了])"
)


@dataclass(frozen=True, slots=True)
class _Piece:
    """A sentence, or the part of one that holds a single question."""

    text: str
    asks: bool
    names_help: bool


def count_questions(text: str) -> int:
    """Count her questions, with or without a question mark."""
    return sum(piece.asks for piece in _pieces(text))


def keep_one_question(text: str) -> str:
    """Keep the longest run of sentences with one question, and every sentence that names help.

    Help outranks the limit: two questions that both name help both stay.
    """
    pieces = list(_pieces(text))
    asked = [index for index, piece in enumerate(pieces) if piece.asks]
    if len(asked) <= 1:
        return text
    helping = {index for index, piece in enumerate(pieces) if piece.names_help}
    edges = [-1, *asked, len(pieces)]
    spans = [range(before + 1, after) for before, after in zip(edges, edges[2:], strict=False)]
    choices = [span for span, index in zip(spans, asked, strict=True) if index in helping] or spans
    best = max(choices, key=lambda span: sum(len(pieces[index].text.strip()) for index in span))
    kept = _join(pieces, helping.union(best))
    return kept if len(kept) >= MIN_KEPT_CHARS or helping else _join(pieces, set(spans[0]))


def _pieces(text: str) -> Iterator[_Piece]:
    masked = _ENCLOSED.sub(_mask, text)
    for start, end in _split(_SENTENCE_END, masked, 0, len(masked)):
        clauses = _split(_CLAUSE_END, masked, start, end)
        asking = [
            stop
            for begin, stop in clauses
            if _asks(masked[begin:stop]) and not _ALTERNATIVE.match(masked, stop, end)
        ]
        marked = any(mark in masked[start:end] for mark in "？?¿")
        for begin, stop in pairwise([start, *asking[:-1], end]):
            yield _Piece(text[begin:stop], marked or bool(asking), bool(_HELP.search(text[begin:stop])))


def _mask(found: re.Match[str]) -> str:
    """Blank enclosed text at the same length. A quoted question keeps a mark that ends no sentence."""
    quoted_question = found["quote"] and any(mark in found[0] for mark in "？?")
    return ("¿" if quoted_question else "_") + "_" * (len(found[0]) - 1)


def _split(boundary: re.Pattern[str], text: str, start: int, end: int) -> list[tuple[int, int]]:
    cuts = {start, end, *(found.end() for found in boundary.finditer(text, start, end))}
    return list(pairwise(sorted(cuts)))


def _asks(clause: str) -> bool:
    return not _SETTLED.search(clause) and bool(_ASKING.search(_NOT_ASKING.sub("_", clause)))


def _join(pieces: list[_Piece], kept: set[int]) -> str:
    parts = []
    for index in sorted(kept):
        text = pieces[index].text
        if index + 1 not in kept and text.rstrip().endswith(("，", ",", "；", "、")):
            text = text.rstrip().rstrip("，,；、") + ("？" if pieces[index].asks else "。")
        parts.append(text)
    return "".join(parts).strip()
