"""Tells her own voice from material that she quotes or works on. Every guard on a reply asks here."""

import re
from collections.abc import Iterable, Iterator

from owl_core.text import sentences

BLANK = "□"
QUOTATION = re.compile(
    r"(“[^“”]{1,120}”|「[^「」]{1,120}」|『[^『』]{1,120}』|‘[^‘’]{1,120}’|《[^《》]{1,60}》"
    r'|"[^"]{1,120}")'
)
MIN_MARKED_CHARS = 4
"""A shorter passage, such as the formula 2, would be found all over her own sentences."""

_HAN = re.compile("[\u4e00-\u9fff]")
_ENGLISH = re.compile(r"[A-Za-z][A-Za-z'’_]*(?:[ ,;:()-]{1,3}[A-Za-z\d_][A-Za-z\d'’_]*){2,}[.?!]?")
_LATIN = re.compile("[A-Za-z]{2}")
_ABOUT_LANGUAGE = re.compile("[英句词题译填选读写用答例]|意思|语法|时态|表达|口语|练")
_LONG_QUOTATION = re.compile(r"“[^“”]{121,}”|「[^「」]{121,}」")
# A label such as 译文 or 可以这样写, then a colon.
_INTRODUCTION = re.compile(
    r"(?:译文|翻译|译[成为作]|直译|意译|句意|大意|原文|原句|全[诗词文]|例句|造句|范文|示例|例文|参考|台词|歌词|[诗写]道"
    r"|这[样么](?:写|改|译|发)|[写改]成|[跟对和给][他她爸妈老同朋][^，。：\n]{0,3}[说发写])[^，。！？：:\n]{0,6}[：:]"
)
_GENRE = "(?:作文|议论文|记叙文|周记|演讲稿|发言稿|自我介绍|请假条)"
_ASKS_FOR_A_TEXT = re.compile(
    r"翻译|[翻译]成|[翻译]一?下|英译汉|汉译英|用?[中英][文语](?:怎么说|咋说|意思)|translate|范文|造个?句|[续改仿扩缩]写|润色"
    r"|(?<!我)(?<![要得在想去])(?:写|编|拟|起草|改)一?[个段篇封首份句下]|[帮给替教]我[写改编]"
    rf"|(?:[帮给教]我|来一?[个段篇份]|怎么写|咋写)[^，。]{{0,12}}{_GENRE}"
    rf"|{_GENRE}[^。]{{0,20}}(?:(?:怎么|咋|如何)[写改开结]|帮我|[来给]一?[个段篇])",
    re.IGNORECASE,
)
_LINE = re.compile(r"[^\n]+")

Span = tuple[int, int]


def asks_for_a_text(words: str) -> bool:
    """The student wants something translated or written, in which "I" is somebody else."""
    return bool(_ASKS_FOR_A_TEXT.search(words))


def own_voice(reply: str, words: str = "", marked: Iterable[str] = (), *, quotations: bool = False) -> str:
    """The reply at the same length, with BLANK for each character of material.

    `words` is what the student said, and `marked` the passages that the model set as code, a formula or a
    block quote. With `quotations`, short ones stay, for a guard that weighs whose they are.
    """
    spans = [*_marked(reply, marked), *_introduced(reply, words), *_matches(_LONG_QUOTATION, reply)]
    if _HAN.search(reply) and (_LATIN.search(words) or _ABOUT_LANGUAGE.search(words + reply)):
        spans += _matches(_ENGLISH, reply)
    if not quotations:
        spans += _matches(QUOTATION, reply)
    voice = _blanked(reply, spans)
    # Nobody asked for material alone, so marks around a whole reply change nothing.
    return voice if re.search(r"\w", voice) or asks_for_a_text(words) else reply


def _matches(pattern: re.Pattern[str], text: str) -> list[Span]:
    return [found.span() for found in pattern.finditer(text)]


def _marked(reply: str, marked: Iterable[str]) -> Iterator[Span]:
    for line in {line.strip() for passage in marked for line in passage.split("\n")}:
        start = reply.find(line) if len(line) >= MIN_MARKED_CHARS else -1
        while start >= 0:
            yield start, start + len(line)
            start = reply.find(line, start + len(line))


def _introduced(reply: str, words: str) -> Iterator[Span]:
    """Finds what follows a label such as 译文, and in a requested text each sentence without 你."""
    wanted, lines = asks_for_a_text(words), list(_LINE.finditer(reply))
    for place, line in enumerate(lines):
        label = _INTRODUCTION.search(line[0])
        if label and line[0][label.end() :].strip():
            rest = line.start() + label.end()
            quoted = QUOTATION.match(reply, rest) or _LONG_QUOTATION.match(reply, rest)
            yield rest, quoted.end() if quoted else line.end()
        elif (label or (wanted and line[0].endswith(("：", ":")))) and (below := lines[place + 1 :]):
            # A last line, after others, is her own remark on them.
            yield below[0].start(), below[max(0, len(below) - 2)].end()
    if wanted:
        start = 0
        for sentence in sentences(reply):
            if "你" not in sentence:
                yield start, start + len(sentence)
            start += len(sentence)


def _blanked(text: str, spans: Iterable[Span]) -> str:
    chars = list(text)
    for start, end in spans:
        chars[start:end] = (char if char == "\n" else BLANK for char in text[start:end])
    return "".join(chars)
