"""What she was given to write a reply from, so that the reviewer and the gate can hold her to it."""

import html
import re
from collections.abc import Sequence

from owl_core.personas import Persona
from owl_llm.knowledge.passage import Passage
from owl_llm.prompt import fences
from owl_llm.prompt.layout import Prompt

RECENT_MESSAGES = 6
"""Three turns. A follow-up question is often answered from the passages of the question before."""

_FIGURE = re.compile(r"(?<!\d)(?!(?:1235[56]|1[12]0)(?!\d))\d[\d:：-]{2,}")


def sources_of(
    reply: str, prompt: Prompt, persona: Persona, passages: Sequence[Passage], results: Sequence[str]
) -> tuple[str, ...]:
    """Of the persona, which is long and may name a room or a number, only the lines with her figures."""
    figures = _FIGURE.findall(reply)
    own = [line for line in persona.prompt.splitlines() if any(figure in line for figure in figures)]
    asked = [
        each["content"] for each in prompt.messages[1:][-RECENT_MESSAGES - 1 :] if each["role"] == "user"
    ]
    shown = [
        html.unescape(text)
        for content in asked
        for name, text in fences.data_in(content)
        if name != "profile"
    ]
    found = [
        f"{each.source}：{each.text}" for each in passages if not any(each.text in text for text in shown)
    ]
    return tuple(dict.fromkeys([*own, *shown, *found, *results]))
