"""Drops what a model wrote for a machine: thinking, tool calls, chat templates' tokens and echoed fences.

Every family of models spells these differently, so a tag is known by its name once the decoration is off.
"""

import json
import re
from collections.abc import Collection
from typing import NamedTuple

from owl_core.text import squeeze
from owl_llm.reply.escapes import FENCED, INLINE_CODE

MAX_ECHOES = 8

_TAG = (
    r"(?:[<＜◁]|&lt;)(?P<head>[/|｜ ]{0,4}(?:DSML[/|｜ ]{1,4})?/?)(?P<name>[A-Za-z思][\w▁:-]{1,40})"
    r"(?P<tail>[|｜ ]{0,3}|[ =][^<>\n]{0,200}?)(?P<empty>/)?(?:[>＞▷]|&gt;|\Z)"
    r"|\[(?P<square>/?(?:END_)?(?:TOOL|FUNCTION|THINK)[A-Z_]{0,20}|/?(?:tool|function)_[a-z_]{1,20})\]"
)
_TAGS = re.compile(_TAG)
_CODE_OR_TAG = re.compile(rf"(?P<code>{FENCED}|{INLINE_CODE})|{_TAG}", re.DOTALL)
_EDGE = re.compile("^(?:begin|start|end)(?:of)?|(?:begin|start|end)$")
_THINKING = re.compile("think(?:ing)?|thought|reasoning|思考")
_HIDDEN = re.compile(
    r"note|data|invoke|param(?:eter)?s?|arg(?:ument)?s?|arg(?:key|value)|action|pythontag|usemcptool"
    r"|(?:tool|function)s?(?:(?:call|use|code|request|response|result|output|name)s?(?:section|block)?)?"
)
_TYPE_ARGUMENT = re.compile(r"[a-z]<[A-Z][a-z]+>")  # As in vector<Data>.
_LONE = ("student", "answer", "response", "strong", "em", "sub", "sup")

# Templates that mark a turn's parts with words between their tokens.
_BEFORE_FINAL = re.compile(r"\A.*<\|channel\|>final<\|message\|>", re.DOTALL)
_OTHERS = "(?:user|system|human|tool)"
_TEMPLATE = re.compile(
    r"(?:<\|start\|>assistant)?<\|channel\|>(?s:.*?)(?:<\|(?:end|call)\|>|\Z)"
    rf"|<\|(?:im_)?start\|>(?! ?{_OTHERS})(?:assistant)?"
    r"|✿(?:FUNCTION|ARGS|RESULT)✿.*|✿RETURN✿[:：]?|(?m:^(?:Thought: .*\n)?Action: \w+\nAction Input:.*)"
)
_TURN_START = r"(?:<\|(?:im_)?start\|> ?|<start_of_turn>|<\|start_header_id\|>)"
_OTHERS_TURN = rf"{_TURN_START}{_OTHERS}|<[|｜]{_OTHERS}[|｜]>|\[INST\]"
_HER_TURN = rf"{_TURN_START}(?:assistant|model)|<[|｜]assistant[|｜]>|\[/INST\]"
_REPLAYED_PROMPT = re.compile(
    rf"\A(?:<s>|<bos>|<[|｜]begin[\w▁]*[|｜]>)?(?:{_OTHERS_TURN}).*?(?:{_HER_TURN})",
    re.DOTALL | re.IGNORECASE,
)
_TURN_END = re.compile(
    rf"(?P<code>{FENCED}|{INLINE_CODE}|<s>[^\n]{{0,200}}?</s>(?=[^\n<\[]))"
    rf"|{_OTHERS_TURN}|<end_of_turn>|</s>|<eos>"
    r"|<[|｜](?:im_end|eot_id|eom_id|end|return|end[_▁]?of[_▁]?(?:text|sentence|turn))[|｜]>",
    re.DOTALL | re.IGNORECASE,
)
_STUDENTS_TEXT = re.compile(r"<student>(.*?)</student>|\A(?:学生|用户|user|student) ?[:：](.*?)\n", re.DOTALL)
# How providers' own search tools mark a source, and a call that is told in words between brackets.
_ASIDE = re.compile(
    rf"({FENCED}|{INLINE_CODE})|[【\[][\d:]{{1,12}}†[^】\]\n]{{0,80}}[】\]]"
    r"|:?contentReference\[oaicite:\d+\](?:\{index=\d+\})?|(?:file)?cite(?:turn\d+[a-z]+\d+)+"
    r"|[【\[](?:citation|cite|webpage|ref|doc|source)[:：_ ]{1,2}\d[\d, ]{0,12}[】\]]"
    r"|[【\[](?:正在)?(?:(?:调用|使用)(?:工具|函数|插件)|(?:工具|函数)调用)[:： ]+[a-z]"
    r"[^【】\n]{0,200}?[】\]](?![】\]}\"])",
    re.DOTALL,
)
_CALL_FENCE = re.compile(r"```(?:tool|function)_\w+\s.*?(?:```|\Z)", re.DOTALL)
_CALL_KEY = r'"(?:name|tool|tool_name|function|action|tool_calls?|function_call|type|id)"\s*:'
_JSON_CALL = re.compile(rf"(?P<code>{FENCED}|{INLINE_CODE})|(?:\[\s*)?\{{\s*{_CALL_KEY}", re.DOTALL)
_ARGUMENTS = re.compile(r'"(?:arguments|parameters|args|action_input|tool_calls|tool_use)"')


