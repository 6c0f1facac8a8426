"""Brings the many ways of typing a sentence to one form."""

import re
from pathlib import Path

from owl_core.text import narrow

BREAK = "，"
HAN = "\u3400-\u9fff"


def _simplifications() -> dict[int, str]:
    lines = Path(__file__).with_name("traditional.txt").read_text(encoding="utf-8").splitlines()
    pairs = "".join(line for line in lines if not line.startswith("#"))
    return dict(zip(map(ord, pairs[::2]), pairs[1::2], strict=True))


_SIMPLIFIED = _simplifications()
_INVISIBLE = re.compile("['’\xad\u0300-\u036f\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]")
_PLACEHOLDER = re.compile(r"\[(?:图片|表情|动画表情|语音|视频|文件|卡片|分享|链接|位置|红包|转发)\]")
_WORD = re.compile(f"[a-z0-9{HAN}]+(?:(?<=[a-z0-9]) +(?=[a-z0-9])[a-z0-9{HAN}]+)*")
_SPACES = re.compile("  +")
_SPACED_OUT = re.compile(f"(?<![^{BREAK}])([{HAN}]){BREAK}(?=[{HAN}](?![^{BREAK}]))")


def normalise(text: str) -> str:
    """Lower-case simplified clauses, with one BREAK for each run of punctuation, spaces or emoji.

    Students end a clause with a space as often as with a comma. Only Latin words keep theirs, and
    characters typed o.n.e b.y o.n.e are put back together.
    """
    text = narrow(_INVISIBLE.sub("", text)).lower().translate(_SIMPLIFIED)
    clauses = _WORD.findall(_PLACEHOLDER.sub(BREAK, text))
    return _SPACED_OUT.sub(r"\1", _SPACES.sub(" ", BREAK.join(clauses)))
