"""Gets one text into one chat by the cheapest way that is open: a reply, unprompted, or a wake-up."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from owl_core.contracts.events import Way
from owl_gateway.channel import Away
from owl_gateway.channels.official.api import Api, Down
from owl_gateway.channels.official.codes import Trouble, Verdict
from owl_gateway.channels.official.health import Health
from owl_gateway.channels.official.slots import Chat, Slots

RETRY_SECONDS = (0.5, 1.0, 2.0)
RATE_LIMIT_SECONDS = (*RETRY_SECONDS, 4.0, 8.0, 16.0, 30.0)
"""They add up to the minute that the platform counts by."""
MAX_CLASHES = 4
_CLIMBS_ON = (Verdict.NEXT_WAY, Verdict.SLOT_GONE, Verdict.WAIT, Verdict.TEMPORARY)


@dataclass(frozen=True)
class Attempt:
    chat: Chat
    name: str
    """The same for every try of one message, after a restart too."""
    text: str
    hotline: bool = False
    wakes: bool = False
    """Whether it may use the one wake-up message that the platform allows for this person."""
    hurried: bool = False
    """Someone else should be tried rather than wait out a rate limit."""


class Ladder:
    def __init__(self, api: Api, slots: Slots, health: Health) -> None:
        self._api, self._slots, self._health = api, slots, health

    async def climb(self, attempt: Attempt) -> tuple[Verdict, Way]:
        """The verdict of the last way that was tried. Raises Away if nothing can have been sent."""
        if (verdict := await self._reply(attempt)) not in _CLIMBS_ON:
            return verdict, "reply"
        if (verdict := await self._post(attempt, {})) not in _CLIMBS_ON or not attempt.wakes:
            return verdict, "unprompted"
        return await self._post(attempt, {"is_wakeup": True}), "wake_up"

    async def _reply(self, attempt: Attempt) -> Verdict:
        chat, tried, clashes = attempt.chat, set[str](), 0
        while claim := await self._slots.claim(chat, f"{attempt.name} {clashes}", attempt.hotline, tried):
            verdict = await self._post(attempt, {claim.field: claim.id, "msg_seq": claim.seq}, claim.again)
            if verdict is Verdict.DUPLICATE and clashes < MAX_CLASHES:
                clashes += 1  # Another message had this pair, and Redis has lost the record of it.
            elif verdict in (Verdict.SLOT_GONE, Verdict.DUPLICATE):
                tried.add(claim.id)
                await self._slots.drop(chat, claim.id)
            else:
                return verdict
        return Verdict.SLOT_GONE

    async def _post(self, attempt: Attempt, way: dict[str, Any], again: bool = False) -> Verdict:
        """Sends by one way. In doubt only a reply is repeated, since only its duplicate is refused."""
        chat, is_reply, in_doubt = attempt.chat, "msg_seq" in way, False
        path = f"/v2/groups/{chat.group}/messages" if chat.group else f"/v2/users/{chat.account}/messages"
        for tries in range(len(RATE_LIMIT_SECONDS) + 1):
            try:
                verdict, _ = await self._api.call(
                    "POST", path, {"msg_type": 0, "content": attempt.text, **way}
                )
            except Down as down:
                self._health.send_failed(down.trouble)
                if in_doubt:
                    return Verdict.IN_DOUBT
                raise Away from None
            if verdict is Verdict.DUPLICATE and (again or tries):
                verdict = Verdict.DONE
            in_doubt |= verdict is Verdict.IN_DOUBT
            if tries >= len(pauses := _pauses(verdict, attempt, is_reply=is_reply)):
                break
            await asyncio.sleep(pauses[tries])
        if verdict is Verdict.IN_DOUBT:
            self._health.send_failed(Trouble.OFFLINE)
        else:
            self._health.send_answered()
        return Verdict.IN_DOUBT if in_doubt and verdict is not Verdict.DONE else verdict


def _pauses(verdict: Verdict, attempt: Attempt, *, is_reply: bool) -> Sequence[float]:
    if verdict is Verdict.WAIT and not attempt.hurried:
        return RATE_LIMIT_SECONDS
    repeatable = verdict in (Verdict.WAIT, Verdict.TEMPORARY) or (verdict is Verdict.IN_DOUBT and is_reply)
    return RETRY_SECONDS if repeatable else ()
