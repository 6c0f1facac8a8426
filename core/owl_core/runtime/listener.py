"""An HTTP listener that holds only so much. connections.py keeps the count."""

import asyncio
import contextlib
import resource
import socket

from aiohttp import web
from aiohttp.typedefs import Handler

from owl_core.runtime import connections
from owl_core.runtime.connections import Connection, Connections

BACKLOG = 4096
ACCEPTS_AT_ONCE = 64
FULL_PAUSE_SECONDS = 0.05
IDLE_SECONDS = 130
"""Longer than a proxy keeps an idle connection, so that the proxy is the one to close it."""
OPEN_FILES = 8192
"""Many systems start a process with 1,024, which a flood would use up before any limit here is reached."""


class Listener:
    def __init__(self, app: web.Application) -> None:
        self.sockets: list[socket.socket] = []
        self._connections = Connections()
        self._runner = web.AppRunner(
            app,
            access_log=None,
            shutdown_timeout=1,
            keepalive_timeout=IDLE_SECONDS,
            auto_decompress=False,  # A short body could otherwise swell past every bound.
        )
        app.middlewares.append(self._follow)
        app.on_response_prepare.append(self._on_response)

    async def bind(self, host: str, port: int) -> int:
        """Returns the port. Raises OSError."""
        _allow_open_files()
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
        """Until it is cancelled. Those for whom no room can be made yet wait in the kernel's queue."""
        loop, server, held = asyncio.get_running_loop(), self._runner.server, self._connections
        assert server
        while True:
            accepted = [(await loop.sock_accept(bound))[0]]
            with contextlib.suppress(OSError):  # Nobody else is waiting.
                while len(accepted) < ACCEPTS_AT_ONCE:
                    accepted.append(bound.accept()[0])
            while accepted:
                held.make_room(len(accepted))
                if (room := held.room) <= 0:
                    await asyncio.sleep(FULL_PAUSE_SECONDS)
                    continue
                entering, accepted = accepted[:room], accepted[room:]
                opening = (
                    loop.connect_accepted_socket(lambda: Connection(held, server()), s) for s in entering
                )
                await asyncio.gather(*opening, return_exceptions=True)

    async def close(self) -> None:
        for bound in self.sockets:
            bound.close()
        await self._runner.cleanup()

    @web.middleware
    async def _follow(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if not (connection := self._connections.all.get(request.protocol)):
            raise web.HTTPRequestTimeout
        request.content.on_eof(connection.request_arrived)
        try:
            return await handler(request)
        finally:
            connection.answered(read_whole=request.content.is_eof())
            # Its frames hold half a body and refer back to it, so they would wait for a collection.
            if broken := request.content.exception():
                broken.__traceback__ = None

    async def _on_response(self, request: web.Request, response: web.StreamResponse) -> None:
        if not (connection := self._connections.all.get(request.protocol)):
            return
        if isinstance(response, web.WebSocketResponse):
            connection.upgraded()
            return
        connection.body_let_go()  # A stream of events goes on long after this.
        if connection.refused or len(self._connections.all) > connections.MAX_CONNECTIONS // 2:
            response.force_close()
            response.headers["Connection"] = "close"


def _allow_open_files() -> None:
    now, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= now < OPEN_FILES:
        wanted = OPEN_FILES if most == resource.RLIM_INFINITY else min(OPEN_FILES, most)
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))
