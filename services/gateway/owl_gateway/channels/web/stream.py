"""The server-sent events of one request."""

import json
from collections.abc import Mapping, Sequence

from aiohttp import web

HEADERS = {
    "Content-Type": "text/event-stream; charset=utf-8",
    "Cache-Control": "no-store, no-transform",
    "X-Accel-Buffering": "no",
    "X-Content-Type-Options": "nosniff",
}

Data = Mapping[str, object]


def result(
    kind: str, text: str, id_: str = "", choices: Sequence[str] = (), *, forgotten: bool = False
) -> Data:
    optional = {"id": id_, "choices": choices, "forgotten": forgotten}
    return {"type": "result", "kind": kind, "reply": text} | {
        key: each for key, each in optional.items() if each
    }


def status(stage: str) -> Data:
    return {"type": "status", "stage": stage}


def error(code: str, message: str) -> Data:
    return {"type": "error", "code": code, "message": message}


def encode(*events: Data) -> bytes:
    """JSON escapes line ends, and the three that some readers add, so no text can start an event."""
    wide_breaks = {ord(char): f"\\u{ord(char):04x}" for char in "\x85\u2028\u2029"}
    frames = "".join(f"data: {json.dumps(event, ensure_ascii=False)}\n\n" for event in events)
    return frames.translate(wide_breaks).encode()


def is_open(request: web.Request) -> bool:
    return request.transport is not None and not request.transport.is_closing()


class EventStream:
    def __init__(self, request: web.Request) -> None:
        self._request = request
        self.response = web.StreamResponse(headers=HEADERS)
        self.results = 0
        self._ids: set[object] = set()

    @property
    def open(self) -> bool:
        return is_open(self._request)

    async def write(self, *events: Data) -> bool:
        """False when the browser has gone. A message that it has had is not written again."""
        if not self.open:
            return False
        events = tuple(event for event in events if event.get("id") not in self._ids)
        self._ids |= {event["id"] for event in events if "id" in event}
        try:
            await self.response.prepare(self._request)
            await self.response.write(encode(*events))
        except ConnectionError:
            return False
        self.results += sum(event["type"] == "result" for event in events)
        return True
