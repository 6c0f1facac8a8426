"""Whether QQ can be reached, by which link, and telling the operator when it cannot."""

import contextlib
import math
import time
from collections.abc import Callable
from typing import Any

import structlog

from owl_core.contracts.events import Alarm, Origin, Outcome
from owl_core.runtime.heartbeat import live_heartbeats
from owl_core.store import Store
from owl_gateway.channel import Away
from owl_gateway.channels.json_values import as_object
from owl_gateway.channels.onebot.flow import Flow
from owl_gateway.channels.onebot.frames import Response
from owl_gateway.channels.onebot.link import Link
from owl_gateway.pipeline.pacing import Ticket
from owl_gateway.storage import onebot_has_connected

ALARM_SECONDS = 60.0
STATUS_SECONDS = 5.0
PROBE_AFTER_SECONDS = 5.0
UNRESPONSIVE_SECONDS = 10.0
REDIAL_SECONDS = 3.0
"""A socket that is back this soon keeps its messages."""

log = structlog.get_logger()


class Presence:
    def __init__(self, store: Store, flow: Flow) -> None:
        self.links: list[Link] = []
        """Oldest first. A socket that died unnoticed stays here beside its successor for a while."""
        self.flow = flow
        self.logged_out = False
        self.in_use = False
        """Whether an end has connected. The listener is always on, and many schools never use it."""
        self.on_return: Callable[[], None] = lambda: None
        self._store = store
        self._started, self._left = time.monotonic(), -math.inf
        self._alarmed = False

    @property
    def connected(self) -> bool:
        return bool(self.links) or time.monotonic() - self._left < REDIAL_SECONDS

    @property
    def answering(self) -> bool:
        link = self._newest()
        return link is not None and not self.logged_out and link.unanswered_seconds < UNRESPONSIVE_SECONDS

    @property
    def online(self) -> bool:
        return self.answering and not self.flow.stalled

    @property
    def stalled(self) -> bool:
        """The socket and its heartbeats say that all is well, but nothing gets through."""
        return self._newest() is not None and not self.logged_out and not self.online

    def permits(self, ticket: Ticket) -> bool:
        return self.answering and self.flow.permits(ticket)

    async def call(self, action: str, params: dict[str, Any], seconds: float) -> Response:
        if (link := self._newest()) is None:
            raise Away
        return await link.call(action, params, seconds)

    async def ask(self, action: str, seconds: float, **params: Any) -> dict[str, Any]:
        """QQ's answer, which is empty if QQ is away, is too slow or refuses."""
        with contextlib.suppress(Away):
            return as_object((await self.call(action, params, seconds)).data)
        return {}

    def join(self, link: Link) -> None:
        log.info("qq_connected")
        self.links.append(link)
        self.in_use = True
        if self.answering:
            self._returned()

    def leave(self, link: Link) -> None:
        log.warning("qq_disconnected")
        self.links.remove(link)
        self._left = time.monotonic()

    def hear(self, online: bool) -> None:
        """What QQ says of its own login."""
        if self.logged_out == online:
            self.logged_out = not online
            log.warning("qq_login_changed", online=online)
            if online:
                self._returned()

    async def ask_status(self) -> None:
        """A new socket does not prove a new login, and the first heartbeat may be half a minute away."""
        response = await self.call("get_status", {}, STATUS_SECONDS)
        if response.outcome is not Outcome.UNKNOWN:
            self.hear(as_object(response.data).get("online") is not False)

    async def probe(self) -> None:
        """Tells one stuck action from a NapCat that answers none, and finds out when that is over."""
        link, unresponsive = self._newest(), False
        with contextlib.suppress(Away):
            while link and link is self._newest() and link.unanswered_seconds >= PROBE_AFTER_SECONDS:
                unresponsive = link.unanswered_seconds >= UNRESPONSIVE_SECONDS
                await link.call("get_status", {}, STATUS_SECONDS)
        if unresponsive and self.answering:
            self._returned()

    async def check_in_use(self) -> None:
        """Redis remembers an end that connected before this process started, or to another replica."""
        self.in_use = self.in_use or await onebot_has_connected(self._store)

    async def alarm_if_away(self) -> None:
        """Raises the alarm once for each outage, but never on an installation that QQ has not yet reached."""
        if self.online:
            self._alarmed = False
        elif not self._alarmed and (self.logged_out or self.stalled or await self._long_gone()):
            name = "qq_stalled" if self.stalled else "qq_offline"
            await self._store.publish(Alarm(cause=Origin(), name=name))
            log.error(name)
            self._alarmed = True

    async def _long_gone(self) -> bool:
        if time.monotonic() - max(self._started, self._left) < ALARM_SECONDS:
            return False
        elsewhere = any(heartbeat.flags.get("qq_online") for heartbeat in await live_heartbeats(self._store))
        return not elsewhere and await onebot_has_connected(self._store)

    def _newest(self) -> Link | None:
        return next((link for link in reversed(self.links) if link.open), None)

    def _returned(self) -> None:
        self._alarmed = False
        self.flow.start_afresh()
        self.on_return()
