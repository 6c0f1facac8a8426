"""How a slash command is typed. The gateway must know /忘记 while safety is out of reach."""

from owl_core.text import fold

MAX_COMMAND_CHARS = 40
FORGET_SPELLINGS = ("forget", "忘记", "忘記", "erase", "忘记我", "forgetme")


def command_word(text: str) -> str:
    """What follows the slash, however a phone keyboard typed it; "" if there is no slash."""
    plain = fold(text.strip()[:MAX_COMMAND_CHARS])
    return "".join(plain[1:].split()).rstrip("。.!~") if plain.startswith("/") else ""


def asks_to_forget(text: str) -> bool:
    return len(text.strip()) <= MAX_COMMAND_CHARS and command_word(text) in FORGET_SPELLINGS
