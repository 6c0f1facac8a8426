"""Takes personal details out of a search before it leaves."""

import re

from owl_core.contracts.payloads import Turn
from owl_core.text import narrow
from owl_llm.lines import note
from owl_llm.reply.cues import TITLE, cue

MAX_QUERY_CHARS = 80
SHORTEST_NAME = 2


def impersonal(query: str, turn: Turn) -> str:
    """Inside a 《title》 only contact details and known names go: 《我是猫》 introduces nobody."""
    text = cue("contact").sub(" ", narrow(query))
    titles = [f"《{title}》" for title in TITLE.findall(text)]
    text = cue("personal").sub(" ", TITLE.sub("□", text.replace("□", " ")))
    text = " ".join([*titles, text])
    for name in sorted(_names(turn), key=len, reverse=True):
        text = re.sub(re.escape(name), " ", text, flags=re.IGNORECASE)
    text = " ".join(re.sub("[□,;。、]", " ", text).split())[:MAX_QUERY_CHARS]
    return text if any(char.isalnum() for char in text) else ""


def _names(turn: Turn) -> set[str]:
    """The nickname, and whatever names the conversation has given."""
    profile = [turn.profile.nickname, *turn.profile.facts] if turn.profile else [""]
    earlier = (past.rendered or "\n".join(past.words) for past in turn.history)
    said = narrow("\n".join([turn.words, *profile, *earlier]))
    label = re.escape(narrow(note("nickname", nickname="")))
    nicknames = [narrow(profile[0]), *re.findall(rf"{label}([^\n<]+)", said)]
    # Nothing shows where the name ends in 我叫李雷想问问, so each possible length counts.
    given = (
        found["name"][:length]
        for found in cue("name").finditer(said)
        for length in range(SHORTEST_NAME, len(found["name"]) + 1)
    )
    return {name for name in (*nicknames, *given) if len(name) >= SHORTEST_NAME and f"《{name}》" not in said}
