"""Messages in the operator's language. The code holds the English, and zh.yaml maps it to Chinese."""

import contextlib
import functools
import os
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path

from owl_core.files.wording import fill
from owl_core.files.yamlfile import read_yaml

CHINESE = Path(__file__).with_name("zh.yaml")
SETTING = "OWL_LANGUAGE"

_chosen = ""
_spoken = ContextVar("spoken", default="")


def choose(setting: str) -> None:
    """Settings errors need the language too, so it is chosen before the settings are checked."""
    global _chosen
    _chosen = setting.strip().lower()


@contextlib.contextmanager
def speaking(language: str) -> Iterator[None]:
    """Sets the language for the current task only, so that a service answers a command in its language."""
    token = _spoken.set(language)
    try:
        yield
    finally:
        _spoken.reset(token)


def is_chinese() -> bool:
    variables = (os.environ.get(name, "") for name in (SETTING, "LC_ALL", "LC_MESSAGES", "LANG"))
    given = (_spoken.get(), _chosen, *variables)
    return next((each for each in given if each not in ("", "auto")), "").lower().startswith("zh")


def tr(text: str, /, **values: object) -> str:
    return fill(_chinese().get(text, text) if is_chinese() else text, **values)


def translatable(text: str) -> str:
    """Marks a constant that `tr` is given later."""
    return text


class Remark:
    """A message that is translated when shown, since the console is in Chinese whatever the locale."""

    def __init__(self, text: str, /, **values: object) -> None:
        self._text, self._values = text, values

    def __str__(self) -> str:
        return tr(self._text, **self._values)

    @property
    def chinese(self) -> str:
        return fill(_chinese().get(self._text, self._text), **self._values)


class Refusal(Exception):
    def __init__(self, text: str, /, **values: object) -> None:
        self.remark = Remark(text, **values)
        super().__init__(self.remark)


@functools.cache
def _chinese() -> dict[str, str]:
    return read_yaml(CHINESE, dict[str, str])
