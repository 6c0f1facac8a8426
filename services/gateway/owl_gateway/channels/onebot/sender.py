"""QQ as a channel: how a message becomes OneBot actions."""

import contextlib
import time
from typing import Any

from owl_core.clock import MINUTE
from owl_core.contracts.channels import QQ
from owl_core.contracts.events import MessageKind, Outbound, Outcome, Priority, Progress, Route
from owl_gateway.channel import Away, Report, SendRequest
from owl_gateway.channels.json_values import as_id, as_object
from owl_gateway.channels.onebot.presence import Presence
from owl_gateway.pipeline.group_line import GroupLine
from owl_gateway.pipeline.pacing import Pacer, Ticket
from owl_gateway.text import MAX_SEND_CHARS, lines, split

SEND_SECONDS = 12.0
"""NapCat gives up by itself after about ten."""
LOOKUP_SECONDS = 4.0
TYPING_SECONDS = 5.0


class QQChannel:
    name = QQ
    outage_gap_seconds = MINUTE

    def __init__(self, presence: Presence, pacer: Pacer, gap_seconds: float) -> None:
        self._presence, self._pacer, self._gap = presence, pacer, gap_seconds
        self._group_line = GroupLine()
        self._typed_at = 0.0

    @property
    def online(self) -> bool:
        return self._presence.online

    @property
    def connected(self) -> bool:
        return self._presence.connected

    async def turn(self, priority: Priority) -> None:
        await self._pacer.turn(Ticket(priority, MessageKind.FIXED))

    def observe(self, event: Outbound | Progress) -> None:
        """QQ shows messages and nothing else."""

    async def show_typing(self, account: str) -> None:
        """Shows that she is typing, but only when no send is waiting or under way."""
        flow, now = self._presence.flow, time.monotonic()
        busy = self._gap and (flow.in_flight or self._pacer.waiting() or now - self._typed_at < self._gap)
        if self.online and not busy:
            self._typed_at = now
            with flow.action():
                await self._presence.ask(
                    "set_input_status", TYPING_SECONDS, user_id=int(account), event_type=1
                )

    async def send(self, parcel: SendRequest) -> Outcome | Report:
        if parcel.cause.group and parcel.route is Route.CHAT:
            return await self._send_parts(parcel, parcel.letter.text, in_group=True)
        outcome = await self._send_parts(parcel, parcel.letter.text, in_group=False)
        if outcome is Outcome.SENT or not parcel.cause.group or parcel.route is not Route.PRIVATE_ELSE_CHAT:
            return outcome
        if outcome is Outcome.FAILED:
            return await self._fall_back_to_group(parcel)
        # In doubt, only the numbers are worth the group's attention, and only while QQ answers at all.
        if parcel.kind in (MessageKind.HOTLINE, MessageKind.FIXED) and self._presence.answering:
            with contextlib.suppress(Away):
                if (await self._fall_back_to_group(parcel)).outcome is Outcome.SENT:
                    return Outcome.SENT
        return outcome

    async def _fall_back_to_group(self, request: SendRequest) -> Report:
        async def post(line: str) -> Outcome:
            await self._pacer.turn(Ticket(request.priority, MessageKind.HOTLINE, request.cause.at))
            return await self._send_parts(request, line, in_group=True)

        if request.kind is MessageKind.NOTICE or request.priority is Priority.OUTAGE:
            await self._next_turn(request)
            return Report(await self._send_parts(request, request.letter.text, in_group=True))
        return await self._group_line.say_unreachable(request, post)

    async def _send_parts(self, request: SendRequest, text: str, *, in_group: bool) -> Outcome:
        """A message of which only some parts arrived is neither sent nor failed."""
        send = self._send_in_group if in_group else self._send_in_private
        first, *rest = split(text, MAX_SEND_CHARS)
        outcome = await send(request, first)
        while rest and outcome is not Outcome.FAILED:
            await self._next_turn(request)
            try:
                sent = await send(request, rest[0])
            except Away:
                continue
            part = rest.pop(0)
            outcome = outcome if sent is Outcome.SENT else Outcome.UNKNOWN
            if (
                sent is Outcome.FAILED
                and request.kind is MessageKind.REPLY
                and lines("cut") not in (part, *rest)
            ):
                rest.append(lines("cut"))
        return outcome

    async def _send_in_group(self, request: SendRequest, text: str) -> Outcome:
        mention = {"type": "at", "data": {"qq": request.letter.account}}
        message = [mention, _text(f" {text}")]
        return await self._call("send_group_msg", group_id=int(request.cause.group), message=message)

    async def _send_in_private(self, request: SendRequest, text: str) -> Outcome:
        """Only `group_id` opens a temporary chat, but NapCat posts in that group if its own lookup fails."""
        to = {"user_id": int(request.letter.account), "message": [_text(text)]}
        outcome = await self._call("send_private_msg", **to)
        if outcome is not Outcome.FAILED or not request.cause.group:
            return outcome
        await self._next_turn(request)
        if not await self._is_member(request.letter.account, request.cause.group):
            return Outcome.FAILED
        return await self._call("send_private_msg", **to, group_id=int(request.cause.group))

    async def _is_member(self, account: str, group: str) -> bool:
        params = {"group_id": int(group), "user_id": int(account)}
        with self._presence.flow.action():
            response = await self._presence.call("get_group_member_info", params, LOOKUP_SECONDS)
        return response.outcome is Outcome.SENT and as_id(as_object(response.data).get("user_id")) == account

    async def _next_turn(self, request: SendRequest) -> None:
        """Waits to send again, ahead of others of its priority, since it has waited once already."""
        await self._pacer.turn(Ticket(min(request.priority, Priority.ORDINARY), request.kind, since=0))

    async def _call(self, action: str, **params: Any) -> Outcome:
        presence, began = self._presence, time.monotonic()
        if not presence.answering:
            raise Away
        with presence.flow.action():
            response = await presence.call(action, params, SEND_SECONDS)
        if response.outcome is Outcome.UNKNOWN or response.network_down:
            presence.flow.unconfirmed()
        else:
            presence.flow.answered(time.monotonic() - began)
        if response.network_down:
            raise Away
        return response.outcome


def _text(text: str) -> dict[str, Any]:
    """Text as a segment, because NapCat would run any CQ codes in a plain string."""
    return {"type": "text", "data": {"text": text}}
