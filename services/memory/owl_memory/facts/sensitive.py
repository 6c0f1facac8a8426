"""What must stay out of lasting memory, by the groups of sensitive.yaml."""

import re

from owl_core.files.yamlfile import read_yaml
from owl_core.text import fold
from owl_memory.lines import DATA

_DATE = re.compile(r"(?<!\d)20\d\d([-./])(?:0?[1-9]|1[0-2])\1[0-3]?\d(?!\d)")


def read_patterns(file: str) -> dict[str, re.Pattern[str]]:
    groups = read_yaml(DATA / file, dict[str, list[str]])
    return {name: re.compile("|".join(patterns)) for name, patterns in groups.items()}


_GROUPS = read_patterns("sensitive.yaml")


def sensitive_groups(text: str) -> set[str]:
    """Punctuation goes first, since a phone number can be written with any between its digits."""
    plain = re.sub(r"[^\w@]|_", "", _DATE.sub("日", fold(text)))
    return {name for name, pattern in _GROUPS.items() if pattern.search(plain)}


def one_line(text: str) -> str:
    return " ".join("".join(char if char.isprintable() else " " for char in text).split())
