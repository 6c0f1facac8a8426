"""One WebSocket to NapCat, whichever side dialled: reports come in, actions go out."""

import asyncio
import contextlib
import itertools
import json
import time
from collections.abc import Callable
from typing import Any

import structlog
from aiohttp import ClientConnectionResetError, ClientWebSocketResponse, WSCloseCode, WSMsgType, web

from owl_core.contracts.events import Outcome
from owl_gateway.channel import Away
from owl_gateway.channels.onebot.frames import BadFrame, Report, Response, Status, parse
from owl_gateway.metrics import BAD_FRAMES

USUAL_HEARTBEAT_SECONDS = 30.0
LONGEST_HEARTBEAT_SECONDS = 300.0
MISSED_HEARTBEATS = 3
SHORTEST_SILENCE_SECONDS = 1.0
GREETING_SECONDS = 1.0
CLOSE_SECONDS = 1.0

Socket = web.WebSocketResponse | ClientWebSocketResponse

log = structlog.get_logger()


class Link:
    def __init__(self, socket: Socket) -> None:
        self._socket = socket
        self._open = True
        self._echoes = itertools.count(1)
        self._calls: dict[str, asyncio.Future[Response]] = {}
        self._heartbeat = USUAL_HEARTBEAT_SECONDS
        self._greeting: str | bytes | None = None
        self._unanswered_since: float | None = None

    async def call(self, action: str, params: dict[str, Any], seconds: float) -> Response:
        """Raises Away if nothing was written. With no answer in time, the outcome is unknown."""
        if not self.open:
            raise Away
        echo = str(next(self._echoes))
        self._unanswered_since = self._unanswered_since or time.monotonic()
        answer = self._calls[echo] = asyncio.Future[Response]()
        try:
            async with asyncio.timeout(seconds):
                await self._socket.send_str(json.dumps({"action": action, "params": params, "echo": echo}))
                return await answer
        except ClientConnectionResetError:  # aiohttp's refusal to write to a transport that is closing.
            self._open = False
            raise Away from None
        except OSError:
            return Response(echo, Outcome.UNKNOWN)
        finally:
            del self._calls[echo]

    @property
    def open(self) -> bool:
        return self._open and not self._socket.closed

    @property
    def unanswered_seconds(self) -> float:
        """How long actions have been asked for without an answer to any."""
        return time.monotonic() - self._unanswered_since if self._unanswered_since else 0

    async def welcomed(self) -> bool:
        """NapCat accepts a socket with a wrong token, and refuses it only in its first frame."""
        try:
            async with asyncio.timeout(GREETING_SECONDS):
                self._greeting = await self._next_frame()
        except TimeoutError:
            return True
        with contextlib.suppress(BadFrame):
            return self._greeting is not None and not isinstance(parse(self._greeting), Response)
        return True

    async def read(self, report: Callable[[Report], None]) -> None:
        """Returns when the socket ends or falls silent. `report` cannot wait, since answers come this way."""
        try:
            if self._greeting:
                self._take(self._greeting, report)
            while (raw := await self._next_frame()) is not None:
                self._take(raw, report)
        finally:
            self._open = False
            for echo in self._calls:
                self._answer(Response(echo, Outcome.UNKNOWN))

    async def close(self) -> None:
        with contextlib.suppress(OSError):
            async with asyncio.timeout(CLOSE_SECONDS):
                await self._socket.close()

    async def _next_frame(self) -> str | bytes | None:
        try:
            async with asyncio.timeout(max(SHORTEST_SILENCE_SECONDS, MISSED_HEARTBEATS * self._heartbeat)):
                frame = await self._socket.receive()
        except TimeoutError:
            log.warning("qq_socket_silent")
            return None
        if frame.type is WSMsgType.ERROR:
            too_big = getattr(frame.data, "code", None) == WSCloseCode.MESSAGE_TOO_BIG
            BAD_FRAMES.labels("oversize" if too_big else "malformed").inc()
        return frame.data if frame.type in (WSMsgType.TEXT, WSMsgType.BINARY) else None

    def _take(self, raw: str | bytes, report: Callable[[Report], None]) -> None:
        try:
            frame = parse(raw)
        except BadFrame as bad:
            BAD_FRAMES.labels(bad.reason).inc()
            log.warning("bad_frame", reason=bad.reason, size=len(raw))
            return
        if isinstance(frame, Response):
            self._answer(frame)
            waiting = any(not call.done() for call in self._calls.values())
            self._unanswered_since = time.monotonic() if waiting else None
        elif frame:
            if isinstance(frame, Status) and frame.interval > 0:
                self._heartbeat = min(frame.interval, LONGEST_HEARTBEAT_SECONDS)
            report(frame)

    def _answer(self, response: Response) -> None:
        if (call := self._calls.get(response.echo)) and not call.done():
            call.set_result(response)
