"""Why a roster, or one of its rows, cannot be used."""

from pathlib import Path
from typing import Literal, NamedTuple

from owl_core.files.wording import fill
from owl_core.files.yamlfile import read_yaml

_WORDS = read_yaml(Path(__file__).with_name("problems.yaml"), dict[str, dict[str, str]])


class Problem(NamedTuple):
    name: str
    where: str = ""

    def text(self, language: Literal["en", "zh"]) -> str:
        return fill(_WORDS[self.name][language], where=self.where)


class BadRoster(Exception):
    def __init__(self, name: str, where: str = "") -> None:
        super().__init__(name)
        self.problem = Problem(name, where)
