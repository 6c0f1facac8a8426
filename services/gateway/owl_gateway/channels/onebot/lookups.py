"""Completes a QQ message with what must be asked for: the text that it quotes, forwards or says aloud."""

import asyncio
import contextlib
import dataclasses
from typing import Any

from owl_core.contracts.payloads import Aside, Picture
from owl_gateway.channels.json_values import as_id, as_text
from owl_gateway.channels.onebot.forwards import ForwardReader, author_of, whose
from owl_gateway.channels.onebot.frames import Message
from owl_gateway.channels.onebot.presence import Presence
from owl_gateway.channels.onebot.segments import Forward, read
from owl_gateway.pipeline.intake import Arrival
from owl_gateway.text import MAX_QUOTE_CHARS, lines, storable

QUOTE_SECONDS = 2.0
VOICE_SECONDS = 8.0
FORWARD_SECONDS = 4.0
MAX_LOOKUPS = 4


def plain_arrival(message: Message, at: float) -> Arrival:
    content = message.content
    return Arrival(
        message.account,
        content.text or lines("called" if content.calls_bot or content.quote else "unknown"),
        group=message.group,
        nickname=message.nickname,
        native_id=message.id,
        asides=(Aside(kind="quote_other", text=content.shared),) if content.shared else (),
        pictures=tuple(Picture(url=url) for url in content.pictures),
        at=at,
    )


class Lookups:
    """A lookup that fails or is slow costs only its own part of the message."""

    def __init__(self, presence: Presence) -> None:
        self._presence = presence
        actions = ("get_msg", "fetch_ptt_text", "get_forward_msg")
        self._slots = {action: asyncio.Semaphore(MAX_LOOKUPS) for action in actions}

    async def complete(self, message: Message, arrival: Arrival) -> Arrival:
        if message.content.quote:
            arrival = dataclasses.replace(arrival, asides=(*await self._quote(message), *arrival.asides))
        # In a group, a forward that does not call her is not hers to read.
        if message.content.forwards and (not message.group or message.content.calls_bot):
            arrival = dataclasses.replace(
                arrival, asides=(*arrival.asides, *await self._forwarded(message, message.content.forwards))
            )
        if message.content.voice and message.id:
            heard = as_text(
                (await self._ask("fetch_ptt_text", VOICE_SECONDS, message_id=int(message.id))).get("text")
            )
            arrival = dataclasses.replace(arrival, text=f"{arrival.text} {heard}".strip())
        return arrival

    async def _quote(self, message: Message) -> tuple[Aside, ...]:
        quoted = await self._ask("get_msg", QUOTE_SECONDS, message_id=int(message.content.quote))
        content, author = read(quoted.get("message"), message.bot), author_of(quoted)
        # Ids can collide, and another chat's words must not be read into this one.
        if not content.text or not _same_chat(quoted, author, message):
            return ()
        # A forward cannot hold an @, so quoting it is how she is shown one in a group.
        shown = content.forwards if message.content.calls_bot else ()
        quote = Aside(kind=whose(author, message), text=storable(content.text, MAX_QUOTE_CHARS))
        return quote, *await self._forwarded(message, shown)

    async def _forwarded(self, message: Message, forwards: tuple[Forward, ...]) -> tuple[Aside, ...]:
        # The standard calls it `id`, and NapCat `message_id`.
        reader = ForwardReader(
            message, lambda id_: self._ask("get_forward_msg", FORWARD_SECONDS, id=id_, message_id=id_)
        )
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(FORWARD_SECONDS):
                await reader.read(forwards)
        return reader.asides()

    async def _ask(self, action: str, seconds: float, **params: Any) -> dict[str, Any]:
        try:
            async with asyncio.timeout(seconds), self._slots[action]:
                return await self._presence.ask(action, seconds, **params)
        except TimeoutError:
            return {}


def _same_chat(quoted: dict[str, Any], author: str, message: Message) -> bool:
    """True unless QQ's answer shows otherwise."""
    match quoted.get("message_type"):
        case "group":
            return as_id(quoted.get("group_id")) in ("", message.group)
        case "private":
            return not message.group and author in ("", message.account, message.bot)
    return True
