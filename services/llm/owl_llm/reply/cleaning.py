"""Turn a model's raw output into plain text that QQ can show."""

import re
from collections.abc import Collection

from owl_llm.reply.cutting import MAX_MATERIAL_CHARS, without_open_formula
from owl_llm.reply.envelopes import without_envelope
from owl_llm.reply.escapes import FENCED, INLINE_CODE, without_escapes
from owl_llm.reply.markdown import PlainText, to_plain_text
from owl_llm.reply.markup import without_markup

# A runaway output is cut in the end, so the rest is not worth parsing.
MAX_PARSED_CHARS = 2 * MAX_MATERIAL_CHARS
MAX_WRAPPERS = 4

_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\u200b\u2060\ufeff\u202a-\u202e\ud800-\udfff\ue000-\uf8ff]")
_LINE_BREAK = re.compile(r"\r\n?|[\u2028\u2029\x85]")
_CODE_OR_BREAK = re.compile(rf"({FENCED}|{INLINE_CODE})|<br ?/?>", re.DOTALL)
_QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’", "「": "」", "『": "』"}


def read_reply(
    raw: str, bot_name: str, tools: Collection[str] = (), *, cut: bool = False, words: str = ""
) -> PlainText:
    """The text to send, with its code and quotations. It is "" if there was nothing for the student.

    `tools` are the names of those that the model was offered, `cut` says that its tokens ran out, and `words`
    is what the student said.
    """
    text = without_escapes(without_envelope(_printable(raw).strip(), words))
    # Thinking may have stood before the envelope.
    text = _printable(without_envelope(without_markup(_printable(text), tools, words).strip(), words)).strip()
    if cut := cut or len(text) > MAX_PARSED_CHARS:
        text = without_open_formula(text[:MAX_PARSED_CHARS])
    plain = to_plain_text(_unwrap(_CODE_OR_BREAK.sub(lambda found: found[1] or "\n", text), bot_name))
    text = _unwrap(plain.text.strip(), bot_name)
    return plain._replace(text=text if text.strip("*#`_-·>|\"'“”「」 \n") else "", cut=cut)


def _printable(text: str) -> str:
    return _INVISIBLE.sub("", _LINE_BREAK.sub("\n", text))


def _unwrap(text: str, bot_name: str) -> str:
    """Peel off speaker labels and quotes that enclose the whole reply."""
    name = f"(?:{re.escape(bot_name)}|assistant)" if bot_name else "assistant"
    aside = r"(?: ?[（(][^（()）\n]{1,12}[）)])?"
    label = re.compile(rf"[【\[]{name}[】\]] ?[:：]?|{name}{aside}(?:说|回复|回答)? ?[:：]", re.IGNORECASE)
    for _ in range(MAX_WRAPPERS):
        if found := label.match(text):
            text = text[found.end() :].strip()
        elif _is_quoted(text):
            text = text[1:-1].strip()
        else:
            break
    return text


def _is_quoted(text: str) -> bool:
    """Tell “a whole reply” from one that only starts and ends with a quotation: “a”和“b”."""
    if len(text) < 2 or _QUOTES.get(text[0]) != text[-1]:
        return False
    depth = 0
    for char in text[1:-1]:
        depth += -1 if char == text[-1] else char == text[0]
        if depth < 0:
            return False
    return depth == 0
