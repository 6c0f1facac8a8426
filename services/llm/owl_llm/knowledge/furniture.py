"""The parts of a Markdown page that answer nothing: front matter, pictures and tables of contents."""

import re

from markdown_it import MarkdownIt

CONTENTS = re.compile(
    r"\W*(?:[本全][文页书章])?(?:目 ?录|导航|索引|toc|(?:table of )?contents)\W*", re.IGNORECASE
)
MAX_LINE_CHARS = 2000

_PARSER = MarkdownIt("commonmark")
# Front matter holds only `key: value` lines, so a paragraph between two --- rules is not taken for it.
_FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+) *\n(?:#.*\n)*[\w-]+ ?[:=：].*\n"
    r"(?:(?:[\w-]+ ?[:=：]|[ \t\[#]|- ).*\n|\n)*?(?:\1|\.\.\.) *$",
    re.MULTILINE,
)
_PICTURE = r"!\[[^\[\]]{0,200}\](?:\((?:[^()]|\([^()]{0,50}\)){0,1000}\)|\[[^\[\]]{0,50}\])"
_IMAGE = re.compile(
    rf"\[{_PICTURE}\]\([^()]{{0,1000}}\)|{_PICTURE}|!\[\[[^\[\]]{{1,200}}\]\]|<img\b[^<>]{{0,1000}}>"
)
_MARKER = re.compile(
    r"\[\[?_?toc_?\]?\]|\{:toc\}|@\[toc\].*|\[[^\[\]]+\]: ?\S+\.(?:png|jpe?g|gif|svg|webp)", re.IGNORECASE
)


def front_matter_lines(text: str) -> int:
    found = _FRONT_MATTER.match(text)
    return found[0].count("\n") + 1 if found else 0


def without_images(line: str) -> str:
    return _IMAGE.sub("", line).strip()


def is_furniture(line: str, *, in_contents: bool) -> bool:
    """A line of nothing but tags and links within the page. Under a heading such as 目录, any link counts."""
    if _MARKER.fullmatch(line):
        return True
    if len(line) > MAX_LINE_CHARS or line.startswith(("#", "＃")) or not ("](" in line or "<" in line):
        return False
    inside = False
    for token in _PARSER.parseInline(line)[0].children or ():
        if token.type in ("link_open", "link_close"):
            inside = token.type == "link_open" and (in_contents or str(token.attrs["href"]).startswith("#"))
        elif (
            token.type in ("text", "code_inline")
            and not inside
            and re.search(r"[^\W\d]|\d{3}", token.content)
        ):
            return False
    return True
