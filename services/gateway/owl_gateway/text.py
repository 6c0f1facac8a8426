"""The gateway's fixed lines, and the rules for text on its way in and out."""

import re
from pathlib import Path

from owl_core.files.wording import Wording

MAX_MESSAGE_CHARS = 20_000
MAX_QUOTE_CHARS = 500
MAX_SEND_CHARS = 1500
MAX_NICKNAME_CHARS = 40
MAX_STICKER_CHARS = 16
MAX_PICTURES = 3

lines = Wording(Path(__file__).with_name("lines.yaml"))

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_NAMELESS = ("动画表情", "商城表情", "表情", "图片")
# Strongest first. A block of code, or a list, stays with the line that opens it.
_BREAKS = tuple(
    map(
        re.compile,
        (
            r"(?<![:：{])\n(?=[^\s})\]])",
            r"\n(?=\s*(?:(?:async )?def|public|private|static) )",
            r"(?<![:：{])\n",
            *"\n。！？；， ",
        ),
    )
)


def storable(text: str, limit: int) -> str:
    """Valid UTF-8 within `limit`. Both ends are kept, since what matters most often comes last."""
    text = _UNSTORABLE.sub("", text).strip()
    if len(text) <= limit:
        return text
    gap = lines("omitted")
    half = (limit - len(gap)) // 2
    return text[:half] + gap + text[-half:]


def sticker(name: str) -> str:
    name = re.sub(r"[\[\]/\s]", "", name)[:MAX_STICKER_CHARS]
    return lines("named_sticker", name=name) if name and name not in _NAMELESS else lines("sticker")


def split(text: str, limit: int) -> list[str]:
    """Parts within `limit` that join to `text`, cut at the strongest break in the second half of each."""
    parts, start = [], 0
    while len(text) - start > limit:
        breaks = (list(mark.finditer(text, start + limit // 2, start + limit)) for mark in _BREAKS)
        end = next((found[-1].end() for found in breaks if found), start + limit)
        parts.append(text[start:end])
        start = end
    return [*parts, text[start:]]
