"""The patterns in cues.yaml, by name."""

import re
from functools import cache

from owl_core.files.yamlfile import read_yaml
from owl_llm.lines import DATA

_CUES = read_yaml(DATA / "cues.yaml", dict[str, list[str]])

TITLE = re.compile("《([^《》]+)》")


@cache
def cue(name: str) -> re.Pattern[str]:
    return re.compile("|".join(_CUES[name]), re.IGNORECASE)
