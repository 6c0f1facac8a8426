"""Whether QQ can be reached, by which link, and telling the operator when it cannot."""

import asyncio
import time
from collections.abc import Callable
from typing import Any

import structlog

from owl_core.events import Alarm, Cause, Outcome
from owl_core.store import Store
from owl_gateway.channel import Away
from owl_gateway.onebot.frames import Response
from owl_gateway.onebot.link import Link
from owl_gateway.onebot.segments import as_object
from owl_gateway.storage import HEARD

ALARM_SECONDS = 60.0
STATUS_SECONDS = 5.0

log = structlog.get_logger()


class Presence:
    def __init__(self, store: Store) -> None:
        self.links: list[Link] = []
        """Oldest first. A socket that died unnoticed stays here beside its successor for a while."""
        self.logged_out = False
        self.on_return: Callable[[], None] = lambda: None
        self._store = store
        self._changed = asyncio.Event()
        self._left = time.monotonic()
        self._alarmed = False

    @property
    def online(self) -> bool:
        return not self.logged_out and any(link.open for link in self.links)

    async def wait_until_online(self) -> None:
        while not self.online:
            self._changed.clear()
            await self._changed.wait()

    async def call(self, action: str, params: dict[str, Any], seconds: float) -> Response:
        for link in reversed(self.links):
            if link.open:
                return await link.call(action, params, seconds)
        raise Away

    def join(self, link: Link) -> None:
        log.info("qq_connected")
        self.links.append(link)
        if self.online:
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

    async def alarm_if_away(self) -> None:
        """Once per outage. An installation that QQ has never reached is not having one."""
        if self.online or self._alarmed:
            return
        long_gone = time.monotonic() - self._left >= ALARM_SECONDS
        if self.logged_out or (long_gone and await self._store.read(HEARD)):
            await self._store.publish(Alarm(cause=Cause(), name="qq_offline"))
            self._alarmed = not self.online

    def _returned(self) -> None:
        self._alarmed = False
        self._changed.set()
        self.on_return()
