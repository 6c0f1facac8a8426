"""The WebSocket session: identify or resume, heartbeats, and what each close calls for."""

import asyncio
import contextlib
import json
import time
from typing import Any

import aiohttp
import structlog
from pydantic import BaseModel

from owl_core.files.textfile import replacing
from owl_core.proxies import proxy_for
from owl_core.runtime import Runtime
from owl_gateway.channels.json_values import as_id, as_object, as_text
from owl_gateway.channels.official.api import Api, Down
from owl_gateway.channels.official.codes import CLOSINGS, Next, Trouble
from owl_gateway.channels.official.health import Health
from owl_gateway.channels.official.receiver import Receiver
from owl_gateway.metrics import BAD_FRAMES

EVENT, HEARTBEAT, IDENTIFY, RESUME, RECONNECT, INVALID_SESSION, HELLO, HEARTBEAT_ACK = (
    0,
    1,
    2,
    6,
    7,
    9,
    10,
    11,
)
INTENTS = 1 << 25
"""Private and group messages. Asking for more than the bot was granted closes the connection."""
HANDSHAKE_SECONDS = 15.0
FIRST_REDIAL_SECONDS, LONGEST_REDIAL_SECONDS = 0.25, 15.0
STEADY_SECONDS = 1.0
REFUSED_REDIAL_SECONDS = 60.0
MAX_FAILED_RESUMES = 2
CLOSE_SECONDS = 1.0
SESSION_FILE = "official-session.json"
KEEP_SESSION = 4000
"""A close code that does not say that we are done."""

log = structlog.get_logger()


class SavedSession(BaseModel):
    """Lets the next process have the events that this one missed. It is a file, since Redis may be away."""

    id: str = ""
    seq: int = 0
    owner: str = ""


