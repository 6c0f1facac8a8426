"""A stand-in for the model provider, on a port that only this machine can reach."""

import contextlib
import json
from collections.abc import AsyncIterator, Callable
from typing import Any

from aiohttp import web

from owl_safety.admin import OPINION_INSTRUCTIONS

Message = dict[str, Any]
# A script cannot read, so it must not lower what the detector has found.
NOTHING_WRONG = {OPINION_INSTRUCTIONS: {"level": "none", "abstain": True}}


@contextlib.asynccontextmanager
async def serving(
    reply: Callable[[list[Message]], Message], job: Callable[[list[Message]], dict[str, Any]]
) -> AsyncIterator[str]:
    """Yields its address. The second opinion finds nothing wrong; `job` answers other JSON requests."""

    async def complete(request: web.Request) -> web.Response:
        body = await request.json()
        messages = body["messages"]
        if "response_format" in body:
            message = {"content": json.dumps(NOTHING_WRONG.get(messages[0]["content"]) or job(messages))}
        else:
            message = reply(messages)
        choice = {"message": {"role": "assistant"} | message, "finish_reason": "stop"}
        return web.json_response({"choices": [choice], "usage": {"prompt_tokens": 1, "completion_tokens": 1}})

    async with listening(web.post("/chat/completions", complete)) as address:
        yield address


@contextlib.asynccontextmanager
async def listening(route: web.RouteDef) -> AsyncIterator[str]:
    app = web.Application()
    app.add_routes([route])
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()
