"""Helpers for tests of tools and pictures."""

import contextlib
import itertools
import json

from aiohttp import web

from owl_billing.ledger.database import open_ledger
from owl_core.contracts.events import Progress
from owl_core.runtime import Runtime
from owl_gateway.channels.terminal import LocalChannel
from owl_ops.assembly import Assembly
from owl_ops.config.settings import WORKERS, settings_from

_ids = itertools.count()


def calling(name, arguments=None, **fields):
    """A model's answer that calls one tool."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
    call = {"id": f"id{next(_ids)}", "type": "function", "function": {"name": name, "arguments": text}}
    return {"role": "assistant", "content": None, "tool_calls": [call], **fields}


def results(request):
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


def offered(request):
    return [tool["function"]["name"] for tool in request.get("tools", [])]


def whole(request):
    return json.dumps(request, ensure_ascii=False)


async def ledger(owl, purpose):
    await owl.assembly.runtime.bus.settle(10)
    with open_ledger(owl.assembly.settings.data_dir) as book:
        return [call for page in book.pages() for call in page if call.purpose == purpose]


@contextlib.asynccontextmanager
async def serving(handler):
    """A loopback server that answers every path. Yields its host:port."""
    runner = web.ServerRunner(
        web.Server(handler, access_log=None, handler_cancellation=True), shutdown_timeout=0.05
    )
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        yield f"127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


async def ask_locally(env, text):
    """The stages that a terminal would show, and the reply's trace."""
    settings = settings_from({"the test": env})
    runtime = Runtime(env["OWL_REDIS_URL"], settings.data_dir)
    try:
        await Assembly(runtime, settings).install(WORKERS)
        channel = LocalChannel(runtime, "terminal")
        await runtime.start()
        await runtime.bus.ready.wait()
        items = [item async for item in channel.ask("me", text)]
    finally:
        await runtime.stop(drain_seconds=0)
    stages = [item.stage for item in items if isinstance(item, Progress)]
    return stages, next(item.trace for item in items if not isinstance(item, Progress) and item.trace)
