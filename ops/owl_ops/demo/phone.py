"""The demo teacher's phone: an ntfy server that only this machine can reach, and that prints each ring."""

import contextlib
from collections.abc import AsyncIterator

import click
from aiohttp import web

from owl_ops.language import tr
from owl_ops.loopback_model import listening
from owl_ops.output import printable


@contextlib.asynccontextmanager
async def serving() -> AsyncIterator[str]:
    """Yields its address, as SAFETY__RING_SERVERS takes it."""

    async def ring(request: web.Request) -> web.Response:
        click.secho("\a\n" + tr("The teacher's phone would ring, even on silent:"), bold=True, fg="red")
        click.echo(printable((await request.json())["title"]))
        return web.json_response({})

    async with listening(web.post("/", ring)) as address:
        yield address.replace("http", "ntfy", 1)
