"""Bounds the connections and the bytes that a listener has in hand, before aiohttp parses any.

Left alone, aiohttp reads all that every connection sends, whether or not a handler will refuse it. Here a
request may send a short allowance at once, and the rest only in its turn. Until then its bytes stay with the
kernel, which slows the sender. When room runs out, those who have kept OWL waiting longest are dropped, so a
flood cannot keep out a short message.
"""

import asyncio
import time
from itertools import islice
from typing import Any, cast

SHORT_BYTES = 10 * 1024
"""A head and a body of 8 KiB, which is some 2,700 Chinese characters."""
LONG_AT_ONCE = 16
MAX_CONNECTIONS = 2048
"""Room for all the open pages, streams and long messages that the web chat allows."""
MAX_UNFINISHED = 896
"""Of those, the ones that are idle, or have yet to send a whole request."""
SAFE_IN_QUEUE = 640
"""While no more than this many wait for a turn, none of them is dropped."""
GRACE_SECONDS = 0.5
TICK_SECONDS = 0.25
PATIENCE_TICKS, BYTES_PER_TICK = 4, 4096
"""While others wait, a sender loses its turn after a second's silence, or at under 16 KiB a second."""

_BUFFER = memoryview(bytearray(64 * 1024))
"""Shared, because the event loop hands each read over before it makes the next."""


class Connections:
    def __init__(self) -> None:
        self.all: dict[asyncio.Protocol, Connection] = {}
        """By aiohttp's protocol."""
        self.unfinished: dict[Connection, float] = {}
        """Since when, oldest first."""
        self._queue: dict[Connection, None] = {}
        self._turns: set[Connection] = set()
        self._watch: asyncio.TimerHandle | None = None

    @property
    def room(self) -> int:
        return min(MAX_CONNECTIONS - len(self.all), MAX_UNFINISHED - len(self.unfinished))

    def make_room(self, wanted: int) -> None:
        overdue, crowded = time.monotonic() - GRACE_SECONDS, len(self._queue) > SAFE_IN_QUEUE
        idle = (
            each
            for each, since in self.unfinished.items()
            if since <= overdue and each not in self._turns and (crowded or each not in self._queue)
        )
        for connection in list(islice(idle, max(0, wanted - self.room))):
            connection.drop()

    def wait_for_turn(self, connection: "Connection") -> None:
        self._queue[connection] = None
        self._give_turns()

    def end_turn(self, connection: "Connection") -> None:
        self._queue.pop(connection, None)
        self._turns.discard(connection)
        self._give_turns()

    def _give_turns(self) -> None:
        while self._queue and len(self._turns) < LONG_AT_ONCE:
            del self._queue[connection := next(iter(self._queue))]
            self._turns.add(connection)
            connection.begin_turn()
        if self._queue and not self._watch:
            self._watch = asyncio.get_running_loop().call_later(TICK_SECONDS, self._drop_the_slow)

    def _drop_the_slow(self) -> None:
        """It counts ticks, so that a stall of this process is not blamed on a sender."""
        self._watch = None
        for connection in self._turns & self.unfinished.keys():
            connection.patience -= 1
            if connection.patience < 0:
                connection.drop()
        self._give_turns()


class Connection(asyncio.BufferedProtocol):
    """Stands between a socket and aiohttp's protocol."""

    def __init__(self, among: Connections, inner: asyncio.Protocol) -> None:
        self._among, self._inner = among, inner
        self._allowance: float = SHORT_BYTES
        self.patience = 0.0
        self.refused = False
        """Its long request was answered unread, so the rest is thrown away."""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._among.all[self._inner], self._among.unfinished[self] = self, time.monotonic()
        self._inner.connection_made(transport)

    def connection_lost(self, error: Exception | None) -> None:
        self._leave()
        self._inner.connection_lost(error)

    def get_buffer(self, _: int) -> Any:
        return _BUFFER[: int(max(1, min(len(_BUFFER), self._allowance)))]

    def buffer_updated(self, size: int) -> None:
        if self.refused:
            return
        self._allowance -= size
        self.patience = min(PATIENCE_TICKS, self.patience + size / BYTES_PER_TICK)
        self._inner.data_received(bytes(_BUFFER[:size]))
        if self._allowance <= 0 and not self._transport.is_closing():
            self._transport.pause_reading()
            self._among.wait_for_turn(self)

    def pause_writing(self) -> None:
        self._inner.pause_writing()

    def resume_writing(self) -> None:
        self._inner.resume_writing()

    def begin_turn(self) -> None:
        self.patience = PATIENCE_TICKS
        self._allow(float("inf"))  # The handler's own limit on a body now holds.

    def request_arrived(self) -> None:
        self._among.unfinished.pop(self, None)

    def body_let_go(self) -> None:
        self._among.end_turn(self)
        self._allow(SHORT_BYTES)

    def answered(self, *, read_whole: bool) -> None:
        self.refused = not read_whole and not 0 < self._allowance <= SHORT_BYTES
        self.body_let_go()
        if self._inner in self._among.all:
            self._among.unfinished.pop(self, None)
            self._among.unfinished[self] = time.monotonic()

    def upgraded(self) -> None:
        """A WebSocket has shown its token, and limits its own messages."""
        self._among.end_turn(self)
        self._allow(float("inf"))

    def drop(self) -> None:
        self._leave()
        self._transport.abort()

    def _allow(self, size: float) -> None:
        paused, self._allowance = self._allowance <= 0, size
        if paused and not self._transport.is_closing():
            self._transport.resume_reading()

    def _leave(self) -> None:
        self._among.all.pop(self._inner, None)
        self._among.unfinished.pop(self, None)
        self._among.end_turn(self)
