"""Recognising a slash command, however a phone keyboard typed it."""

import re
from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from owl_core.contracts.commands import FORGET_SPELLINGS, MAX_COMMAND_CHARS, command_word
from owl_core.text import fold


class Command(StrEnum):
    HELP = "help"
    PING = "ping"
    TIME = "time"
    RESET = "reset"
    FORGET = "forget"
    MEMORY = "memory"
    DROP_FACT = "drop_fact"
    EXPORT = "export"
    SOS = "sos"
    APPOINTMENT = "appointment"


class Parsed(NamedTuple):
    command: Command
    number: int = 0


_SPELLINGS = {
    Command.HELP: ("help", "帮助", "幫助", "菜单"),
    Command.PING: ("ping",),
    Command.TIME: ("time", "时间", "時間"),
    Command.RESET: ("reset", "重置", "clear", "new"),
    Command.FORGET: FORGET_SPELLINGS,
    Command.MEMORY: ("memory", "记忆", "記憶", "memories"),
    Command.EXPORT: ("export", "导出", "導出"),
    Command.SOS: ("sos", "求助", "human", "人工"),
    Command.APPOINTMENT: ("appointment", "预约", "預約", "book"),
}
_BY_SPELLING = {spelling: command for command, spellings in _SPELLINGS.items() for spelling in spellings}
_NUMBERED = re.compile(r"(\D+?)(?:删除|删掉|删|忘掉|delete|del|drop|forget)?第?(\d{1,3})条?")


def parse(text: str) -> Parsed | None:
    """Only a whole message is a command, except that /求助 and /预约 may go on to say what about."""
    if not (word := command_word(text)):
        return None
    if len(text.strip()) > MAX_COMMAND_CHARS:
        return _with_words(word)
    if word in _BY_SPELLING:
        return Parsed(_BY_SPELLING[word])
    # "/忘记 2" means one fact; taking it for "/忘记" would erase everything.
    if (found := _NUMBERED.fullmatch(word)) and _BY_SPELLING.get(found[1]) in (
        Command.MEMORY,
        Command.FORGET,
    ):
        return Parsed(Command.DROP_FACT, int(found[2]))
    return _with_words(word)


def _with_words(word: str) -> Parsed | None:
    if word.startswith(("求助", "sos")):
        return Parsed(Command.SOS)
    return Parsed(Command.APPOINTMENT) if word.startswith(("预约", "預約", "appointment")) else None


def split(text: str, verbs: Mapping[str, str]) -> tuple[str, str] | None:
    """For commands with arguments: the verb's name in `verbs`, and the rest as it was typed."""
    text = text.strip()
    if not text.startswith(("/", "／")):
        return None
    text = text[1:].lstrip()
    for spelling in sorted(verbs, key=len, reverse=True):
        if fold(text[: len(spelling)]) == spelling:
            return verbs[spelling], text[len(spelling) :].strip()
    return None
