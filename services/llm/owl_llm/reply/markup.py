"""Drops what a model wrote for a machine: thinking, tool calls, chat templates' tokens and echoed fences.

Every family of models spells these differently, so a tag is known by its name once the decoration is off.
"""

import json
import re
from collections.abc import Collection
from typing import NamedTuple

from owl_llm.reply.escapes import FENCED, INLINE_CODE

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
_TEMPLATE = re.compile(
    r"(?:<\|start\|>assistant)?<\|channel\|>(?s:.*?)(?:<\|(?:end|call)\|>|\Z)|<\|(?:im_)?start\|>(?:assistant)?"
    r"|✿(?:FUNCTION|ARGS|RESULT)✿.*|✿RETURN✿[:：]?|(?m:^(?:Thought: .*\n)?Action: \w+\nAction Input:.*)"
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


def without_markup(text: str, tools: Collection[str] = ()) -> str:
    """`tools` are the names that the model could have called."""
    text = _CALL_FENCE.sub("", _TEMPLATE.sub("", _BEFORE_FINAL.sub("", text)))
    if tools:
        named = "|".join(map(re.escape, tools))
        text = re.sub(
            FENCED, lambda code: "" if re.search(rf"\b(?:{named})\b", code[0]) else code[0], text, flags=re.S
        )
    text = _without_json_calls(_without_blocks(text, {_bare(name) for name in tools}), tools)
    if tools:
        text = re.sub(
            rf"(?a)\[?(?:print\()?\b(?:\w+\.)?(?:{named})(?::\d+)? ?(?:\(.*\)|\{{.*\}})\]?", "", text
        )
    return text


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
