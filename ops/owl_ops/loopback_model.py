"""A stand-in for the model provider, on a port that only this machine can reach."""

import contextlib
from collections.abc import AsyncIterator, Callable
from typing import Any

from aiohttp import web

Message = dict[str, Any]


@contextlib.asynccontextmanager
async def serving(
    reply: Callable[[list[Message]], Message], job: Callable[[list[Message]], Message]
) -> AsyncIterator[str]:
    """Gives its address. `job` answers the requests for JSON."""

    async def complete(request: web.Request) -> web.Response:
        body = await request.json()
        message = (job if "response_format" in body else reply)(body["messages"])
        choice = {"message": {"role": "assistant"} | message, "finish_reason": "stop"}
        return web.json_response({"choices": [choice], "usage": {"prompt_tokens": 1, "completion_tokens": 1}})

    app = web.Application()
    app.router.add_post("/chat/completions", complete)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()
