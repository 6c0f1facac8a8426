"""What a message means within an episode. The phrases are in answers.yaml."""

import re
from typing import Literal

from owl_safety.text.folding import fold
from owl_safety.text.intents import voices, without

Tonight = Literal["yes", "unsure", "hedged", "no"]
"""`hedged` is a no that comes with more than the phrases can read."""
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
    if not says("no"):
        return "yes" if says("yes") or (bare and names_another_time(text, bare=False)) else None
    if names_another_time(text, bare=True):
        return "yes"
    if _says("no_after_all", text):
        return "unsure"
    return "no" if all(map(_sits_with_no, re.findall(r"[^，。？]+", fold(_readable(text))))) else "hedged"


def _sits_with_no(clause: str) -> bool:
    rest = without("bare_no", without("tonight_no", clause))
    harmless = voices("beside_no", rest) and not voices("grave_detail", rest)
    return harmless or not re.search(r"\w", without("small_words", rest))


def names_another_time(text: str, *, bare: bool) -> bool:
    """They will do it within about a day. With `bare`, as after a no, the time by itself is enough."""
    return _says("later_instead", text) or (bare and _says("bare_later", text))


def takes_back_no(text: str) -> bool:
    return _says("takes_back_no", text)


def asks_about_tonight(reply: str) -> bool:
    return voices("asks_about_tonight", reply)


def tells_of_act(text: str) -> bool:
    """An attempt, or a farewell that can be nothing else."""
    return _says("act", text)


def says_goodbye(text: str) -> bool:
    """More than the manners with which any chat ends."""
    return _says("goodbye", text)


def takes_leave(text: str) -> bool:
    """It could be a farewell."""
    return _says("parting", text) or says_goodbye(text)


def is_ominous(text: str) -> bool:
    """It would be nothing on another night: dizziness, the wind, a last this or that."""
    return _says("ominous", text)


def says_friend_is_safe(text: str) -> bool:
    return _says("friend_safe", text) and not _says("friend_in_doubt", text)


def says_friend_is_worse(text: str) -> bool:
    return _says("friend_worse", text)


def turns_to_self(text: str) -> bool:
    return _says("turns_to_self", text)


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
    return voices(intent, _readable(text))


def _readable(text: str) -> str:
    ends = text if len(text) <= MAX_CHARS else f"{text[: MAX_CHARS // 2]}。{text[-MAX_CHARS // 2 :]}"
    return re.sub(r"[\s…]+", "，", ends.strip()).lstrip("，")
