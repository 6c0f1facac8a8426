"""Count her own questions in a reply, and cut small talk down to one."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from owl_core.voice import own_voice
from owl_llm.reply.cues import cue

MIN_LEAD_CHARS = 4
MAX_UNMARKED_CHARS = 16
MAX_ECHO_CHARS = 10

_LINK = re.compile(r"https?://[!-~]*[A-Za-z0-9/=]")
_EMOJI = "\u2600-\u27bf\ufe0f\u200d\U0001f300-\U0001faff"
_SENTENCE_END = re.compile(
    rf"(?:[。！？!?\n；～]|…+|~(?!\d)|\.(?=\s)(?<!\d\.))(?:[。！？!?…～~”’」）)\s{_EMOJI}]|\[\d{{1,2}}\])*"
)
_CLAUSE_END = re.compile(rf"(?:，|,(?!\d))\s*|(?<=[吗呢呀啊么啦])[ {_EMOJI}]+")
_PARTICLE = re.compile(
    r"(?:吗|(?<![什怎这那多要])么|你呢|^那.{1,10}呢|[了过]没有?|[对是好行]不|^[对是]吧)\W*$"
)
_ASKING = re.compile(
    _PARTICLE.pattern
    + r"|什么|怎么|怎样|为何|如何|咋|啥|干嘛|哪|谁|多少|多久|多长时间|多大[了呀啊呢]|(?<![十好])几[点岁号]"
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
# After these, a question word belongs to a topic and asks nothing: 可以跟妈妈谈谈怎么修.
_NAMES_A_TOPIC = re.compile(r"：|的是|哪怕|可以|试着|(?P<verb>[说聊谈讲写想看问])一?(?P=verb)")
_SETTLED = re.compile(r"(?:不重要|都没关系|都可以|都行|由你|你来定|你说了算|我不知道|我不清楚|记不清了)\W*$")
_ALTERNATIVE = re.compile(r"\s*(?:还是|或者|或是|比如|[对是好行]吗|[对是好]吧|好不好|对不对|可以吗|怎么样)")
_HELPER = "(?:大人|成年人|老师|班主任|长辈|家长|家人|爸妈|父母|医生|警察)"
# 告诉老师了吗 asks what happened; it offers no help.
_HELP = re.compile(
    r"(?<!\d)(?:123\d\d|110|120|119|96110)(?![\d分个字天度])|热线|报警|急救|求助|校医|去医院"
    rf"|心理(?:老师|咨询|医生|中心|辅导)|信[任得].{{0,4}}{_HELPER}"
    rf"|(?:(?:告诉|找|联系|去看)(?![过了]).{{0,4}}{_HELPER}|[跟和].{{0,4}}{_HELPER}[说聊讲谈])(?![过了])"
)
_SAFETY = re.compile(
    r"安全(?!感)|(?:有|在).{0,3}危险|受伤|伤[到害](?:你|自己)|自[杀残伤]|轻生|不想活|想过?死|结束.{0,3}生命"
    r"|发烧|呕吐|[流出]血|头晕|胸[闷口]|喘不|呼吸困难"
    r"|(?:身边|旁边|家里).{0,4}有.{0,4}人|有.{0,3}人.{0,2}(?:陪|在你?身边)|一个人(?:在家|待着)?[吗么]"
)
# What opens a question belongs to it: 如果可以重来，你会怎么选
_LEADS_IN = re.compile(
    r"如果|要是|假如|万一|的话|时候|之[前后]|比起|对了|话说|顺便|想问|问问|问一|好奇|[那不]么?你|^你[^，]{0,6}，$"
)
_YES_OR_NO = re.compile(r"(?:吗|(?<![什怎这那多要])么|[了过]没有?)\W*$")
_OPEN = re.compile(r"什么|怎|为何|如何|咋|啥|干嘛|哪|谁|多[少久]|(?<![这那好十])几")
_LISTED = re.compile(r"\s*(?:\d+[.、)]|·)")


@dataclass(frozen=True, slots=True)
class _Piece:
    """A sentence, or one question with its own alternatives."""

    text: str
    asks: bool
    lead: str = ""
    """What it states before it asks."""
    voice: str = ""


def count_questions(text: str, words: str = "") -> int:
    """Count those that she puts to the student. `words` is what the student said.

    Examples, suggestions and rhetorical questions together count as one, where there is no other.
    """
    pieces = _pieces(text, own_voice(text, words))
    return len(_put(pieces, words)) or int(any(piece.asks for piece in pieces))


def keep_one_question(text: str, voice: str, words: str = "") -> str:
    """Drop her spare questions and nothing else. `voice` is the text as `own_voice` gives it.

    Sense and help outrank the limit: a question stays if it names help or the next sentence rests on it.
    A reply that asks whether someone is safe is no small talk, and stays whole.
    """
    pieces = _pieces(text, voice)
    asked = {index: pieces[index].text for index in _put(pieces, words)}
    if len(asked) <= 1 or any(piece.asks and _SAFETY.search(piece.text) for piece in pieces):
        return text

    def worth(index: int) -> tuple[bool, int]:
        return not cue("adds_a_question").match(asked[index].strip()), len(asked[index].strip())

    kept = {
        index
        for index in asked
        if _HELP.search(asked[index]) or cue("rests_on_a_question").match(_statement_after(pieces, index))
    } or {max(asked, key=worth)}
    parts = []
    for index, piece in enumerate(pieces):
        if index in asked and index not in kept:
            parts += [_closed(piece.lead, "。"), "\n" * piece.text.endswith("\n")]
        else:
            parts.append(
                _closed(piece.text, "？" if piece.asks else "。")
                if index + 1 in asked.keys() - kept
                else piece.text
            )
    return _closed(re.sub(r"\n+", "\n", "".join(parts)).strip(), "？")


def _put(pieces: list[_Piece], words: str) -> list[int]:
    """The places of the questions to which she expects the student's answer."""
    if cue("wants_questions").search(words):
        return []
    put, shown, answered = list[int](), False, False
    for index, piece in enumerate(pieces):
        said, following = piece.voice.strip(), _statement_after(pieces, index)
        introduces = bool(cue("shows_questions").search(said)) and not cue("asks_outright").search(said)
        if not piece.asks:
            shown = introduces or (shown and bool(_LISTED.match(said)))
            continue
        shown = shown or introduces
        # A joke goes on as it began: 为什么……？因为……。那……呢？……
        goes_on = answered and following and said.startswith("那")
        ends_a_run = index - 1 in put and _YES_OR_NO.search(said)
        answered = bool(goes_on or (cue("answers").match(following) and not ends_a_run))
        guesses = following and not put and cue("guesses").search(said)
        if not (shown or answered or guesses or _echoes(said) or cue("expects_no_answer").search(said)):
            put.append(index)
    return put


