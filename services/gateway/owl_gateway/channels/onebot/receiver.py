"""Acts on what QQ reports, keeping each chat in the order in which it arrived."""

import asyncio
import dataclasses

from cachetools import TTLCache

from owl_core.concurrency import KeyedLocks
from owl_gateway.channels.onebot.catch_up import CatchUp
from owl_gateway.channels.onebot.frames import (
    Ban,
    FriendRequest,
    InputStatus,
    Message,
    Recall,
    Report,
    Status,
)
from owl_gateway.channels.onebot.link import Link
from owl_gateway.channels.onebot.lookups import Lookups, plain_arrival
from owl_gateway.channels.onebot.mutes import Mutes
from owl_gateway.channels.onebot.names import Names
from owl_gateway.channels.onebot.presence import Presence
from owl_gateway.channels.onebot.sender import QQChannel
from owl_gateway.metrics import MESSAGES
from owl_gateway.pipeline.intake import Arrival, Intake, stamp
from owl_gateway.pipeline.tasks import Tasks
from owl_gateway.settings import OneBotSettings
from owl_gateway.text import lines

MAX_IN_FLIGHT = 4000
MAX_ACTIONS = 256
ACTION_SECONDS = 5.0
MAX_LINKS = 4
BURST_SECONDS = 15.0
"""For this long after a message, typing may be the rest of it."""
TYPING_GAP_SECONDS = 1.0


class Receiver:
    def __init__(
        self,
        settings: OneBotSettings,
        presence: Presence,
        channel: QQChannel,
        intake: Intake,
        lookups: Lookups,
        catch_up: CatchUp,
        mutes: Mutes,
    ) -> None:
        self._settings, self._presence, self._intake = settings, presence, intake
        self._channel, self._lookups, self._catch_up = channel, lookups, catch_up
        self._mutes, self._names = mutes, Names(presence)
        self._chats = KeyedLocks()
        self._wrote: TTLCache[str, bool] = TTLCache(MAX_IN_FLIGHT, BURST_SECONDS)
        self._typed: TTLCache[str, bool] = TTLCache(MAX_IN_FLIGHT, TYPING_GAP_SECONDS)
        self._messages, self._actions = Tasks(MAX_IN_FLIGHT), Tasks(MAX_ACTIONS)

    async def serve(self, link: Link) -> None:
        """Takes QQ's reports from a link until its socket ends."""
        presence = self._presence
        for oldest in presence.links[: 1 - MAX_LINKS]:
            self._actions.start(oldest.close())
        presence.join(link)
        if presence.logged_out:
            self._actions.start(presence.ask_status())
        try:
            await link.read(self._take)
        finally:
            presence.leave(link)
            await link.close()

    async def close(self) -> None:
        await asyncio.gather(*(link.close() for link in self._presence.links))
        await asyncio.gather(self._messages.close(), self._actions.close())

    def _take(self, report: Report) -> None:
        match report:
            case Message() if self._may_be_addressed(report):
                self._catch_up.saw_live(report)
                arrival = plain_arrival(report, stamp())
                if self._mutes.silences(report):
                    arrival = dataclasses.replace(arrival, hindrance="muted")
                if not report.group:
                    self._wrote[report.account] = True
                    self._typed.pop(report.account, None)
                if not self._messages.start(self._accept(report, arrival)) and _surely_addressed(report):
                    self._intake.refuse(arrival)
            case Message():
                MESSAGES.labels("unaddressed").inc()
            case Recall() if self._serves(report.group):
                self._messages.start(self._recall(report))
            case Ban():
                self._mutes.hear(report)
            case InputStatus() if report.account in self._wrote and report.account not in self._typed:
                self._typed[report.account] = True
                self._actions.start(self._typing(report.account))
            case Status():
                self._presence.hear(report.online)
            case FriendRequest() if self._settings.friend_requests != "manual":
                answer = {"flag": report.flag, "approve": self._settings.friend_requests == "accept"}
                self._actions.start(self._presence.ask("set_friend_add_request", ACTION_SECONDS, **answer))

    def _serves(self, group: str) -> bool:
        return not group or not self._settings.groups or group in self._settings.groups

    def _may_be_addressed(self, message: Message) -> bool:
        """A quote with no @ is for her if it turns out to quote her, and a pasted @ if it names her."""
        if message.account == message.bot or not self._serves(message.group):
            return False
        content = message.content
        return (
            _surely_addressed(message)
            or _has_pasted_call(message)
            or bool(content.quote and not content.calls_others)
        )

    async def _accept(self, message: Message, arrival: Arrival) -> None:
        # Started before the chat's turn is awaited, so that the waits of several lookups do not add up.
        content = message.content
        asking = content.quote or content.voice or content.forwards or not _surely_addressed(message)
        lookup = asyncio.create_task(self._complete(message, arrival)) if asking else None
        async with self._chats.hold(f"{message.account}:{message.group}"):
            if not (whole := await lookup if lookup else arrival):
                MESSAGES.labels("unaddressed").inc()
                return
            if not message.group:
                await self._catch_up.let_older_ones_pass(message.account)
            if await self._intake.accept(whole) and not message.group:
                self._actions.start(self._channel.show_typing(message.account))

    async def _complete(self, message: Message, arrival: Arrival) -> Arrival | None:
        """None if it turns out not to be for her."""
        pasted = _has_pasted_call(message) and not _surely_addressed(message)
        if pasted and (rest := await self._names.without_call(message)) is not None:
            message = dataclasses.replace(
                message, content=dataclasses.replace(message.content, calls_bot=True)
            )
            arrival = dataclasses.replace(arrival, text=rest or lines("called"))
        if not _surely_addressed(message) and (message.content.calls_others or not message.content.quote):
            return None
        arrival = await self._lookups.complete(message, arrival)
        return (
            arrival
            if _surely_addressed(message) or any(aside.kind == "quote_bot" for aside in arrival.asides)
            else None
        )

    async def _typing(self, account: str) -> None:
        async with self._chats.hold(f"{account}:"):
            await self._intake.typing(account)

    async def _recall(self, recall: Recall) -> None:
        async with self._chats.hold(f"{recall.account}:{recall.group}"):
            await self._intake.recall(recall.account, recall.group, recall.id)


def _surely_addressed(message: Message) -> bool:
    return not message.group or message.content.calls_bot


def _has_pasted_call(message: Message) -> bool:
    text = message.content.text.replace(lines("mention"), "")
    return "@" in text or "＠" in text
