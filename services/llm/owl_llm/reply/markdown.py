"""A reply's Markdown as plain text. What only looks like Markdown, such as a face or 2*3*4, stays."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

from owl_llm.reply.formulas import to_text

_HAN = "\u4e00-\u9fff"
_FORMULA = (
    r"\$\$(?P<display>[^$`]{1,1500})\$\$|\\\[(?P<bracketed>[^`]{1,1500}?)\\\]"
    r"|\\\((?P<inline>[^`\n]{1,400}?)\\\)"
    # Prices are no formula: $5 and $10.
    rf"|\$(?!\d[\d.,]*(?:[，。]| ?[{_HAN}]| [a-z]{{2}})[^\\^_$]{{0,400}}\$)"
    r"(?P<dollars>[^$`\n]{1,400})\$(?!\d)"
    r"|(?P<environment>\\begin\{[a-z*]{1,12}\}[^`]{1,1500}?\\end\{[a-z*]{1,12}\})"
)
_MATHS = r"[!#%-)+-\[\]-_a-~\\ ]"
_BARE_FORMULA = (
    rf"(?P<bare>(?<![A-Za-z0-9_:\\])(?:(?![ \\]){_MATHS}){{0,40}}"
    rf"(?<!:)\\[a-zA-Z]{{2}}{_MATHS}{{0,400}}(?<! ))"
)
_WINDOWS_PATH = r"(?<![A-Za-z])[C-H]:(?:\\[\w.-]{1,60}){1,20}"
_URL = r"https?://(?:[A-Za-z0-9\-._~:/?#@!$&+,;=%]|\([\w.-]{0,100}\))*(?<![.,;:!?~])"
# A face such as (≧▽≦): brackets round a few signs, not all ASCII, with no word among them.
_FACE = (
    rf"(?:\\_?)?[(（](?=[^()（）\n]{{0,15}}[^\x00-\x3b=?-\]_-\x7f{_HAN}，、])"
    rf"(?:(?![A-Za-z0-9]{{2}}|[{_HAN}]{{2}})[^()（）$\n]){{1,16}}[)）]"
)
# Each of these is swapped for one private-use character, so that the parser leaves it alone.
_SET_ASIDE = re.compile(
    rf"(?P<url>{_URL})|{_FORMULA}|{_FACE}|{_WINDOWS_PATH}|{_BARE_FORMULA}"
    rf"|~{{3,}}|(?m:^>(?=[\w=.<])(?![{_HAN}]))"
)
_FIRST_SLOT = 0xE000
_SLOT = re.compile("[\ue000-\uf8ff]")
# Chinese is written without spaces, and so are its headings and bullets at times.
_TIGHT_MARK = re.compile(rf"^(#{{2,6}}|-)(?=[{_HAN}])|^• ?", re.MULTILINE)
# CommonMark does not close bold between a Chinese mark and a character: **注意：**这里
_UNPAIRED_BOLD = re.compile(r"(?<![A-Za-z0-9)* ])\*{2,3}(?![*])|(?<!\*)\*{2,3}(?![A-Za-z0-9(* -])")
_OPERAND = re.compile(r"[A-Za-z0-9()]")
_ARITHMETIC = re.compile(r"[=＝]|等于|公式|[面体容乘]积|计算")
_TASK_BOX = re.compile(r"^\[[ xX]\] ")


class PlainText(NamedTuple):
    text: str
    verbatim: tuple[str, ...] = ()
    """Its code and formulas."""
    quoted: tuple[str, ...] = ()
    """Its block quotes."""
    cut: bool = False
    """Its end is missing."""


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802 (the library's name)
        """Only a web address makes a link, so that [1](第二章) and a[i](x) stay text."""
        return url.startswith("www.") or bool(_SLOT.fullmatch(url))

    def normalizeLink(self, url: str) -> str:  # noqa: N802
        return url


_PARSER = (
    _Parser("commonmark", {"html": False})
    .enable(["table", "strikethrough"])
    .disable(["lheading", "reference", "newline", "text_join"])
)


def to_plain_text(markdown: str) -> PlainText:
    page = _Page(markdown)
    lines = (line.rstrip() for block in page.tree.children for line in page.block(block).split("\n"))
    return PlainText("\n".join(filter(None, lines)), tuple(page.verbatim), tuple(page.quoted))


class _Page:
    def __init__(self, markdown: str) -> None:
        self.verbatim: list[str] = []
        self.quoted: list[str] = []
        self._aside: list[re.Match[str]] = []
        source = _SET_ASIDE.sub(self._set_aside, markdown)
        source = re.sub("<([\ue000-\uf8ff])>", r"\1", source)
        self.tree = Node(_PARSER.parse(_TIGHT_MARK.sub(lambda mark: f"{mark[1] or '-'} ", source)))

    def block(self, node: Node) -> str:
        if node.type in ("fence", "code_block"):
            return self._code(node.content)
        if node.type == "inline":
            return _SLOT.sub(self._shown, self._inline(node, node.content))
        parts = [self.block(child) for child in node.children]
        if node.type == "tr":
            return "　".join(parts)
        text = "\n".join(parts)
        if node.type == "blockquote":
            self.quoted.append(text)
        if node.type == "list_item" and (text or node.info):
            marker = node.info + node.markup if node.info else "·"
            return "  " * (node.level > 1) + f"{marker} {_TASK_BOX.sub('', text)}"
        return text

    def _inline(self, parent: Node, line: str) -> str:
        text = ""
        for node in parent.children:
            text += "".join(self._span(node, text[-1:], line))
        return text

    def _span(self, node: Node, before: str, line: str) -> Iterator[str]:
        if node.type == "text":
            yield _UNPAIRED_BOLD.sub("", node.content)
        elif node.type == "text_special":
            yield node.content if node.info == "entity" or node.content in "_*#$`|~.\n" else node.markup
        elif node.type == "code_inline":
            yield self._code(node.content)
        elif node.type == "hardbreak":
            yield "\n"
        elif node.type in ("link", "image"):
            label, target = self._inline(node, line), str(node.attrs.get("href") or node.attrs.get("src", ""))
            same = self._raw(label) in ("", self._raw(target))
            yield target if same else f"[{label}]（{target}）" if label.isdigit() else f"{label}（{target}）"
        else:
            inner, following = self._inline(node, line), node.next_sibling
            after = following.content[:1] if following and following.type == "text" else ""
            yield (
                inner
                if _is_markup(node.markup, before, inner, after, line)
                else node.markup + inner + node.markup
            )

    def _set_aside(self, found: re.Match[str]) -> str:
        self._aside.append(found)
        return chr(_FIRST_SLOT + len(self._aside) - 1)

    def _behind(self, slot: re.Match[str]) -> re.Match[str] | None:
        place = ord(slot[0]) - _FIRST_SLOT
        return self._aside[place] if place < len(self._aside) else None

    def _raw(self, text: str) -> str:
        return _SLOT.sub(lambda slot: found[0] if (found := self._behind(slot)) else "", text)

    def _code(self, content: str) -> str:
        self.verbatim.append(code := self._raw(content))
        return code

    def _shown(self, slot: re.Match[str]) -> str:
        if not (found := self._behind(slot)) or found.lastgroup in (None, "url"):
            return found[0] if found else ""
        self.verbatim.append(formula := to_text(found[found.lastgroup]))
        return formula


def _is_markup(mark: str, before: str, inner: str, after: str, line: str) -> bool:
    """False where the marks multiply (长*宽*高), are part of a name (__init__) or drawl (好呀~~明天见~~)."""
    if not re.search(r"\w", inner) and not (mark == "**" and _SLOT.search(inner)):
        return False
    if mark[0] == "_":
        return bool(re.match(f"[{_HAN}]", inner))
    if mark[0] == "~":
        return not before.isalnum() and inner[0].isalnum()
    if _OPERAND.match(before) and _OPERAND.match(inner):
        return False
    between_terms = all(char.isalnum() or (char and char in "（）([]|") for char in (before, after))
    return not (mark == "*" and between_terms and (len(inner) == 1 or _ARITHMETIC.search(line)))
