"""An HTTP listener that holds only so many connections.

aiohttp reads whatever every open connection has sent before any handler can refuse it, so the number of
connections is all that bounds its memory. Past the limit, a newcomer waits in the kernel's queue.
"""

import asyncio
import contextlib
import socket

from aiohttp import web

MAX_CONNECTIONS = 2048
"""Room for all the open pages, streams and long messages that the web chat allows."""
BACKLOG = 4096
ACCEPTS_AT_ONCE = 64
FULL_PAUSE_SECONDS = 0.05
IDLE_SECONDS = 130
"""Longer than a proxy keeps an idle connection, so that the proxy is the one to close it."""


class Listener:
    def __init__(self, app: web.Application) -> None:
        self.sockets: list[socket.socket] = []
        self._crowded = False
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=1, keepalive_timeout=IDLE_SECONDS)
        app.on_response_prepare.append(self._make_room)

    async def bind(self, host: str, port: int) -> int:
        """Returns the port. Raises OSError."""
        await self._runner.setup()
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
        for family, address in dict.fromkeys((each[0], each[4][0]) for each in found):
            self.sockets.append(
                bound := socket.create_server((address, port), family=family, backlog=BACKLOG)
            )
            bound.setblocking(False)
            port = bound.getsockname()[1]
        return port

    async def accept(self, bound: socket.socket) -> None:
        """Until it is cancelled."""
        loop, server = asyncio.get_running_loop(), self._runner.server
        assert server
        while True:
            if (room := MAX_CONNECTIONS - len(server.connections)) <= 0:
                await asyncio.sleep(FULL_PAUSE_SECONDS)
                continue
            accepted = [(await loop.sock_accept(bound))[0]]
            with contextlib.suppress(OSError):  # Nobody else is waiting.
                while len(accepted) < min(room, ACCEPTS_AT_ONCE):
                    accepted.append(bound.accept()[0])
            self._crowded = len(server.connections) + len(accepted) > MAX_CONNECTIONS // 2
            opening = (loop.connect_accepted_socket(server, each) for each in accepted)
            await asyncio.gather(*opening, return_exceptions=True)

    async def close(self) -> None:
        for bound in self.sockets:
            bound.close()
        await self._runner.cleanup()

    async def _make_room(self, _: web.Request, response: web.StreamResponse) -> None:
        """In a crowd, a connection is not kept for its next request."""
        if self._crowded and not isinstance(response, web.WebSocketResponse):
            response.force_close()
            response.headers["Connection"] = "close"
