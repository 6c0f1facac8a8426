r"""Undoes what a relay does when it prints an answer in place of passing it on: \n, and lists of parts."""

import ast
import contextlib
import json
import re
import warnings
from typing import Any

from owl_llm.provider.completions import shown_text

MAX_LAYERS = 3

FENCED = r"```(?:(?!```|</think).)*(?:```|\Z)"
# The backtick of a face such as (´▽`) opens no code.
INLINE_CODE = r"`(?![)）`])[^`\n。！？]{1,200}`"

_STRING = r"""(?:"(?:[^"\\]|\\.)*(?:"|\\?\Z)|'(?:[^'\\]|\\.)*(?:'|\\?\Z))"""
_OPENING = r"(?:\{|[A-Z]\w*\()"
_KEY = r"""['"]?(?:{})['"]?\s*[:=]\s*"""
_PRINTED = re.compile(
    rf"(?P<code>{FENCED}|{INLINE_CODE})"
    rf"|(?:\A|(?<=[。！？\n]))(?:\[\s*)?{_OPENING}\s*"
    + _KEY.format("type|text|role|content|thinking|citations|annotations|index"),
    re.DOTALL,
)
_PART_TYPE = re.compile(
    _KEY.format("type|role") + r"""['"]?(?:(?:output_)?text|thinking|reasoning|assistant)\b"""
)
_TEXT_VALUE = re.compile(
    r"(?<!\w)" + _KEY.format("text|content") + rf"(?![\[\s])({_STRING}|.*?(?=, \w+=|\}}(?:, \{{|\]|\Z)|\Z))",
    re.DOTALL,
)

_ESCAPE = re.compile(r"""\\(?:r\\n|[nt"'\\/]|u[0-9a-fA-F]{4})""")
_PLAIN = {"\\r\\n": "\n", "\\n": "\n", "\\t": "\t"}
_ESCAPED_THROUGHOUT = re.compile(r"```[\w+#]*(?:\\r)?\\n|(?<!\\)\\\\(?:[dt]?frac\{|sqrt[{\[]|times|ce\{|\()")
_LITERAL = r"""(?:"[^"\n]{0,200}"|'[^'\n]{0,200}')"""
_MEANT_OR_STRAY = re.compile(
    rf"{FENCED}|{INLINE_CODE}|(?m:^(?: {{4}}|\t)[^\n]*)|\b[A-Za-z]:(?:\\[\w .-]+)(?<!:\\n)(?a:\\[\w.-]+)*"
    rf"|(?:[(=,+<\[] ?[rfb]?|(?:echo|-e|return) ){_LITERAL}|[“‘「\"'/](?:\\[nrt])+[”’」\"'/]"
    r"|\\n(?:eq?|u|abla|ot|otin|eg|i|[lg]eq|less|gtr|sim|exists|mid|parallel|subseteq|(?:Right|Left)arrow|ewline)(?![A-Za-z])"
    r"|(?P<breaks>(?:(?:\\{1,2}r)?\\{1,2}n)+(?:\\t(?![a-z]))*)"
    r"|(?P<tabs>(?:\\t)+(?![a-z]))|(?P<characters>(?:\\u[0-9a-fA-F]{4}){2,})|(?P<quote>\\\")",
    re.DOTALL,
)
_ABOUT_ESCAPES = re.compile(r"换行|回车|制表|转义|斜杠|字符串|正则|(?i:newline|line break|escape|unicode)")


def without_escapes(text: str) -> str:
    for _ in range(MAX_LAYERS):
        text = _printed_parts(text)
    if "\n" not in text.strip() and _ESCAPED_THROUGHOUT.search(text):
        return _unescaped_throughout(text)
    is_a_lesson = bool(_ABOUT_ESCAPES.search(text))

    def mend(found: re.Match[str]) -> str:
        # A lesson on escapes uses them inside its sentences, and a relay's come after one.
        after_sentence = text[: found.start()].rstrip(" ").endswith(("。", "！", "？"))
        begins_sentence = re.match(" *(?:是|表示|代表|就|会|用|的|叫|在)", text[found.end() :])
        if not found.lastgroup or (is_a_lesson and (begins_sentence or not after_sentence)):
            return found[0]
        return "\n" if found["breaks"] else " " if found["tabs"] else _unescaped(found[0])

    return _MEANT_OR_STRAY.sub(mend, text)


def _printed_parts(text: str) -> str:
    """The words of a list of content parts, as Python, JSON or Java prints one, whole or cut short."""
    found = next((each for each in _PRINTED.finditer(text) if not each["code"]), None)
    if found is None:
        return text
    before, printed = text[: found.start()], text[found.start() :].rstrip()
    value = parsed(printed)
    parts = value if isinstance(value, list) else [value]
    only_words = all(isinstance(part, dict) and part.keys() <= {"text", "content"} for part in parts)
    if not (_PART_TYPE.search(printed) or (only_words and not before)):
        return text
    if value is not None:
        return before + "".join(
            shown_text(part.get("content", part) if isinstance(part, dict) else part) for part in parts
        )
    values = (each[1] for each in _TEXT_VALUE.finditer(printed))
    words = (
        _unescaped(each[1:].removesuffix(each[0])) if each[:1] in ("'", '"') else each for each in values
    )
    return before + "".join(words) + re.sub(r"(?s)^.*[})]\s*\]|^.*", "", printed, count=1)


def parsed(text: str) -> Any:
    """The value that JSON or Python prints this way, or None."""
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(text, strict=False)
    with (
        contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
        warnings.catch_warnings(action="ignore"),  # A warning about an odd escape would log the words.
    ):
        return ast.literal_eval(text)
    return None


def _unescaped_throughout(text: str) -> str:
    r"""A relay that escaped only the line breaks has left a program's own "\n" looking like them."""
    if "\\\\" in text or '\\"' in text:
        return _unescaped(text)
    pieces = re.split(rf"((?<=[(=,+< ]){_LITERAL})", text)
    return "".join(
        piece if place % 2 else re.sub(r"(?:\\r)?\\n", "\n", piece) for place, piece in enumerate(pieces)
    )


def _unescaped(text: str) -> str:
    def plain(found: re.Match[str]) -> str:
        return chr(int(found[0][2:], 16)) if found[0][1] == "u" else _PLAIN.get(found[0], found[0][1])

    # An emoji is escaped as two halves, which this joins.
    return _ESCAPE.sub(plain, text).encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