class Session:
    def __init__(self, runtime: Runtime, api: Api, health: Health, receiver: Receiver) -> None:
        self._file, self._owner, self._wake_bus = (
            runtime.data_dir / SESSION_FILE,
            runtime.bus.instance,
            runtime.bus.wake,
        )
        self._api, self._health, self._receiver = api, health, receiver
        self._id, self._seq, self._url = "", 0, ""
        self._failed_resumes = 0
        self._acknowledged = True
        self._saved: SavedSession | None = None

    async def run(self) -> None:
        if stored := self._stored():
            self._id, self._seq = stored.id, stored.seq
        pause = FIRST_REDIAL_SECONDS
        while True:
            began = time.monotonic()
            self._health.socket_lost(trouble := await self._connect())
            if trouble is Trouble.BANNED:
                return
            lasted = time.monotonic() - began > STEADY_SECONDS and not trouble
            pause = FIRST_REDIAL_SECONDS if lasted else min(2 * pause, LONGEST_REDIAL_SECONDS)
            await asyncio.sleep(REFUSED_REDIAL_SECONDS if trouble and trouble.needs_a_person else pause)
            if (stored := self._stored()) and stored.id == self._id and self._is_anothers(stored):
                self._id = ""

    async def save(self) -> None:
        session = SavedSession(id=self._id, seq=self._receiver.stored_up_to(self._seq), owner=self._owner)
        if self._health.connected and session != self._saved:
            with contextlib.suppress(OSError):  # A full disk costs only the resume.
                await asyncio.to_thread(self._write, session)
                self._saved = session

    def _write(self, session: SavedSession) -> None:
        with replacing(self._file) as draft:
            draft.write_text(session.model_dump_json())

    def _is_anothers(self, stored: SavedSession) -> bool:
        """Two gateways that resumed one session would throw each other out for ever."""
        return self._saved is not None and stored.owner != self._owner

    def _stored(self) -> SavedSession | None:
        with contextlib.suppress(OSError, ValueError):
            return SavedSession.model_validate_json(self._file.read_bytes())
        return None

    async def _connect(self) -> Trouble | None:
        """Connects, and returns when the socket ends."""
        try:
            self._url = self._url or await self._api.socket_url()
            authorization = await self._api.authorization()
            socket = await self._api.http.ws_connect(
                self._url, proxy=proxy_for(self._url.replace("ws", "http", 1))
            )
        except (Down, aiohttp.ClientError, TimeoutError) as error:
            log.warning("official_dial_failed", error=type(error).__name__)
            self._url = ""
            return error.trouble if isinstance(error, Down) else Trouble.OFFLINE
        self._failed_resumes += 1  # It counts as failed until READY or RESUMED arrives.
        try:
            await self._converse(socket, authorization)
        except (aiohttp.ClientError, OSError) as error:
            log.warning("official_socket_failed", error=type(error).__name__)
        finally:
            code = socket.close_code
            self._health.socket_lost(None)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(CLOSE_SECONDS):
                    await socket.close(code=KEEP_SESSION)
        log.info("official_disconnected", code=code)
        step = CLOSINGS.get(code or 0, Next.RESUME)
        if step is Next.RENEW_TOKEN:
            self._api.discard(authorization)
        elif step is not Next.RESUME or self._failed_resumes >= MAX_FAILED_RESUMES:
            self._id = ""
        return step if isinstance(step, Trouble) else None

    async def _converse(self, socket: aiohttp.ClientWebSocketResponse, authorization: str) -> None:
        beating: asyncio.Task[None] | None = None
        try:
            async with asyncio.timeout(HANDSHAKE_SECONDS) as deadline:
                async for message in socket:
                    frame = _frame(message)
                    op = frame.get("op")
                    if op == HELLO and not beating:
                        await socket.send_json(self._greeting(authorization))
                        interval = int(as_id(as_object(frame.get("d")).get("heartbeat_interval")) or 30_000)
                        beating = asyncio.create_task(self._beat(socket, interval / 1000, deadline))
                    elif op == EVENT:
                        deadline.reschedule(None)
                        self._hear(frame)
                    elif op == HEARTBEAT_ACK:
                        self._acknowledged = True
                    elif op == HEARTBEAT:
                        await socket.send_json({"op": HEARTBEAT, "d": self._seq or None})
                    elif op in (RECONNECT, INVALID_SESSION):
                        self._id = self._id if op == RECONNECT else ""
                        return
        finally:
            if beating:
                beating.cancel()

    def _greeting(self, token: str) -> dict[str, Any]:
        if self._id:
            return {"op": RESUME, "d": {"token": token, "session_id": self._id, "seq": self._seq}}
        self._seq = 0
        return {"op": IDENTIFY, "d": {"token": token, "intents": INTENTS, "shard": [0, 1]}}

    async def _beat(
        self, socket: aiohttp.ClientWebSocketResponse, seconds: float, deadline: asyncio.Timeout
    ) -> None:
        """Sends heartbeats, and ends the connection when one goes unanswered."""
        self._acknowledged = True
        with contextlib.suppress(aiohttp.ClientError, OSError):
            while await asyncio.sleep(seconds, True) and self._acknowledged:
                self._acknowledged = False
                await socket.send_json({"op": HEARTBEAT, "d": self._seq or None})
        if not deadline.expired():
            deadline.reschedule(0)

    def _hear(self, frame: dict[str, Any]) -> None:
        name, data = as_text(frame.get("t")), as_object(frame.get("d"))
        self._seq = max(self._seq, int(as_id(frame.get("s")) or 0))
        if name in ("READY", "RESUMED"):
            self._id, self._failed_resumes = as_text(data.get("session_id")) or self._id, 0
            self._health.socket_ready()
            self._wake_bus()
        else:
            self._receiver.take(name, as_text(frame.get("id")), data, int(as_id(frame.get("s")) or 0))


def _frame(message: aiohttp.WSMessage) -> dict[str, Any]:
    try:
        return as_object(json.loads(message.data))
    except (ValueError, TypeError, RecursionError):
        BAD_FRAMES.labels("malformed").inc()
        return {}