class _Tag(NamedTuple):
    name: str
    closes: bool
    is_token: bool
    """Set between bars, as only a chat template's tokens are."""


def without_markup(text: str, tools: Collection[str] = (), words: str = "") -> str:
    """`tools` are the names that the model could have called, and `words` is what the student said."""
    text = _her_turn(_TEMPLATE.sub("", _BEFORE_FINAL.sub("", _REPLAYED_PROMPT.sub("", text))))
    text = _ASIDE.sub(lambda found: found[1] or "", _CALL_FENCE.sub("", _without_echo(text, words)))
    if tools:
        named = "|".join(map(re.escape, tools))
        text = re.sub(
            FENCED, lambda code: "" if re.search(rf"\b(?:{named})\b", code[0]) else code[0], text, flags=re.S
        )
    text = _without_json_calls(_without_blocks(text, {_bare(name) for name in tools}), tools)
    if tools:
        inner = r"[^【】（）\n]"
        text = re.sub(rf"(?a)[【（]{inner}{{0,20}}\b(?:{named})\b{inner}{{0,200}}[】）]", "", text)
        text = re.sub(
            rf"(?a)\[?(?:print\()?\b(?:\w+\.)?(?:{named})(?::\d+)? ?(?:\(.*\)|\{{.*\}})\]?", "", text
        )
    return text


def _her_turn(text: str) -> str:
    """A server that misses the end of her turn lets the model go on, and write the student's next one."""
    ends = (found.start() for found in _TURN_END.finditer(text) if not found["code"])
    return text[: next(ends, None)]


def _without_echo(text: str, words: str) -> str:
    """The student's fence holds her own words only where it is the whole reply and no copy of theirs."""

    def kept(found: re.Match[str]) -> str:
        copied = squeeze(found[1] or found[2] or "") == squeeze(words)
        rest = _without_blocks(text[: found.start()] + text[found.end() :], ()).strip() if found[1] else ""
        return "" if copied or rest else found[0]

    return _STUDENTS_TEXT.sub(kept, text, count=MAX_ECHOES)


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.rpartition(":")[2].lower())


def _read(found: re.Match[str]) -> _Tag:
    name, head = _bare(found["name"] or found["square"]), found["head"] or found["square"] or ""
    edge = _EDGE.search(name)
    closes = "/" in head or bool(edge and edge[0].startswith("end"))
    return _Tag(_EDGE.sub("", name) or name, closes, bool(re.search("[|｜]", head + (found["tail"] or ""))))


def _without_blocks(text: str, tools: Collection[str]) -> str:
    """A block left open runs to the end. Tags in code are a lesson's, and stay."""
    kept: list[str] = []
    inside, position = "", 0
    while found := (_TAGS if inside else _CODE_OR_TAG).search(text, position):
        if not inside:
            kept.append(text[position : found.start()])
        position = found.end()
        if not inside and found["code"]:
            kept.append(found[0])
            continue
        tag = _read(found)
        name = "think" if _THINKING.fullmatch(tag.name) else tag.name
        if inside:
            inside = "" if tag.closes and name == inside else inside
        elif name == "think" and tag.closes:
            kept.clear()  # Some chat templates open the block in the prompt.
        elif _TYPE_ARGUMENT.fullmatch(text, found.start() - 1, found.end()) and name != "think":
            kept.append(found[0])
        elif name == "think" or _HIDDEN.fullmatch(name) or name in tools:
            inside = "" if tag.closes or found["empty"] else name
        elif not (name in _LONE or (tag.is_token and found[0].endswith(">") and len(found[0]) > 6)):
            kept.append(found[0])
    return "".join(kept) + ("" if inside else text[position:])


def _without_json_calls(text: str, tools: Collection[str]) -> str:
    kept, position = "", 0
    while found := _JSON_CALL.search(text, position):
        start, end = found.span()
        if not found["code"]:
            try:
                end = start + json.JSONDecoder(strict=False).raw_decode(text[start:])[1]
            except (ValueError, RecursionError):
                end = len(text)
        call = text[start:end]
        is_call = not found["code"] and (
            _ARGUMENTS.search(call) or any(f'"{name}"' in call for name in tools)
        )
        kept, position = kept + text[position : start if is_call else end], end
    return kept + text[position:]
