"""The patterns in cues.yaml, by name."""

import re
from functools import cache

from owl_core.files.textfile import read_yaml
from owl_llm.lines import DATA

_CUES = read_yaml(DATA / "cues.yaml", dict[str, list[str]])

TITLE = re.compile("《([^《》]+)》")
_SENTENCE = re.compile(r"(?:《[^《》]*》|[^。！？!?\n])+[。！？!?\n”’」）]*|[。！？!?\n]+")


@cache
def cue(name: str) -> re.Pattern[str]:
    return re.compile("|".join(_CUES[name]), re.IGNORECASE)


def sentences(text: str) -> list[str]:
    """They join up to the text again. A mark inside a title ends none."""
    return _SENTENCE.findall(text)
