r"""The shorthand of \ce and \pu (the mhchem package), spelled out as ordinary LaTeX."""

import re

_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
_COMMAND = re.compile(rf"\\(?P<name>ce|pu) ?(?P<body>{_GROUP})")
_ARROWS = {"<=>>": "⇌", "<<=>": "⇌", "<=>": "⇌", "<-->": "⇌", "<->": "↔", "->": "→", "<-": "←"}
_ARROW = re.compile(rf"({'|'.join(_ARROWS)}|=(?=\[[^\[\]]*[一-鿿\\]))((?:\[[^\[\]]*\]){{0,2}})")
# A sign is a charge where nothing that could be a substance follows it. Otherwise it is a plus or a bond.
_CHARGE = r"[+-](?=$|[\s+=,;/)\]}，、]|\\(?![dt]?frac)|\((?:aq|[slg])\))"
_ATOM = r"(?<=[A-Za-z)\]])"
# Strictly, Fe3+ is three atoms with one charge. No school means that, so a lone metal's digit is its charge.
_METAL_ION = r"(?<![A-Za-z)\]])(?<![A-Za-z]\d)(?!Cl|Br|He)([A-Z][a-z]|S)([2-4])"
_RULES = [
    (r"(?:(?<=\s)\^|\(\^\)|(?<=\w)\^)(?=\s|$)", "↑"),
    (r"(?:(?<=\s)v|\(v\))(?=\s|$)", "↓"),
    (rf"{_METAL_ION}({_CHARGE})", r"\1^{\2\3}"),
    (rf"(?<=O)([2-7])([23])({_CHARGE})", r"\1^{\2\3}"),  # SO42-, with its caret left out.
    (r"\^(\d+[+-]?|[+-]\d*|[IVX]+)", r"^{\1}"),
    (r"_(\d+)", r"_{\1}"),
    (rf"{_ATOM}(\d+)", r"_{\1}"),
    (rf"(?<=[A-Za-z)\]}}])({_CHARGE})", r"^{\1}"),
    (r"(?<=[A-Za-z)\]}]) ?[.*] ?(?=[\dA-Zxn])", "·"),
    (r"(?<![\w{^])(\d+/\d+) ?(?=[A-Z])", r"(\1)"),
    (r"\\?#", "≡"),
]
_UNIT_RULES = [
    (r"(?<=\d)[eE]\+?(-?\d+)", r"×10^{\1}"),
    (r"([A-Za-z](?:\^?-?\d)?)[.* ](?=[A-Za-z])", r"\1·"),
    (r"(?<=[A-Za-z])\^?(-?\d+)", r"^{\1}"),
]


def spelled_out(latex: str) -> str:
    return _COMMAND.sub(_command, latex)


def _command(found: re.Match[str]) -> str:
    body = found["body"][1:-1].replace("$", "")
    if found["name"] == "pu":
        return f"{{{_rewritten(body, _UNIT_RULES)}}}"
    first, *rest = _ARROW.split(body)
    text = _rewritten(first, _RULES)
    for arrow, conditions, side in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        notes = "，".join(_rewritten(each, _RULES) for each in re.findall(r"\[([^\]]+)\]", conditions))
        text += f" {_ARROWS.get(arrow, arrow)}{notes and f'({notes})'} {_rewritten(side, _RULES)}"
    return f"{{{text}}}"


def _rewritten(text: str, rules: list[tuple[str, str]]) -> str:
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text)
    return text.replace(" ↑", "↑").replace(" ↓", "↓")
