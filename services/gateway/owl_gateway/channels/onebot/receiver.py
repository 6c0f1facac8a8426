"""Acts on what QQ reports, keeping each chat in the order in which it arrived."""

import asyncio
import contextlib
from typing import Any

from owl_core.concurrency import KeyedLocks
from owl_gateway.channel import Away
from owl_gateway.channels.onebot.catch_up import CatchUp
from owl_gateway.channels.onebot.frames import FriendRequest, Message, Recall, Report, Status
from owl_gateway.channels.onebot.link import Link
from owl_gateway.channels.onebot.lookups import Lookups, plain_arrival
from owl_gateway.channels.onebot.presence import Presence
from owl_gateway.channels.onebot.sender import QQChannel
from owl_gateway.metrics import MESSAGES
from owl_gateway.pipeline.intake import Arrival, Intake, clock
from owl_gateway.pipeline.tasks import Tasks
from owl_gateway.settings import OneBotSettings

MAX_IN_FLIGHT = 4000
MAX_ACTIONS = 256
ACTION_SECONDS = 5.0
MAX_LINKS = 4


class Receiver:
    def __init__(
        self,
        settings: OneBotSettings,
        presence: Presence,
        channel: QQChannel,
        intake: Intake,
        lookups: Lookups,
        catch_up: CatchUp,
    ) -> None:
        self._settings, self._presence, self._intake = settings, presence, intake
        self._channel, self._lookups, self._catch_up = channel, lookups, catch_up
        self._chats = KeyedLocks()
        self._messages, self._actions = Tasks(MAX_IN_FLIGHT), Tasks(MAX_ACTIONS)

    async def serve(self, link: Link) -> None:
        """Until the socket ends."""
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
                arrival = plain_arrival(report, clock.stamp())
                if not self._messages.start(self._accept(report, arrival)) and _surely_addressed(report):
                    self._intake.refuse(arrival)
            case Message():
                MESSAGES.labels("unaddressed").inc()
            case Recall() if self._serves(report.group):
                self._messages.start(self._recall(report))
            case Status():
                self._presence.hear(report.online)
            case FriendRequest() if self._settings.friend_requests != "manual":
                approve = self._settings.friend_requests == "accept"
                self._actions.start(self._act("set_friend_add_request", flag=report.flag, approve=approve))

    def _serves(self, group: str) -> bool:
        return not group or not self._settings.groups or group in self._settings.groups

    def _may_be_addressed(self, message: Message) -> bool:
        """A quote with no @ at all is meant for her if it turns out to quote her."""
        if message.account == message.bot or not self._serves(message.group):
            return False
        return _surely_addressed(message) or bool(message.content.quote and not message.content.calls_others)

    async def _accept(self, message: Message, arrival: Arrival) -> None:
        # Started before the chat's turn is awaited, so that the waits of several lookups do not add up.
        asking = message.content.quote or message.content.voice
        lookup = asyncio.create_task(self._lookups.complete(message, arrival)) if asking else None
        async with self._chats.hold(f"{message.account}:{message.group}"):
            arrival = await lookup if lookup else arrival
            if not _surely_addressed(message) and all(aside.kind != "quote_bot" for aside in arrival.asides):
                MESSAGES.labels("unaddressed").inc()
                return
            if not message.group:
                await self._catch_up.let_older_ones_pass(message.account)
            if await self._intake.accept(arrival) and not message.group:
                self._actions.start(self._channel.show_typing(message.account))

    async def _recall(self, recall: Recall) -> None:
        async with self._chats.hold(f"{recall.account}:{recall.group}"):
            await self._intake.recall(recall.account, recall.group, recall.id)

    async def _act(self, action: str, **params: Any) -> None:
        with contextlib.suppress(Away):
            await self._presence.call(action, params, ACTION_SECONDS)


def _surely_addressed(message: Message) -> bool:
    return not message.group or message.content.calls_bot
