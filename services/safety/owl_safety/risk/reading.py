"""Reading a message with the local detector."""

import asyncio

from owl_core.contracts.levels import Kind
from owl_core.contracts.payloads import Fragment
from owl_safety.policy.case import Evidence
from owl_safety.policy.state import Chat
from owl_safety.risk.detector import Detector

JOIN_SECONDS = 30
LONG_TEXT_CHARS = 600


async def assess(detector: Detector, text: str) -> Evidence:
    """Long text goes to a thread, so that it holds up nobody else's hotline."""
    long = len(text) > LONG_TEXT_CHARS
    found = await asyncio.to_thread(detector.assess, text) if long else detector.assess(text)
    return Evidence(found.kind, found.reason, text, found.near_miss)


async def judge(detector: Detector, fragment: Fragment, chat: Chat, at: float) -> Evidence:
    """The gravest reading of the message: alone, joined to those just before, or in what it quotes."""
    readings = [await assess(detector, fragment.text)]
    if earlier := [line.text for line in chat.calm_tail() if at - line.at < JOIN_SECONDS]:
        pieces = [*earlier, fragment.text[:LONG_TEXT_CHARS]]
        if (joined := detector.assess_joined(pieces)).level.is_crisis:
            readings.append(Evidence(joined.kind, joined.reason, " / ".join(pieces)))
    for aside in fragment.asides:
        if aside.kind != "quote_bot" and (quoted := await assess(detector, aside.text)).kind.level.is_crisis:
            # Someone else's words are not kept under this person's name, where their erasure cannot reach.
            theirs = Evidence(Kind.FRIEND, "quote", fragment.text)
            readings.append(theirs if aside.kind == "quote_other" else quoted)
    return max(readings, key=lambda reading: reading.kind.urgency)
