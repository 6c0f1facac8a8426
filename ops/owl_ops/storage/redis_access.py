"""Finding Redis: the one in the settings, else the private one."""

import asyncio
import contextlib
import getpass
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import click
from redis.exceptions import RedisError

from owl_core.errors import StartupError
from owl_core.store import Store
from owl_core.store.clock_sync import ClockSync
from owl_ops.config.settings import Settings, load_settings
from owl_ops.language import tr
from owl_ops.storage.private_redis import PrivateRedis, find_server

OLDEST_REDIS = (7, 0)
VERSION_SECONDS = 1.0

T = TypeVar("T")


def unfit(info: Mapping[str, Any]) -> str:
    """Why OWL cannot use the Redis that gave this INFO, if it cannot."""
    version = str(info.get("redis_version", ""))
    if version and tuple(map(int, version.split(".")[:2])) < OLDEST_REDIS:
        return tr(
            "This Redis is version {version}. OWL needs 7.0 or later, without which erasure fails.",
            version=version,
        )
    return tr("This Redis is in cluster mode, which OWL cannot use.") if info.get("cluster_enabled") else ""


async def refuse_unfit(store: Store) -> None:
    """A Redis that does not answer is not refused: the gateway must start, to tell students of it."""
    with contextlib.suppress(RedisError, TimeoutError):
        async with asyncio.timeout(VERSION_SECONDS):
            info = await store.redis.info()
        if problem := unfit(info):
            raise StartupError(problem)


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


@contextlib.contextmanager
def throw_away_redis(folder: Path) -> Iterator[str]:
    if find_server():
        private = PrivateRedis(folder)
        with private.in_use():
            yield private.url
    else:
        with redis_in_memory() as url:
            yield url


@contextlib.asynccontextmanager
async def open_store(settings: Settings) -> AsyncIterator[Store]:
    with redis_url(settings) as url:
        async with Store(url) as store:
            await ClockSync(store).begin()
            yield store


@contextlib.asynccontextmanager
async def open_any_store(settings: Settings) -> AsyncIterator[Store]:
    """For set-up, when there may be no Redis yet, as under compose. Model calls then miss the ledger."""
    async with contextlib.AsyncExitStack() as stack:
        try:
            store = await stack.enter_async_context(open_store(settings))
            await store.redis.ping()
        except (StartupError, RedisError, OSError):
            store = await stack.enter_async_context(Store(stack.enter_context(redis_in_memory())))
        yield store


def with_store(work: Callable[[Settings, Store], Awaitable[T]], *bad_input: type[Exception]) -> T:
    """Runs one command's work against the operator's Redis. Errors in `bad_input` become usage errors."""

    async def run() -> T:
        settings = load_settings()
        async with open_store(settings) as store:
            return await work(settings, store)

    try:
        return asyncio.run(run())
    except bad_input as error:
        raise click.UsageError(str(error)) from None


def operator() -> str:
    """Who is at the command line, for the audit trail."""
    try:
        return f"cli:{getpass.getuser()}"
    except (KeyError, OSError):
        return "cli"