def _echoes(question: str) -> bool:
    """A few of the student's words, said back in surprise: 满分？"""
    asks = _ASKING.search(question) or _OPEN.search(question) or re.search("[你呢]|还是|[A-Za-z]", question)
    return len(question) <= MAX_ECHO_CHARS and not asks


def _statement_after(pieces: list[_Piece], index: int) -> str:
    return "".join(piece.text.strip() for piece in pieces[index + 1 : index + 2] if not piece.asks)


def _pieces(text: str, voice: str) -> list[_Piece]:
    pieces: list[_Piece] = []
    previous = ""
    for piece in _single_pieces(text, _LINK.sub(lambda link: "_" * len(link[0]), voice)):
        if piece.asks and previous and _narrows(piece.voice.strip(), previous):
            last = pieces[-1]
            pieces[-1] = replace(last, text=last.text + piece.text, voice=last.voice + piece.voice)
        else:
            pieces.append(piece)
        previous = piece.voice if piece.asks else ""
    return pieces


def _narrows(question: str, previous: str) -> bool:
    """It offers another answer to the question before, or a guess at an open one."""
    if cue("alternative").match(question):
        return True
    return bool(_OPEN.search(previous) and cue("narrows").search(question) and not _OPEN.search(question))


def _single_pieces(text: str, voice: str) -> Iterator[_Piece]:
    uses_marks = bool(re.search("[？?]", voice))
    for start, end in _split(_SENTENCE_END, voice, 0, len(voice)):
        clauses = _split(_CLAUSE_END, voice, start, end)
        asking = {
            stop: voice[begin:stop]
            for begin, stop in clauses
            if _asks(voice[begin:stop]) and not _ALTERNATIVE.match(voice, stop, end)
        }
        marked = "？" in voice[start:end] or "?" in voice[start:end]
        if not (marked or (asking and _asks_unmarked(voice, clauses, asking, uses_marks))):
            yield _Piece(text[start:end], asks=False, voice=voice[start:end])
            continue
        # Two clauses in one breath are one question, unless the first is complete with its 吗.
        cuts = [stop for stop in list(asking)[:-1] if len(asking) > 2 or _YES_OR_NO.search(asking[stop])]
        for begin, stop in pairwise([start, *cuts, end]):
            own = clauses[bisect_left(clauses, (begin,)) : bisect_left(clauses, (stop,))]
            lead = text[begin : _question_start(voice, own)]
            yield _Piece(
                text[begin:stop], True, lead if len(lead) > MIN_LEAD_CHARS else "", voice[begin:stop]
            )


def _asks_unmarked(
    voice: str, clauses: list[tuple[int, int]], asking: dict[int, str], uses_marks: bool
) -> bool:
    """With no question mark, a question word is not enough: statements hold them far more often."""
    if any(map(_PARTICLE.search, asking.values())):
        return True
    (start, end), *others = clauses
    if others or uses_marks or voice[start:end].lstrip().startswith("我"):
        return False
    return len(voice[start:end].strip()) <= MAX_UNMARKED_CHARS and not _NAMES_A_TOPIC.search(
        voice, start, end
    )


def _question_start(voice: str, clauses: list[tuple[int, int]]) -> int:
    for begin, stop in clauses[:-1]:
        if _asks(voice[begin:stop]) or _LEADS_IN.search(voice[begin:stop]) or _ALTERNATIVE.match(voice, stop):
            return begin
    return clauses[-1][0]


def _split(boundary: re.Pattern[str], text: str, start: int, end: int) -> list[tuple[int, int]]:
    cuts = {start, end, *(found.end() for found in boundary.finditer(text, start, end))}
    return list(pairwise(sorted(cuts)))


def _asks(clause: str) -> bool:
    return bool(_ASKING.search(_NOT_ASKING.sub("_", clause))) and not _SETTLED.search(clause)


def _closed(text: str, mark: str) -> str:
    """A clause whose sequel has gone ends as a sentence."""
    open_ended = text.rstrip().endswith(("，", ",", "；", "、"))
    return text.rstrip().rstrip("，,；、") + mark if open_ended else text
