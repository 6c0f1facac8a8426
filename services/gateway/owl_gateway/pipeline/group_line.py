"""A group never reads a crisis. It gets one fixed line, however many messages were meant for the student."""

from collections.abc import Awaitable, Callable

from cachetools import TTLCache

from owl_core import clock
from owl_core.clock import MINUTE
from owl_core.concurrency import KeyedLocks
from owl_core.contracts.events import MessageKind, Outcome
from owl_gateway.channel import Report, SendRequest
from owl_gateway.text import lines

GAP_SECONDS = 5 * MINUTE
HOTLINE_GAP_SECONDS = 50.0
MAX_CHATS = 10_000

Post = Callable[[str], Awaitable[Outcome]]


class GroupLine:
    def __init__(self) -> None:
        self._told: TTLCache[str, float] = TTLCache(MAX_CHATS, GAP_SECONDS)
        self._telling = KeyedLocks()

    async def say_unreachable(self, request: SendRequest, post: Post) -> Report:
        """The line has the numbers, so it stands for anything but a reply."""
        gap = HOTLINE_GAP_SECONDS if request.kind is MessageKind.HOTLINE else GAP_SECONDS
        outcome = await self._say("unreachable", request, post, gap)
        return Report(Outcome.FAILED if request.kind is MessageKind.REPLY else outcome, "group")

    async def say_moved(self, request: SendRequest, post: Post) -> None:
        await self._say("moved", request, post, GAP_SECONDS)

    async def _say(self, line: str, request: SendRequest, post: Post, gap: float) -> Outcome:
        async with self._telling.hold(told := f"{line} {request.cause.chat}"):
            if request.cause.at - (self._told.get(told) or 0) < gap:
                return Outcome.SENT
            if (outcome := await post(lines(line))) is Outcome.SENT:
                self._told[told] = clock.now()
            return outcome
