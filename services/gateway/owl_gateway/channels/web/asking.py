"""Reading a request, and refusing one."""

import asyncio
import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from aiohttp import web
from pydantic import BaseModel, Field, ValidationError

from owl_core.contracts.payloads import Aside
from owl_gateway.channels.web.presets import Preset
from owl_gateway.text import MAX_MESSAGE_CHARS, storable

BODY_SECONDS = 20
"""Its wait for a turn at being read included."""
REFUSALS = {
    "bad_client_id": (400, "Send X-Client-ID: 8 to 200 random ASCII characters, such as a UUID."),
    "bad_request": (400, 'Send a JSON object in UTF-8 with a "text" that is not empty, or a "preset".'),
    "bad_id": (400, 'A message\'s "id" is 1 to 100 printable ASCII characters, such as a UUID.'),
    "unknown_preset": (400, "GET /api/chat/presets lists the presets."),
    "origin_not_allowed": (403, "Add this page's origin to OWL_WEB_CHAT__ORIGINS."),
    "too_large": (413, "The body is limited to 64 KiB."),
    "rate_limited": (429, "This network address has sent too many messages."),
    "busy": (429, "Too many messages are waiting for an answer."),
}
"""By code: the status, and a message for whoever is writing the page."""

_CLIENT_ID = re.compile(r"[!-~]{8,200}")
_MESSAGE_ID = re.compile(r"[ -~]{0,100}")


class Refused(Exception):
    def __init__(self, code: str, retry_seconds: int = 0) -> None:
        self.code, self.retry_seconds = code, retry_seconds


class _Body(BaseModel):
    text: str = ""
    preset: str = ""
    context: dict[str, str] = {}
    id: str | None = Field(None, coerce_numbers_to_str=True)


@dataclass(frozen=True)
class Question:
    text: str
    asides: tuple[Aside, ...] = ()
    local_reply: str = ""
    id: str = ""


def account_of(request: web.Request) -> str:
    """The id is the browser's secret, and staff can see an account, so the account is only its hash."""
    client = request.headers.get("X-Client-ID", "")
    if not _CLIENT_ID.fullmatch(client):
        raise Refused("bad_client_id")
    return "web-" + hashlib.sha256(client.encode()).hexdigest()[:32]


def origin_allowed(request: web.Request, origins: Sequence[str]) -> bool:
    origin = request.headers.get("Origin")
    if origin is None or origin in origins:
        return True
    return (
        origin.partition("://")[2] == request.host or request.headers.get("Sec-Fetch-Site") == "same-origin"
    )


async def read_body(request: web.Request) -> bytes:
    """Reads through a clone, since a request keeps what it has read for as long as its stream is open."""
    try:
        async with asyncio.timeout(BODY_SECONDS):
            return await request.clone().read()
    except web.HTTPRequestEntityTooLarge:
        raise Refused("too_large") from None
    except TimeoutError:
        raise Refused("busy") from None
    except (OSError, web.RequestPayloadError):
        raise Refused("bad_request") from None


def read_question(raw: bytes, presets: Mapping[str, Preset]) -> Question:
    try:
        body = _Body.model_validate(json.loads(raw))
    except (ValidationError, ValueError, RecursionError):
        raise Refused("bad_request") from None
    text, own_id = storable(body.text, MAX_MESSAGE_CHARS), body.id or ""
    if not _MESSAGE_ID.fullmatch(own_id):
        raise Refused("bad_id")
    if (preset := presets.get(body.preset)) is None:
        if not text:
            raise Refused("unknown_preset" if body.preset else "bad_request")
        return Question(text, id=own_id)
    # Words that the student typed are always screened, whatever preset came with them.
    typed = text not in ("", preset.question)
    reply = "" if typed else preset.local_reply(body.context)
    return Question(text or preset.question, preset.asides(body.context), reply, own_id)
