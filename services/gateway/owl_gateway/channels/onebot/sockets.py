"""The two ways to meet NapCat: it dials us (reverse), or we dial it (forward)."""

import asyncio
import hmac
import time
from collections.abc import Awaitable, Callable

import aiohttp
import structlog
from aiohttp import web

from owl_gateway.channels.onebot.frames import MAX_FRAME_BYTES
from owl_gateway.channels.onebot.link import Link
from owl_gateway.settings import REVERSE_PATH

MAX_READ_BYTES = 8 * MAX_FRAME_BYTES
"""An oversize frame up to this is skipped. Past it the socket is closed, so as not to hold it in memory."""
HANDSHAKE_SECONDS = 5.0
FIRST_REDIAL_SECONDS = 0.25
LONGEST_REDIAL_SECONDS = 5.0

Serve = Callable[[Link], Awaitable[None]]

log = structlog.get_logger()


def reverse_app(token: str, serve: Serve) -> web.Application:
    accounts: list[str] = []  # One entry for each open socket.

    async def connect(request: web.Request) -> web.StreamResponse:
        if not hmac.compare_digest(_token_of(request).encode(errors="replace"), token.encode()):
            log.warning("qq_refused", reason="The token differs from OWL_ONEBOT__ACCESS_TOKEN")
            raise web.HTTPUnauthorized(text="The access token is missing or wrong.")
        account = request.headers.get("X-Self-ID", "")
        if accounts and account not in accounts:
            log.warning("qq_refused", reason="Another QQ account is connected")
            raise web.HTTPConflict(text="Another QQ account is connected.")
        socket = web.WebSocketResponse(max_msg_size=MAX_READ_BYTES, compress=False)
        accounts.append(account)
        try:
            await socket.prepare(request)
            await serve(Link(socket))
        finally:
            accounts.remove(account)
        return socket

    app = web.Application()
    app.router.add_get(REVERSE_PATH, connect)
    app.router.add_get(f"{REVERSE_PATH}/", connect)
    return app


async def keep_dialling(url: str, token: str, serve: Serve) -> None:
    headers = {"Authorization": f"Bearer {token}"}
    pause = FIRST_REDIAL_SECONDS
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=HANDSHAKE_SECONDS)) as session:
        while True:
            started = time.monotonic()
            try:
                async with session.ws_connect(url, headers=headers, max_msg_size=MAX_READ_BYTES) as socket:
                    await _serve_if_welcome(Link(socket), serve)
            except (aiohttp.ClientError, OSError) as error:
                log.warning("qq_dial_failed", error=type(error).__name__)
            lasted = time.monotonic() - started > LONGEST_REDIAL_SECONDS
            pause = FIRST_REDIAL_SECONDS if lasted else min(pause * 2, LONGEST_REDIAL_SECONDS)
            await asyncio.sleep(pause)


async def _serve_if_welcome(link: Link, serve: Serve) -> None:
    if await link.welcomed():
        await serve(link)
    else:
        log.warning("qq_dial_refused", reason="NapCat's token differs from OWL_ONEBOT__ACCESS_TOKEN")


def _token_of(request: web.Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() in ("bearer", "token") else request.query.get("access_token", "")
