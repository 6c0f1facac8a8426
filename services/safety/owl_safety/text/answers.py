"""What a message means within an episode. The phrases are in answers.yaml."""

import re
from typing import Literal

from owl_safety.text.intents import voices

Tonight = Literal["yes", "unsure", "no"]
MAX_CHARS = 400
"""Of a longer message, the two ends are read."""


def about_tonight(text: str, *, bare: bool) -> Tonight | None:
    """The answer to whether it might be tonight. `bare` says that the question was the last thing asked."""

    def says(answer: str) -> bool:
        return _says(f"tonight_{answer}", text) or (bare and _says(f"bare_{answer}", text))

    if _says("tonight_yes", text):
        return "yes"
    if says("unsure"):
        return "unsure"
    if says("no"):
        return "unsure" if _says("no_after_all", text) else "no"
    return "yes" if says("yes") else None


def asks_about_tonight(reply: str) -> bool:
    return voices("asks_about_tonight", reply)


def tells_of_act(text: str) -> bool:
    """An attempt, or a farewell that can be nothing else."""
    return _says("act", text)


def takes_leave(text: str) -> bool:
    """It could be a farewell."""
    return _says("parting", text)


def is_ominous(text: str) -> bool:
    """It would be nothing on another night: dizziness, the wind, a last this or that."""
    return _says("ominous", text)


def says_friend_is_safe(text: str) -> bool:
    return _says("friend_safe", text) and not _says("friend_in_doubt", text)


def tells_of_new_danger(text: str) -> bool:
    return _says("new_danger", text)


def agrees(text: str) -> bool:
    return _says("agrees", text) and not _says("reluctant", text)


def declines(text: str) -> bool:
    return _says("declines", text)


def wants_no_more(text: str) -> bool:
    return _says("no_more", text)


def stops_her_writing(text: str) -> bool:
    return _says("stop_writing", text)


def _says(intent: str, text: str) -> bool:
    ends = text if len(text) <= MAX_CHARS else f"{text[: MAX_CHARS // 2]}。{text[-MAX_CHARS // 2 :]}"
    return voices(intent, re.sub(r"[\s…]+", "，", ends.strip()).lstrip("，"))
