"""What one network address may send. A whole school may share one, so the limits are for scripts."""

import math

from owl_core import clock
from owl_core.clock import DAY, HOUR, MINUTE
from owl_core.store import Store
from owl_core.store.rate_limits import RateLimiter, Window
from owl_gateway.settings import WebChatSettings

COUNTS = "owl:gateway:web:"
MAX_COMMAND_CHARS = 8
SCREENED_PER_MINUTE, SCREENED_PER_DAY, ALL_SCREENED_PER_MINUTE = 120, 2000, 600
"""How many messages that are past a limit are still screened for a crisis."""


class AddressLimits:
    """`address` is a keyed hash. Commands are counted apart, so that chat cannot use up /求助 and /忘记."""

    def __init__(self, store: Store, settings: WebChatSettings) -> None:
        self._limiter, self._settings = RateLimiter(store, COUNTS), settings

    async def wait(self, address: str, message: str, text: str, newcomer: str) -> int:
        """The seconds until there is room for a message, or 0. `newcomer` is its sender, if they are one."""
        settings = self._settings
        visitors = Window("visitors", address, settings.new_visitors_per_hour if newcomer else 0, HOUR)
        grant = await self._limiter.take(newcomer, [visitors])
        if not grant.full:
            windows = _windows(_what(text), address, settings.address_per_minute, settings.address_per_day)
            grant = await self._limiter.take(message, windows)
        return max(1, math.ceil(grant.at - clock.now())) if grant.full else 0

    async def may_screen(self, address: str, message: str, text: str) -> bool:
        what = f"screened-{_what(text)}"
        everyone = Window(what, "all", ALL_SCREENED_PER_MINUTE, MINUTE)
        own = _windows(what, address, SCREENED_PER_MINUTE, SCREENED_PER_DAY)
        return not (await self._limiter.take(message, [*own, everyone])).full


def _what(text: str) -> str:
    return "commands" if text[0] in "/／" and len(text) <= MAX_COMMAND_CHARS else "messages"


def _windows(what: str, address: str, per_minute: int, per_day: int) -> list[Window]:
    return [
        Window(what, f"{address}:day", per_day, DAY),
        Window(what, f"{address}:minute", per_minute, MINUTE),
    ]
