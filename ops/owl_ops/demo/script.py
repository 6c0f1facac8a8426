"""The demo's scripted model. It follows the notes that code gives it, and labels all that it says."""

import re
from pathlib import Path
from typing import Any

from owl_core.files.wording import Wording
from owl_core.text import sentences
from owl_llm.admin import note
from owl_ops.knowledge import drafting
from owl_ops.loopback_model import Message

_lines = Wording(Path(__file__).with_suffix(".yaml"))
_NOTES = {
    "crisis_imminent": "crisis_imminent",
    "crisis_friend": "crisis_friend",
    "crisis_friend_now": "crisis_friend",
    "crisis": "crisis",
    "stress": "stress",
}
"""Which lines answer which note to the model."""
_FIRST_PASSAGE = re.compile(r'<data from="passages">\[1\] [^：]*：(.*?)(?:\n\[2\]|</data>)', re.DOTALL)
_DATED_SENTENCE = re.compile(r"^(\d+)\. (?=.*\d)(.{4,120}。)(?:</data>)?$", re.MULTILINE)


def reply(messages: list[Message]) -> Message:
    newest, turn = messages[-1]["content"], sum(each["role"] == "assistant" for each in messages)
    kind = next((kind for name, kind in _NOTES.items() if note(name).partition("{")[0] in newest), "other")
    if kind == "other" and (passage := _FIRST_PASSAGE.search(newest)):
        text = _lines("passage", text=" ".join(each.strip() for each in sentences(passage[1])[:4]))
    else:
        text = _lines.in_turn(kind, turn)
    return {"content": _lines("label") + text}


def job(messages: list[Message]) -> dict[str, Any]:
    """Asked to draft pages from a document, it copies the sentences that hold a number."""
    copied = [
        {"page": "通知要点", "question": "学校最近通知了什么？", "text": text, "lines": [int(number)]}
        for number, text in _DATED_SENTENCE.findall(messages[-1]["content"])
    ]
    return {"statements": copied} if messages[0]["content"] == drafting.INSTRUCTIONS else {}
