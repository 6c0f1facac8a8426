"""One process: its bus, background work, health and HTTP listener. Services plug themselves in."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import structlog
from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, Gauge, generate_latest
from redis.exceptions import RedisError

from owl_core import clock
from owl_core.bus.consumer import Subscription
from owl_core.bus.dead_letters import DEAD_LETTERS
from owl_core.bus.reader import Bus
from owl_core.concurrency import cancel_all
from owl_core.contracts.events import STANDALONE, Alarm, Origin, Stream
from owl_core.errors import StartupError
from owl_core.files import reloading
from owl_core.runtime.heartbeat import HEARTBEATS, Heartbeat, live_heartbeats, send_heartbeat
from owl_core.runtime.listener import Listener
from owl_core.settings import HttpSettings
from owl_core.store import Store
from owl_core.store.clock_sync import ClockSync
from owl_core.store.connection import is_outage
from owl_core.store.identity import Identities

DRAIN_SECONDS = 20.0
RESTART_PAUSE_SECONDS = 1.0
MAX_BODY_BYTES = 64 * 1024

HEALTHY = Gauge("owl_healthy", "1 while a service's /healthz passes", ["service"])
DEAD_WAITING = Gauge("owl_dead_letters_waiting", "Entries in the dead-letter stream")

log = structlog.get_logger()


class _TrialBus(Bus):
    def subscribe(self, subscription: Subscription) -> None:
        if subscription.stream in set(Stream):
            subscription = replace(subscription, stream=subscription.stream + STANDALONE)
        super().subscribe(subscription)


class Runtime:
    """A `trial` shares the service's data, but reads none of its streams and is not counted as running."""

    def __init__(self, redis_url: str, data_dir: Path, *, trial: bool = False) -> None:
        self.data_dir, self.trial = data_dir, trial
        self.store = Store(redis_url)
        self.bus = (_TrialBus if trial else Bus)(self.store)
        self.identities = Identities(self.store)
        self.web = web.Application(client_max_size=MAX_BODY_BYTES)
        self.resources = contextlib.AsyncExitStack()
        """Closed after the handlers have drained."""
        self.services: list[str] = []
        self.banner = ""
        """Shown above every page, so that a demo is never taken for the real thing."""
        self.checks: dict[str, Callable[[], bool]] = {"bus": lambda: self.bus.healthy}
        self.flags: dict[str, Callable[[], bool]] = {}
        self.stopping = asyncio.Event()
        """Set when draining begins: a handler that is only waiting should give up its entry."""
        self._tasks: list[asyncio.Task[None]] = []
        self._alarmed_files: set[str] = set()
        self._upkeep = True
        self.web.router.add_get("/healthz", self._healthz)
        self.web.router.add_get("/metrics", self._metrics)
        self.web.router.add_get("/asyncapi.json", self._asyncapi)

    def background(self, name: str, work: Callable[[], Awaitable[None]]) -> None:
        """Runs `work` until it returns or the process stops, starting it again if it raises."""

        async def keep_running() -> None:
            while True:
                try:
                    return await work()
                except Exception as error:
                    if not is_outage(error):
                        log.exception("background_failed", task=name)
                await asyncio.sleep(RESTART_PAUSE_SECONDS)

        self._tasks.append(asyncio.create_task(keep_running(), name=name))

    def every(self, seconds: float, name: str, work: Callable[[], Awaitable[None]]) -> None:
        async def repeat() -> None:
            while True:
                await work()
                await asyncio.sleep(seconds)

        if self._upkeep:
            self.background(name, repeat)

    @contextlib.contextmanager
    def installing_services(self) -> Iterator[None]:
        """A trial leaves out their periodic work, which would apply its settings to everyone's data."""
        self._upkeep = not self.trial
        try:
            yield
        finally:
            self._upkeep = True

    async def listen(self, app: web.Application, host: str, port: int, setting: str) -> int:
        """Serves `app` until the process stops, and returns the port. `setting` names the port's setting."""
        listener = Listener(app)
        self.resources.push_async_callback(listener.close)
        try:
            port = await listener.bind(host, port)
        except OSError as error:
            raise StartupError(
                f"Cannot listen on {host}:{port} ({error.strerror}). Free that port, or change {setting}."
            ) from None
        for bound in listener.sockets:
            self.background("listener", partial(listener.accept, bound))
        return port

    async def start(self, http: HttpSettings | None = None) -> int:
        """Does not wait for Redis: the gateway must be able to say that it is down. Returns the HTTP port."""
        await (clock_sync := ClockSync(self.store)).begin()
        port = await self.listen(self.web, http.host, http.port, "OWL_HTTP__PORT") if http else 0
        self.background("bus", self.bus.run)
        self.background("timers", self.store.timers.run)
        if not self.trial:
            self.background("old heartbeats", self._forget_dead_processes)
            self.every(1, "clock", clock_sync.keep)
            self.background("heartbeat", self._keep_beating)
            self.every(5, "dead letters", self._count_dead_letters)
        self.every(1, "edited files", reloading.refresh_all)
        for service in self.services:
            HEALTHY.labels(service).set_function(lambda: not self.faults())
        return port

    async def stop(self, drain_seconds: float = DRAIN_SECONDS) -> None:
        self.stopping.set()
        await self.bus.drain(drain_seconds)
        await cancel_all(self._tasks)
        await self.bus.close()
        await self.resources.aclose()
        with contextlib.suppress(RedisError):
            await self.store.redis.hdel(HEARTBEATS, self.bus.instance)
        await self.store.redis.aclose()

    def faults(self) -> list[str]:
        return [name for name, check in self.checks.items() if not check()]

    async def _forget_dead_processes(self) -> None:
        await live_heartbeats(self.store)

    async def _count_dead_letters(self) -> None:
        DEAD_WAITING.set(await self.store.redis.xlen(DEAD_LETTERS))

    async def _keep_beating(self) -> None:
        with contextlib.suppress(TimeoutError):  # Or the first would say that a starting bus has failed.
            await asyncio.wait_for(self.bus.ready.wait(), 1)
        while True:
            await self._beat()
            await asyncio.sleep(1)

    async def _beat(self) -> None:
        broken = reloading.broken_files()
        heartbeat = Heartbeat(
            at=clock.now(),
            services=self.services,
            faults=self.faults(),
            flags={name: flag() for name, flag in self.flags.items()},
            broken_files=broken,
        )
        await send_heartbeat(self.store, self.bus.instance, heartbeat)
        for fault in set(broken) - self._alarmed_files:
            await self.store.publish(Alarm(cause=Origin(), name="file_broken", facts={"fault": fault}))
        self._alarmed_files = set(broken)

    async def _healthz(self, _: web.Request) -> web.Response:
        faults = self.faults()
        body = {"healthy": not faults, "services": self.services, "faults": faults}
        return web.json_response(body, status=503 if faults else 200)

    async def _asyncapi(self, _: web.Request) -> web.Response:
        return web.json_response(self.bus.description)

    async def _metrics(self, _: web.Request) -> web.Response:
        return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})
