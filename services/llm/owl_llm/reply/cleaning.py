"""Turn a model's raw output into plain text that QQ can show."""

import re

from owl_core.text import sentence_ends

MAX_REPLY_CHARS = 1200
# Only the start of a runaway output can survive the fuse, so the rest is not worth parsing.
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

_URL = r"https?://[A-Za-z0-9\-._~:/?#@!$&+,;=%()]*[A-Za-z0-9/=#_)]"
_LINK = re.compile(r"!?\[([^\[\]\n]{0,200})\]\(((?:[^()\s]|\([^()\s]{0,100}\)){1,500})\)")
_AUTOLINK = re.compile(r"<(https?://[^<>\s]{1,500})>")
_VERBATIM = re.compile(
    r"^ {0,8}```[\w+#-]{0,20} {0,8}\n(?P<block>(?s:.*?))(?:\n {0,8}```|\Z)"
    r"|(?P<ticks>`{1,3})(?P<code>[^`\n]+)(?P=ticks)"
    rf"|{_URL}|\$\$?[^$\n\u4e00-\u9fff]{{1,200}}\$\$?|\\\([^\n]{{1,200}}?\\\)",
    re.MULTILINE,
)
# Verbatim text waits behind one private-use character while the marks around it are stripped.
_FIRST_SLOT = 0xE000
_SLOT = re.compile("[\ue000-\uf8ff]")

_RULE_LINE = re.compile(r"(?:[-*_=] ?){3,}|\|[-:| ]{3,}|[-:]{3,} ?\|[-:| ]*|`{3,}")
_LINE_MARKS = re.compile(r"^(?:> |>(?=[>\u4e00-\u9fff])|>$|#{1,6} +|#{2,6}(?=[\u4e00-\u9fff]))+")
_BULLET = re.compile(r"^(?:[-*+•] +(?:\[[ xX]\] )?|[-•](?=[\u4e00-\u9fff]))")
_STARS = re.compile(r"(?<![A-Za-z0-9)*])(\*{1,3})(?![\s*])([^*\n]{1,300})(?<!\s)\1(?!\*)")
_BOLD_WORDS = re.compile(r"\*\*(?=[^*\n]{0,300}[\u4e00-\u9fff])([^*\n]{1,300})\*\*(?![A-Za-z0-9(])")
_BOLD_FORMULA = re.compile(r"(?<![A-Za-z0-9)*])\*\*(?![\s*])([^\n]{1,300}?)(?<![\s*])\*\*(?!\*)")
_STRAY_BOLD = re.compile(r"(?<![A-Za-z0-9)* ])\*{2,3}(?![*])|(?<!\*)\*{2,3}(?![A-Za-z0-9(* -])")
_UNDERSCORES = re.compile(r"(?<![A-Za-z0-9_])(_{1,2})([\u4e00-\u9fff][^_\n]{0,200})\1(?![A-Za-z0-9_])")
_STRIKE = re.compile(r"(?<![\w~])~~([^~\n]{1,200})~~")
_FACE = re.compile(r"[^\w\ue000-\uf8ff]+(?:[ωo_][^\w\ue000-\uf8ff]+)?")
_ARITHMETIC = re.compile(r"[=＝]|等于|公式|[面体容乘]积|计算")
_CLAUSE_END = re.compile(r"[，；、：\s]|(?<=[\u4e00-\u9fff])")
_QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’", "「": "」", "『": "』"}


def clean(raw: str, bot_name: str) -> str:
    """Return the text to send, or "" when the output held nothing for the student."""
    text = _INVISIBLE.sub("", _LINE_BREAK.sub("\n", raw))
    text = _LONE_MARKUP.sub("", _drop_blocks(text)).strip()[:MAX_PARSED_CHARS]
    text = _strip_markdown(_unwrap(text, bot_name))
    text = _fuse(_unwrap(text, bot_name))
    return text if text.strip("*#`_-·>|\"'“”「」 \n") else ""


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


def _strip_markdown(text: str) -> str:
    verbatim: list[str] = []

    def set_aside(found: re.Match[str]) -> str:
        verbatim.append(next(part for part in (found["block"], found["code"], found[0]) if part is not None))
        return chr(_FIRST_SLOT + len(verbatim) - 1)

    text = _VERBATIM.sub(set_aside, _LINK.sub(_spell_link, _AUTOLINK.sub(r"\1", text)))
    lines = [line.strip() for line in text.split("\n")]
    if any("|" in line and _RULE_LINE.fullmatch(line) for line in lines):
        lines = [_table_row(line) for line in lines]
    text = "\n".join(map(_plain_line, lines))
    text = _SLOT.sub(lambda slot: verbatim[ord(slot[0]) - _FIRST_SLOT], text)
    return "\n".join(line.rstrip() for line in text.split("\n") if line.strip()).strip()


def _spell_link(link: re.Match[str]) -> str:
    label, target = link.groups()
    if not target.startswith(("http://", "https://", "www.")):
        return link[0]  # a citation or a formula before a bracket: [1](第二章), a[i](x)
    if label in ("", target):
        return target
    return f"[{label}]（{target}）" if label.isdigit() else f"{label}（{target}）"


def _table_row(line: str) -> str:
    if _RULE_LINE.fullmatch(line) or not (line.startswith("|") and line.endswith("|")):
        return line
    return "　".join(cell.strip() for cell in line[1:-1].split(" | " if " | " in line else "|"))


def _plain_line(line: str) -> str:
    line = _LINE_MARKS.sub("", line).strip()
    if _RULE_LINE.fullmatch(line):
        return ""
    line = _BOLD_WORDS.sub(r"\1", _STARS.sub(_unstar, _BULLET.sub("· ", line)))
    line = _STRAY_BOLD.sub("", _BOLD_FORMULA.sub(r"\1", line))
    return _STRIKE.sub(r"\1", _UNDERSCORES.sub(r"\2", line)).strip()


def _unstar(found: re.Match[str]) -> str:
    """Remove emphasis, unless the stars multiply words (长*宽*高) or draw a face."""
    line = found.string
    neighbours = line[found.start() - 1 : found.start()], line[found.end() : found.end() + 1]
    between_terms = all(char.isalnum() or (char and char in "（）([]|") for char in neighbours)
    if found[1] == "*" and between_terms and (len(found[2]) == 1 or _ARITHMETIC.search(line)):
        return found[0]
    return found[0] if _FACE.fullmatch(found[2]) else found[2]


def _fuse(text: str) -> str:
    """Cut at the last sentence end that fits, or failing that outside any link or number."""
    if len(text) <= MAX_REPLY_CHARS:
        return text
    clause_ends = [found.end() for found in _CLAUSE_END.finditer(text, 0, MAX_REPLY_CHARS)]
    for ends in ([end for end in sentence_ends(text) if end <= MAX_REPLY_CHARS], clause_ends):
        if ends and ends[-1] > MAX_REPLY_CHARS // 4:
            return text[: ends[-1]].rstrip("，；、： \n")
    return text[:MAX_REPLY_CHARS].rstrip()
