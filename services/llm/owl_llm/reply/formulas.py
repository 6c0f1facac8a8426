"""LaTeX as plain text that reads well in QQ. pylatexenc parses it and knows the symbols."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from pylatexenc import latex2text, latexwalker, macrospec

from owl_llm.reply.chemistry import spelled_out

_RAISED = dict(zip("0123456789+-−=()nixkm∘°′*∗", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ⁿⁱˣᵏᵐ°°′**", strict=True))
_LOWERED = dict(zip("0123456789+-−=()nimkax", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎ₙᵢₘₖₐₓ", strict=True))
_ALLELES = dict(zip("ABDEHRTWabdehrtw", "ᴬᴮᴰᴱᴴᴿᵀᵂᵃᵇᵈᵉʰʳᵗʷ", strict=True))
_CHROMOSOMES = (*"XYZWI",)
_ROOTS = {"": "√", "2": "√", "3": "∛", "4": "∜"}
_FRACTIONS = ("frac", "dfrac", "tfrac", "cfrac")
_FONTS = ("text", "textbf", "textit", "textrm", "mathrm", "mathbf", "mathit", "boldsymbol", "bm", "boxed")
_WRAPPERS = (*_FONTS, "operatorname", "underline", "cancel", "mathop")
_BRACES = ("underbrace", "overbrace")
_UNSEEN = ("color", "hspace", "vspace", "phantom", "label")
_ARCS = ("widehat", "overarc", "wideparen", "overparen")
_ARROWS = {"xrightarrow": "→", "xleftarrow": "←", "xlongequal": "=", "xrightleftharpoons": "⇌"}
_STACKS = ("overset", "stackrel", "underset")
_STROKE = "\u0338"
# What the library lacks, or writes with a character that phones show badly.
_SYMBOLS = {
    **dict.fromkeys(("left", "right", "big", "Big", "bigg", "Bigg", "bigl", "bigr", "Bigl", "Bigr"), ""),
    **dict.fromkeys(
        ("middle", "textstyle", "notag", "nonumber", "displaystyle", "limits", "nolimits", "hline", "!"), ""
    ),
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
    "not": _STROKE,
    "land": "∧",
    "lor": "∨",
    "bmod": " mod ",
    "mod": " mod ",
    "impliedby": "⇐",
    "bigtriangleup": "△",
    "permil": "‰",
    "prime": "′",
}
_SHAPES = {
    **dict.fromkeys((*_FRACTIONS, *_STACKS, "binom", "dbinom"), "{{"),
    **dict.fromkeys(
        (*_WRAPPERS, *_BRACES, *_UNSEEN, *_ARCS, "overrightarrow", "overline", "pmod", "tag"), "{"
    ),
    **dict.fromkeys(_ARROWS, "[{"),
    **dict.fromkeys(_SYMBOLS, ""),
}
_ONE_TERM = re.compile(r"√?(?:\d+(?:\.\d+)?|[Δd]?[^\W\d_]|[\u4e00-\u9fff]+|\([^()]*\)|\|[^|]*\|)[⁰-₟²³¹!°′]*")
_PRODUCT = re.compile(r"[-−]?(?:[\w.√°′!]|\([^()]*\)|\|[^|]*\|)+")
_SYSTEM = re.compile(r"\\left\\\{\s*\\begin\{\w+\}(?:\{[lcr]+\})?(.*?)\\end\{\w+\}\s*\\right\.", re.DOTALL)
_NUMBERS = re.compile(r"(\d+)/(\d+)")
_WHOLE_NUMBER = re.compile(r"(?<![0-9.A-Za-z√])[0-9]+ ?$")
_SCRIPT_END = re.compile("[⁰-ⁿ²³¹ˣᵏᵐ]$")


class _Fraction(str):
    """A piece that needs brackets when a factor or an exponent touches it."""


class _Root(str):
    """A piece that needs brackets where its reach, or its raised index, could be misread."""


class _Name(str):
    """A function such as sin, which is set apart from the letters beside it."""


def to_text(latex: str) -> str:
    escaped = re.sub(r"(?<!\\)%", r"\\%", latex)  # From a model, % is a percent sign and never a comment.
    source = re.sub(
        r"\\(?:left|right)\.", "", _SYSTEM.sub(r"\\begin{cases}\1\\end{cases}", spelled_out(escaped))
    )
    nodes = latexwalker.LatexWalker(source, _grammar())
    try:
        text = _text(nodes.get_latex_nodes()[0])
    except (RecursionError, ValueError, TypeError, IndexError, latexwalker.LatexWalkerError):
        return latex  # Unreadable is better than wrong.
    # \not comes before the sign that it strikes out, and Unicode's stroke after it.
    text = re.sub(f"{_STROKE} *(.)", lambda sign: unicodedata.normalize("NFC", sign[1] + _STROKE), text)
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
    for mark, name in (("over", "frac"), ("choose", "binom")):
        if mark in pieces:
            place = pieces.index(mark)
            return _two_part(name, _laid_out(pieces[:place]).strip(), _laid_out(pieces[place + 1 :]).strip())
    return _laid_out(pieces)


def _laid_out(pieces: list[str]) -> str:
    if len(pieces) == 1 and not isinstance(pieces[0], _Name):
        return pieces[0]  # Braces round a fraction or a root leave it one.
    laid = ""
    while pieces:
        piece = pieces.pop(0)
        if piece in ("^", "_") and pieces:
            while len(pieces) > 1 and pieces[0] == " ":
                del pieces[0]
            script = pieces.pop(0)
            is_allele = piece == "^" and laid.endswith(_CHROMOSOMES) and script in _ALLELES
            piece = _ALLELES[script] if is_allele else _script(piece, script, _next(pieces))
        elif _next(pieces) == "^" and len(piece) > 1 and _SCRIPT_END.search(piece):
            piece = f"({piece})"
        elif isinstance(piece, _Fraction):
            laid, piece = _with_fraction(laid, piece, _next(pieces))
        elif isinstance(piece, _Root):
            runs_on = piece[-1] != ")" and _next(pieces, "").isalnum()
            index_as_power = piece[0] not in _ROOTS.values() and (laid[-1:].isalnum() or laid[-1:] == ")")
            piece = f"({piece})" if runs_on or index_as_power or _next(pieces) == "^" else piece
        elif isinstance(piece, _Name):
            piece = " " * laid[-1:].isalpha() + piece + " " * _next(pieces, "").isalnum()
        laid += piece
    return laid


def _with_fraction(laid: str, fraction: str, after: str) -> tuple[str, str]:
    """What comes before, and the fraction. A proper one joins a whole number before it, as in 2又1/3."""
    whole, numbers, scaled = _WHOLE_NUMBER.search(laid), _NUMBERS.fullmatch(fraction), False
    if whole and numbers and float(numbers[1]) < float(numbers[2]):
        laid, fraction = laid[: whole.start()], f"{whole[0].strip()}又{fraction}"
        scaled = laid.rstrip().endswith(("×", "·")) or after in (*"×·÷",)
    return laid, f"({fraction})" if scaled or _is_touched(laid.rstrip()[-1:], after) else fraction


def _next(pieces: list[str], skipped: str = " ") -> str:
    return "".join(pieces[:3]).lstrip(skipped)[:1]


def _is_touched(before: str, after: str) -> bool:
    return any(_is_factor(char) for char in (before, after)) or before in (*"/÷)",) or after in (*"(^√/%!",)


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
    if name in _UNSEEN:
        return " "
    if name in _FRACTIONS or name.endswith("binom"):
        return _two_part(name, *parts)
    if name == "sqrt":
        sign = _ROOTS.get(parts[0]) or _script("^", parts[0], "") + "√"
        return _Root(
            sign + (f"({parts[1]})" if _SCRIPT_END.search(parts[1]) else _bracketed(parts[1], _ONE_TERM))
        )
    if name in _ARCS or (name in _STACKS and parts[0] == "⌢"):
        return f"弧{parts[-1]}" if re.fullmatch("[A-Z][A-Za-z]{1,2}", parts[-1]) else parts[-1] + "\u0302"
    if name in ("pmod", "tag", *_BRACES):
        return {"pmod": " (mod {})", "tag": " …({})"}.get(name, "({})").format(parts[0])
    if name in _ARROWS or name in _STACKS:
        sign, notes = (_ARROWS[name], parts) if name in _ARROWS else (parts[1], parts[:1])
        return f" {sign}({'，'.join(filter(None, notes))}) " if any(notes) else sign
    if name in ("vec", "overrightarrow"):
        return f"向量{parts[0]}"
    if name == "overline":
        return "".join(f"{char}\u0305" for char in parts[0])
    if name in _WRAPPERS:
        return _text(node.nodeargd.argnlist)
    known = str(_library().node_to_text(node)).strip() or name
    return _Name(known) if known == name and name.isalpha() else known


def _two_part(name: str, upper: str, lower: str) -> str:
    if name.endswith("binom"):
        return f"C({upper},{lower})"
    return _Fraction(f"{_bracketed(upper, _PRODUCT)}/{_bracketed(lower, _ONE_TERM)}")


def _bracketed(text: str, bare: re.Pattern[str]) -> str:
    return text if bare.fullmatch(text) else f"({text})"
