"""Keeps what a student or an outside source wrote apart from what OWL tells the model."""

import re

_INVISIBLE = re.compile(
    "[\xad\u061c\u180e\u200b\u200c\u200e\u200f\u202a-\u202e\u2060-\u206f\ufeff\ufff9-\ufffb\U000e0000-\U000e007f]"
)
# Anything shaped like a tag or a chat template's token. `x<y` and `a < 3` are left alone.
_TAG_START = re.compile(
    r"[<＜﹤](?=[\s\u200d]{0,20}(?:[/／|｜]|[A-Za-zＡ-ｚ][\s\u200d]{0,3}[A-Za-zＡ-ｚ])|[\s\u200d]{21})"
)


def escape(text: str) -> str:
    return _TAG_START.sub("&lt;", _INVISIBLE.sub("", text))


def student(lines: tuple[str, ...]) -> str:
    return "<student>" + escape("\n".join(lines)) + "</student>"


def data(source: str, text: str) -> str:
    """Wraps outside text. Only `text` is escaped, so `source` must be one of OWL's own names."""
    return f'<data from="{source}">{escape(text)}</data>'


def data_in(message: str) -> list[tuple[str, str]]:
    """The source and the text of each part that `data` wrapped."""
    return re.findall(r'<data from="([^"]+)">(.*?)</data>', message, re.DOTALL)


def instruction(text: str) -> str:
    return f"<note>{text}</note>"
