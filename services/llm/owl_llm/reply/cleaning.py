"""Turn a model's raw output into plain text that QQ can show."""

import re

from owl_core.text import sentence_ends
from owl_llm.reply.markdown import PlainText, to_plain_text

MAX_REPLY_CHARS = 1200
# A runaway output is cut to MAX_REPLY_CHARS in the end, so the rest is not worth parsing.
MAX_PARSED_CHARS = 4 * MAX_REPLY_CHARS
MAX_WRAPPERS = 4

_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\u200b\u2060\ufeff\u202a-\u202e\ud800-\udfff\ue000-\uf8ff]")
_THINKING = ("think", "thinking", "thought", "reasoning", "思考")
_HIDDEN = (
    *_THINKING,
    *("note", "data", "tool_call", "tool_calls", "tool_response", "tool_result"),
    *("function", "function_call", "function_calls", "invoke", "parameter"),
)
_BLOCK_TAG = re.compile(
    rf"[<◁](?P<close>/)?(?:[|｜]{{1,2}}DSML[|｜]{{1,2}} ?)?(?P<name>{'|'.join(_HIDDEN)})"
    r"(?:(?:[ =][^<>\n]{0,200}?)?(?P<empty>/)?[>▷]|\Z)"
    r"|<[|｜](?P<token>tool[▁_][a-z▁_]{1,20})[▁_](?P<edge>begin|end)[|｜]>",
    re.IGNORECASE,
)
_LONE_MARKUP = re.compile(
    r"<\|im_start\|>(?:assistant)?|</?[|｜][A-Za-z][\w▁|｜]{2,40}>"
    r"|</?(?:student|answer|response)(?: [^<>\n]{0,200})?>"
    r"|</?(?:strong|em|sub|sup)>|✿(?:FUNCTION|ARGS|RESULT)✿.*|✿RETURN✿[:：]?",
    re.IGNORECASE,
)
_LINE_BREAK = re.compile(r"\r\n?|[\u2028\u2029\x85]|<br ?/?>")

_CLAUSE_END = re.compile(r"[，；、：\s]|(?<=[\u4e00-\u9fff])")
_QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’", "「": "」", "『": "』"}


def read_reply(raw: str, bot_name: str) -> PlainText:
    """The text to send, with its code and quotations. It is "" if there was nothing for the student."""
    text = _INVISIBLE.sub("", _LINE_BREAK.sub("\n", raw))
    text = _LONE_MARKUP.sub("", _drop_blocks(text)).strip()[:MAX_PARSED_CHARS]
    plain = to_plain_text(_unwrap(text, bot_name))
    text = _fuse(_unwrap(plain.text.strip(), bot_name))
    return plain._replace(text=text if text.strip("*#`_-·>|\"'“”「」 \n") else "")


def _drop_blocks(text: str) -> str:
    """Drop thinking, tool calls and echoed fences. A block left open runs to the end."""
    kept: list[str] = []
    inside, position = "", 0
    for tag in _BLOCK_TAG.finditer(text):
        name = (tag["name"] or tag["token"]).lower()
        closes = bool(tag["close"]) or tag["edge"] == "end"
        if not inside:
            kept.append(text[position : tag.start()])
            if closes and name in _THINKING:
                kept.clear()  # some chat templates open the block in the prompt
            elif not closes and not tag["empty"]:
                inside = name
        elif closes and (name == inside or (name in _THINKING and inside in _THINKING)):
            inside = ""
        position = tag.end()
    return "".join(kept) + ("" if inside else text[position:])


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


def _fuse(text: str) -> str:
    """Cut at the last sentence end that fits, or failing that outside any link or number."""
    if len(text) <= MAX_REPLY_CHARS:
        return text
    clause_ends = [found.end() for found in _CLAUSE_END.finditer(text, 0, MAX_REPLY_CHARS)]
    for ends in ([end for end in sentence_ends(text) if end <= MAX_REPLY_CHARS], clause_ends):
        if ends and ends[-1] > MAX_REPLY_CHARS // 4:
            return text[: ends[-1]].rstrip("，；、： \n")
    return text[:MAX_REPLY_CHARS].rstrip()
