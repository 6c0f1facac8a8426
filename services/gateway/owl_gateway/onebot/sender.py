"""QQ as a channel: how a letter becomes OneBot actions."""

from typing import Any

from owl_core.events import QQ, Outbound, Outcome, Progress, Route
from owl_core.records import MINUTE
from owl_gateway.channel import Away, Parcel, Priority
from owl_gateway.onebot.pacing import Pacer
from owl_gateway.onebot.presence import Presence
from owl_gateway.text import split

MAX_PART_CHARS = 1500
SEND_SECONDS = 15.0
"""NapCat gives up by itself after about ten."""


class QQChannel:
    name = QQ
    outage_gap_seconds = MINUTE

    def __init__(self, presence: Presence, pacer: Pacer) -> None:
        self._presence, self._pacer = presence, pacer

    @property
    def online(self) -> bool:
        return self._presence.online

    async def turn(self, priority: Priority) -> None:
        await self._pacer.turn(priority)

    def observe(self, event: Outbound | Progress) -> None:
        """QQ shows letters and nothing else."""

    async def send(self, parcel: Parcel) -> Outcome:
        group = parcel.cause.group
        outcome = await self._send_parts(parcel, group if parcel.route is Route.CHAT else "")
        if outcome is Outcome.FAILED and group and parcel.route is Route.PRIVATE_ELSE_CHAT:
            await self.turn(parcel.priority)
            return await self._send_parts(parcel, group)
        return outcome

    async def _send_parts(self, parcel: Parcel, group: str) -> Outcome:
        """A letter of which only some parts arrived is neither sent nor failed."""
        account = parcel.letter.account
        first, *rest = split(parcel.letter.text, MAX_PART_CHARS)
        outcome = await self._send_text(account, group, first)
        while rest and outcome is not Outcome.FAILED:
            await self.turn(parcel.priority)
            try:
                if await self._send_text(account, group, rest[0]) is not Outcome.SENT:
                    outcome = Outcome.UNKNOWN
            except Away:
                continue
            del rest[0]
        return outcome

    async def _send_text(self, account: str, group: str, text: str) -> Outcome:
        if not self.online:
            raise Away
        return (await self._presence.call(*_action(account, group, text), SEND_SECONDS)).outcome


def _action(account: str, group: str, text: str) -> tuple[str, dict[str, Any]]:
    """Always segments, because NapCat would run the CQ codes in a string.

    A private send never names a group: NapCat would post it there if it could not find the person.
    """
    if not group:
        return "send_private_msg", {"user_id": int(account), "message": [_text(text)]}
    mention = {"type": "at", "data": {"qq": account}}
    return "send_group_msg", {"group_id": int(group), "message": [mention, _text(f" {text}")]}


def _text(text: str) -> dict[str, Any]:
    return {"type": "text", "data": {"text": text}}
