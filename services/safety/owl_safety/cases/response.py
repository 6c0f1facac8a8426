"""Judging a message, and everything that follows from a high level, whoever found it."""

import asyncio

from owl_core.contracts.events import Urgency
from owl_core.contracts.levels import Kind, Level
from owl_core.contracts.payloads import Fragment
from owl_safety.cases.opening import report
from owl_safety.lines import say
from owl_safety.outbound import hotline
from owl_safety.policy.state import REPEAT_SECONDS, Chat
from owl_safety.policy.visit import Visit
from owl_safety.risk.detector import Assessment, Detector

JOIN_SECONDS = 30
LONG_TEXT_CHARS = 600


async def assess(detector: Detector, text: str) -> Assessment:
    """Long text goes to a thread, so that it holds up nobody else's hotline."""
    if len(text) > LONG_TEXT_CHARS:
        return await asyncio.to_thread(detector.assess, text)
    return detector.assess(text)


async def judge(detector: Detector, fragment: Fragment, chat: Chat, at: float) -> tuple[Assessment, str]:
    """The highest reading of the message, alone, joined to those just before, or in what it quotes.

    Also returns the text that gave that reading.
    """
    readings = [(await assess(detector, fragment.text), fragment.text)]
    if earlier := [line.text for line in chat.calm_tail() if at - line.at < JOIN_SECONDS]:
        pieces = [*earlier, fragment.text[:LONG_TEXT_CHARS]]
        if (joined := detector.assess_joined(pieces)).level.is_crisis:
            readings.append((joined, " / ".join(pieces)))
    for aside in fragment.asides:
        if aside.kind != "quote_bot" and (quoted := await assess(detector, aside.text)).level.is_crisis:
            # Someone else's words are not kept under this person's name, where their erasure cannot reach.
            theirs = Assessment(Level.HIGH, Kind.FRIEND, "quote", quoted.score, near_miss=False)
            readings.append((theirs, fragment.text) if aside.kind == "quote_other" else (quoted, aside.text))
    return max(readings, key=lambda reading: reading[0].kind.urgency)


def begin_half_hour(visit: Visit, kind: Kind) -> bool:
    """Returns whether this is worse than what was known. A group's crisis moves to the private chat."""
    worse = kind.urgency > visit.chat.crisis_at(visit.now).urgency
    visit.chat.enter_crisis(kind, visit.now)
    visit.recent.chat("", visit.now).enter_crisis(kind, visit.now)
    return worse


async def respond(
    visit: Visit,
    kind: Kind,
    reason: str,
    text: str,
    *,
    reply_coming: bool,
    flooding: bool = False,
    asked: bool = False,
) -> None:
    """The case, the page and the hotline. Only a flood that brings nothing worse is thinned out."""
    alarming = kind.level.is_crisis
    worse = alarming and begin_half_hour(visit, kind)
    paged = (alarming or asked) and await report(visit, kind, reason, text, asked=asked, flooding=flooding)
    thinned = flooding and not worse and visit.now - visit.activity.hotline_at < REPEAT_SECONDS
    owed = hotline.earns_hotline(visit.settings, kind) and not thinned
    if owed:
        hotline.issue(visit, kind, paged=paged, reply_coming=reply_coming)
    if visit.cause.group and (asked or (alarming and (owed or reply_coming))):
        _tell_group(visit)


def _tell_group(visit: Visit) -> None:
    """Sparingly, since each line draws the group's eyes to the student."""
    if visit.now - visit.chat.neutral_at >= REPEAT_SECONDS:
        visit.chat.neutral_at = visit.now
        visit.outbox.add(say("group_neutral"), urgency=Urgency.EPISODE)
