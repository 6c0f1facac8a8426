"""Finding Redis: the one in the settings, else the private one."""

import asyncio
import contextlib
import getpass
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from typing import TypeVar

from owl_core.store import Store
from owl_ops.config.settings import Settings, load_settings
from owl_ops.storage.private_redis import PrivateRedis

T = TypeVar("T")


@contextlib.contextmanager
def redis_url(settings: Settings) -> Iterator[str]:
    if settings.redis_url:
        yield settings.redis_url.get_secret_value()
        return
    private = PrivateRedis(settings.data_dir)
    with private.in_use():
        yield private.url


@contextlib.contextmanager
def redis_in_memory() -> Iterator[str]:
    """An emulation that keeps nothing, for a trial on a machine without Redis."""
    from fakeredis import TcpFakeServer

    server = TcpFakeServer(("127.0.0.1", 0))
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield f"redis://127.0.0.1:{server.server_address[1]}"
    finally:
        server.shutdown()


@contextlib.asynccontextmanager
async def open_store(settings: Settings) -> AsyncIterator[Store]:
    with redis_url(settings) as url:
        async with Store(url) as store:
            yield store


def with_store(work: Callable[[Settings, Store], Awaitable[T]]) -> T:
    """Runs one command's work against the operator's Redis."""

    async def run() -> T:
        settings = load_settings()
        async with open_store(settings) as store:
            return await work(settings, store)

    return asyncio.run(run())


def operator() -> str:
    """Who is at the command line, for the audit trail."""
    try:
        return f"cli:{getpass.getuser()}"
    except (KeyError, OSError):
        return "cli"
