"""An @ that was copied and pasted arrives as plain text, so she has to know what she is called."""

import asyncio
import re

from cachetools import TTLCache

from owl_core.clock import MINUTE
from owl_core.concurrency import KeyedLocks
from owl_gateway.channels.json_values import as_text
from owl_gateway.channels.onebot.frames import Message
from owl_gateway.channels.onebot.presence import Presence

LOOKUP_SECONDS = 1.5
KEPT_SECONDS = 10 * MINUTE
RETRY_SECONDS = 10
MAX_GROUPS = 1000


class Names:
    def __init__(self, presence: Presence) -> None:
        self._presence, self._asking = presence, KeyedLocks()
        self._known: TTLCache[str, set[str]] = TTLCache(MAX_GROUPS, KEPT_SECONDS)
        self._failed: TTLCache[str, bool] = TTLCache(MAX_GROUPS, RETRY_SECONDS)

    async def without_call(self, message: Message) -> str | None:
        """The text less its pasted @ of her, or None if it has none."""
        names = sorted({message.bot, *await self._names(message)} - {""}, key=len, reverse=True)
        # A name that ends in a letter or a digit may be only the start of someone else's.
        either = "|".join(re.escape(name) + "(?![a-z0-9])" * name[-1].isascii() for name in names)
        text, calls = re.subn(rf"[@＠] ?(?:{either})\s*", "", message.content.text, flags=re.IGNORECASE)
        return text.strip() if names and calls else None

    async def _names(self, message: Message) -> set[str]:
        place = f"{message.bot}:{message.group}"
        async with self._asking.hold(place):
            if message.bot and place not in self._known and place not in self._failed:
                member = {"group_id": int(message.group), "user_id": int(message.bot)}
                answers = await asyncio.gather(
                    self._presence.ask("get_login_info", LOOKUP_SECONDS),
                    self._presence.ask("get_group_member_info", LOOKUP_SECONDS, **member),
                )
                if names := {
                    as_text(each.get(key)).strip() for each in answers for key in ("nickname", "card")
                } - {""}:
                    self._known[place] = names
                else:
                    self._failed[place] = True
        return self._known.get(place, set())
