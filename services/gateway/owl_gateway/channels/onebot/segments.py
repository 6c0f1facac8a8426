"""What a OneBot message says, whether it comes as an array of segments or as a CQ string."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from owl_core.files.textfile import read_text
from owl_gateway.channels.json_values import as_id, as_list, as_object, as_text
from owl_gateway.text import MAX_MESSAGE_CHARS, MAX_PICTURES, MAX_QUOTE_CHARS, lines, sticker, storable

MAX_URL_CHARS = 2048
MAX_FORWARDS = 3

_CODE = re.compile(r"\[CQ:([\w.-]+)((?:,[^\[\],]*+)*+)\]")
_ESCAPED = re.compile("&(?:amp|#91|#93|#44);")
_PLAIN = {"&amp;": "&", "&#91;": "[", "&#93;": "]", "&#44;": ","}
_URL = re.compile(rf"https?://[!-~]{{1,{MAX_URL_CHARS}}}")
_FACES = dict(re.findall(r"(\d+)(\w+)", read_text(Path(__file__).with_name("faces.txt"))))
_STICKERS = ("face", "mface", "bface", "sface", "marketface", "dice", "rps")
_PLACEHOLDERS = {
    **dict.fromkeys(("json", "xml", "share", "music", "contact", "miniapp", "markdown"), "card"),
    **dict.fromkeys(("poke", "shake"), "poke"),
    **{name: name for name in ("video", "file", "forward", "location")},
    "node": "forward",
    "record": "voice",
    "image": "picture",
    "at": "mention",
}


class Segment(NamedTuple):
    type: str
    data: dict[str, Any]


class Forward(NamedTuple):
    id: str
    nodes: list[Any]
    """Its messages, if they came with it."""


@dataclass(frozen=True, slots=True)
class Content:
    text: str
    calls_bot: bool
    calls_others: bool
    quote: str
    """The id of the message that it quotes."""
    voice: bool
    pictures: tuple[str, ...]
    forwards: tuple[Forward, ...] = ()
    shared: str = ""
    """The titles of cards and the names of files: someone else's words."""


def parse_cq(string: str) -> list[Segment]:
    """A code that is broken stays text."""
    segments, start = [], 0
    for code in _CODE.finditer(string):
        segments += _text_between(string, start, code.start())
        pairs = (pair.partition("=") for pair in code[2].split(",")[1:])
        segments.append(Segment(code[1], {name: _unescape(value) for name, _, value in pairs}))
        start = code.end()
    return segments + _text_between(string, start, len(string))


def segments_of(message: object) -> list[Segment]:
    if isinstance(message, str):
        return parse_cq(message)
    items = map(as_object, [message] if isinstance(message, dict) else as_list(message))
    return [Segment(as_text(item.get("type")), as_object(item.get("data"))) for item in items]


def read(message: object, bot: str) -> Content:
    segments = segments_of(message)
    called = {as_id(data.get("qq")) or "all" for kind, data in segments if kind == "at"}
    quotes = (as_id(data.get("id")) for kind, data in segments if kind == "reply")
    pictures = (_picture_url(segment) for segment in segments if segment.type == "image")
    return Content(
        text=storable("".join(_words(segment, bot) for segment in segments), MAX_MESSAGE_CHARS),
        calls_bot=bot in called,
        calls_others=bool(called - {bot}),
        quote=next(quotes, ""),
        voice=any(segment.type == "record" for segment in segments),
        pictures=tuple(filter(None, pictures))[:MAX_PICTURES],
        forwards=tuple(
            Forward(as_text(data.get("id")) or as_id(data.get("id")), as_list(data.get("content")))
            for kind, data in segments
            if kind == "forward"
        )[:MAX_FORWARDS],
        shared=storable("\n".join(filter(None, map(_title, segments))), MAX_QUOTE_CHARS),
    )


def _words(segment: Segment, bot: str) -> str:
    kind, data = segment
    if kind == "text":
        return as_text(data.get("text"))
    if kind in ("reply", "anonymous") or (kind == "at" and bot and as_id(data.get("qq")) == bot):
        return ""
    if kind not in _STICKERS and not _is_sticker(segment):
        return lines(_PLACEHOLDERS.get(kind, "unknown"))
    return sticker(_sticker_name(segment))


def _sticker_name(segment: Segment) -> str:
    kind, data = segment
    if kind in ("dice", "rps"):
        return lines(kind, result=as_id(data.get("result")))
    given = as_text(as_object(data.get("raw")).get("faceText")) or as_text(data.get("summary"))
    return given or (_FACES.get(as_id(data.get("id")), "") if kind == "face" else "")


def _title(segment: Segment) -> str:
    kind, data = segment
    if kind == "json":
        try:
            return as_text(as_object(json.loads(as_text(data.get("data")))).get("prompt"))
        except (ValueError, RecursionError):
            return ""
    keys = {"share": ("title", "content"), "music": ("title",), "markdown": ("content",), "file": ("file",)}
    return " ".join(filter(None, (as_text(data.get(key)) for key in keys.get(kind, ()))))


def _is_sticker(segment: Segment) -> bool:
    """Store stickers carry an emoji id; those that people save themselves have a sub-type."""
    kind, data = segment
    sub_type = as_id(data.get("sub_type", data.get("subType")))
    return kind == "image" and (bool(data.get("emoji_id")) or sub_type not in ("", "0"))


def _picture_url(segment: Segment) -> str:
    url = as_text(segment.data.get("url"))
    return url if _URL.fullmatch(url) and not _is_sticker(segment) else ""


def _text_between(string: str, start: int, end: int) -> list[Segment]:
    return [Segment("text", {"text": _unescape(string[start:end])})] if end > start else []


def _unescape(text: str) -> str:
    return _ESCAPED.sub(lambda found: _PLAIN[found[0]], text)
