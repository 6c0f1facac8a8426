"""LaTeX as plain text that reads well in QQ. pylatexenc parses it and knows the symbols."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from pylatexenc import latex2text, latexwalker, macrospec

_RAISED = dict(zip("0123456789+-−=()nixkm∘°′", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ⁿⁱˣᵏᵐ°°′", strict=True))
_LOWERED = dict(zip("0123456789+-−=()nimk", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎ₙᵢₘₖ", strict=True))
_ROOTS = {"": "√", "2": "√", "3": "∛", "4": "∜"}
_FRACTIONS = ("frac", "dfrac", "tfrac", "cfrac")
_FONTS = ("text", "textbf", "textit", "textrm", "mathrm", "mathbf", "mathit", "boldsymbol", "bm", "boxed")
_WRAPPERS = (*_FONTS, "operatorname", "underline", "underbrace", "overbrace", "cancel", "ce", "pu")
_ARROWS = {"xrightarrow": "→", "xleftarrow": "←", "xlongequal": "=", "xrightleftharpoons": "⇌"}
_STACKS = ("overset", "stackrel", "underset")
# What the library lacks, or writes with a character that phones show badly.
_SYMBOLS = {
    **dict.fromkeys(("left", "right", "big", "Big", "bigg", "Bigg", "bigl", "bigr", "Bigl", "Bigr"), ""),
    **dict.fromkeys(("displaystyle", "limits", "nolimits", "hline", "!"), ""),
    **dict.fromkeys(("quad", "qquad", ",", ";", ":", " "), " "),
    **dict.fromkeys(("le", "leqslant"), "≤"),
    **dict.fromkeys(("ge", "geqslant"), "≥"),
    **dict.fromkeys(("mid", "vert", "lvert", "rvert"), "|"),
    "\\": "\n",
    "|": "‖",
    "ne": "≠",
    "lt": "<",
    "gt": ">",
    "cdot": "·",
    "degree": "°",
    "triangle": "△",
    "implies": "⇒",
    "iff": "⇔",
    "because": "∵",
    "therefore": "∴",
    "neg": "¬",
    "not": "¬",
    "pmod": " mod ",
    "prime": "′",
}
_SHAPES = {
    **dict.fromkeys((*_FRACTIONS, *_STACKS, "binom", "dbinom"), "{{"),
    **dict.fromkeys((*_WRAPPERS, "overrightarrow", "overline"), "{"),
    **dict.fromkeys(_ARROWS, "[{"),
    **dict.fromkeys(_SYMBOLS, ""),
}
_ONE_TERM = re.compile(r"√?(?:\d+(?:\.\d+)?|[Δd]?[^\W\d_]|[\u4e00-\u9fff]+|\([^()]*\)|\|[^|]*\|)[⁰-₟²³¹!°′]*")
_PRODUCT = re.compile(r"[-−]?(?:[\w.√°′!]|\([^()]*\)|\|[^|]*\|)+")
_CHEMISTRY = {"<=>": "⇌", "->": "→", " ^": "↑", " v": "↓"}


class _Fraction(str):
    """A piece that needs brackets when a factor or an exponent touches it."""


class _Name(str):
    """A function such as sin, which is set apart from the letters beside it."""


def to_text(latex: str) -> str:
    escaped = re.sub(r"(?<!\\)%", r"\\%", latex)  # From a model, % is a percent sign and never a comment.
    source = re.sub(r"\\(?:left|right)\.", "", escaped)
    nodes = latexwalker.LatexWalker(source, _grammar())
    try:
        text = _text(nodes.get_latex_nodes()[0])
    except (RecursionError, ValueError, TypeError, IndexError, latexwalker.LatexWalkerError):
        return latex  # Unreadable is better than wrong.
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.split("\n"))))


@cache
def _grammar() -> Any:
    grammar = latexwalker.get_default_latex_context_db().filter_context(
        exclude_categories=["nonascii-specials"]  # Or f''(x) would get a quotation mark.
    )
    macros = [macrospec.MacroSpec(name, shape) for name, shape in _SHAPES.items()]
    grammar.add_context_category("owl", macros=macros, prepend=True)
    return grammar


@cache
def _library() -> Any:
    return latex2text.LatexNodes2Text()


def _text(nodes: Iterable[Any]) -> str:
    pieces = list(_pieces(nodes))
    laid: list[str] = []
    while pieces:
        piece = pieces.pop(0)
        if piece in ("^", "_") and pieces:
            piece = _script(piece, pieces.pop(0), _next(pieces))
        elif (isinstance(piece, _Fraction) and _is_touched("".join(laid).rstrip()[-1:], _next(pieces))) or (
            piece[:1] in _ROOTS.values() and piece[1:] and piece[-1] != ")" and _next(pieces, "").isalnum()
        ):
            piece = f"({piece})"
        elif isinstance(piece, _Name):
            before, after = "".join(laid)[-1:], _next(pieces, "")
            piece = " " * before.isalpha() + piece + " " * after.isalnum()
        laid.append(piece)
    return "".join(laid)


def _next(pieces: list[str], skipped: str = " ") -> str:
    return "".join(pieces[:3]).lstrip(skipped)[:1]


def _is_touched(before: str, after: str) -> bool:
    return any(_is_factor(char) for char in (before, after)) or before in (*"/÷)",) or after in (*"(^√/",)


def _is_factor(char: str) -> bool:
    return char.isalnum() and unicodedata.east_asian_width(char) != "W"


def _script(mark: str, text: str, after: str) -> str:
    small, text = _RAISED if mark == "^" else _LOWERED, text.replace(" ", "")
    if all(char in small for char in text):
        return "".join(small[char] for char in text)
    if len(text) == 1 and not _is_factor(after):
        return mark + text
    return f"{mark}({text})"


def _pieces(nodes: Iterable[Any]) -> Iterator[str]:
    """Yields one piece for each character, group or command, which is what ^ and _ apply to."""
    for node in filter(None, nodes):
        if isinstance(node, latexwalker.LatexCharsNode):
            yield from node.chars.replace("\n", " ")
        elif isinstance(node, latexwalker.LatexMacroNode):
            yield _macro(node)
        elif isinstance(node, latexwalker.LatexEnvironmentNode):
            yield _environment(node)
        elif isinstance(node, latexwalker.LatexSpecialsNode):
            yield " "
        else:
            yield _text(node.nodelist)


def _environment(node: Any) -> str:
    rows = [row.strip() for row in _text(node.nodelist).split("\n") if row.strip()]
    if node.environmentname == "cases" or node.environmentname.endswith("matrix"):
        brackets = {"c": "{}", "v": "||"}.get(node.environmentname[0], "[]")
        return brackets[0] + "；".join(rows) + brackets[1]
    return "\n".join(rows)


def _macro(node: Any) -> str:
    name = node.macroname
    parts = [_text([each]).strip() for each in (node.nodeargd.argnlist if node.nodeargd else ())]
    if name in _SYMBOLS:
        return _SYMBOLS[name]
    if name in _FRACTIONS:
        return _Fraction(f"{_bracketed(parts[0], _PRODUCT)}/{_bracketed(parts[1], _ONE_TERM)}")
    if name == "sqrt":
        return (_ROOTS.get(parts[0]) or _script("^", parts[0], "") + "√") + _bracketed(parts[1], _ONE_TERM)
    if name.endswith("binom"):
        return f"C({parts[0]},{parts[1]})"
    if name in _ARROWS or name in _STACKS:
        sign, notes = (_ARROWS[name], parts) if name in _ARROWS else (parts[1], parts[:1])
        return f" {sign}({'，'.join(filter(None, notes))}) " if any(notes) else sign
    if name in ("vec", "overrightarrow"):
        return f"向量{parts[0]}"
    if name == "overline":
        return "".join(f"{char}\u0305" for char in parts[0])
    if name == "ce":
        return _chemistry(parts[0])
    if name in _WRAPPERS:
        return _text(node.nodeargd.argnlist)
    known = str(_library().node_to_text(node)).strip() or name
    return _Name(known) if known == name and name.isalpha() else known


def _bracketed(text: str, bare: re.Pattern[str]) -> str:
    return text if bare.fullmatch(text) else f"({text})"


def _chemistry(text: str) -> str:
    for written, sign in _CHEMISTRY.items():
        text = text.replace(written, sign)
    return re.sub(r"(?<=[A-Za-z)])\d+", lambda count: _script("_", count[0], ""), text)
