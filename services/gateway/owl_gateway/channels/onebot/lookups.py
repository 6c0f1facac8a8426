"""Completes a QQ message with what must be asked for: the text that it quotes, or says aloud."""

import asyncio
import dataclasses
from typing import Any, Literal

from owl_core.contracts.events import Outcome
from owl_core.contracts.payloads import Aside, Picture
from owl_gateway.channel import Away
from owl_gateway.channels.onebot.frames import Message
from owl_gateway.channels.onebot.presence import Presence
from owl_gateway.channels.onebot.segments import as_id, as_object, as_text, read
from owl_gateway.pipeline.intake import Arrival
from owl_gateway.text import MAX_QUOTE_CHARS, lines, storable

QUOTE_SECONDS = 2.0
VOICE_SECONDS = 8.0
MAX_LOOKUPS = 4


def plain_arrival(message: Message, at: float) -> Arrival:
    content = message.content
    return Arrival(
        message.account,
        content.text or lines("called" if content.calls_bot or content.quote else "unknown"),
        group=message.group,
        nickname=message.nickname,
        native_id=message.id,
        pictures=tuple(Picture(url=url) for url in content.pictures),
        at=at,
    )


class Lookups:
    """A lookup that fails or is slow costs only its own part of the message."""

    def __init__(self, presence: Presence) -> None:
        self._presence = presence
        self._slots = {action: asyncio.Semaphore(MAX_LOOKUPS) for action in ("get_msg", "fetch_ptt_text")}

    async def complete(self, message: Message, arrival: Arrival) -> Arrival:
        if message.content.quote and (quote := await self._quote(message)):
            arrival = dataclasses.replace(arrival, asides=(quote,))
        if message.content.voice and message.id:
            heard = as_text((await self._ask("fetch_ptt_text", message.id, VOICE_SECONDS)).get("text"))
            arrival = dataclasses.replace(arrival, text=f"{arrival.text} {heard}".strip())
        return arrival

    async def _quote(self, message: Message) -> Aside | None:
        quoted = await self._ask("get_msg", message.content.quote, QUOTE_SECONDS)
        text = storable(read(quoted.get("message"), message.bot).text, MAX_QUOTE_CHARS)
        author = as_id(as_object(quoted.get("sender")).get("user_id")) or as_id(quoted.get("user_id"))
        # Ids can collide, and another chat's words must not be read into this one.
        if not text or not _same_chat(quoted, author, message):
            return None
        kind: Literal["quote_own", "quote_bot", "quote_other"] = "quote_other"
        if author and author in (message.account, message.bot):
            kind = "quote_own" if author == message.account else "quote_bot"
        return Aside(kind=kind, text=text)

    async def _ask(self, action: str, message_id: str, seconds: float) -> dict[str, Any]:
        try:
            async with asyncio.timeout(seconds), self._slots[action]:
                response = await self._presence.call(action, {"message_id": int(message_id)}, seconds)
        except (TimeoutError, Away):
            return {}
        return as_object(response.data) if response.outcome is Outcome.SENT else {}


def _same_chat(quoted: dict[str, Any], author: str, message: Message) -> bool:
    """True unless QQ's answer shows otherwise."""
    match quoted.get("message_type"):
        case "group":
            return as_id(quoted.get("group_id")) in ("", message.group)
        case "private":
            return not message.group and author in ("", message.account, message.bot)
    return True
