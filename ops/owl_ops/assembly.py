"""The one place where services are wired into a process. Each is imported only if it is to run."""

import asyncio
import gc
import os
import secrets
import signal
import sys
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import SecretStr

from owl_core.files.reloading import tolerating_faults
from owl_core.files.textfile import replacing
from owl_core.personas import Personas
from owl_core.runtime import Runtime
from owl_ops.backup import schedule
from owl_ops.config import restored
from owl_ops.config.settings import Settings, read_layers
from owl_ops.config.tolerance import settings_despite_faults
from owl_ops.health.asking import LISTEN_SECONDS, answer_requests
from owl_ops.health.missing import missing_from_settings
from owl_ops.health.own_checks import HOLD_SECRETS, OwnChecks
from owl_ops.storage.private_redis import PrivateRedis, make_data_dir
from owl_ops.storage.redis_access import redis_url, refuse_unfit

if TYPE_CHECKING:
    from owl_llm.admin import Writer

REDIS_CHECK_SECONDS = 2
RESTORE_CHECK_SECONDS = 1
YOUNG_OBJECTS = 10_000
"""New objects between garbage collections. At Python's 700, most would run mid-turn and free nothing."""

T = TypeVar("T")


@dataclass
class Assembly:
    runtime: Runtime
    settings: Settings
    quick_start: bool = False
    onebot_port: int = 0
    tolerant: bool = True
    """Whether to start all the same when an optional file is broken, leaving that part out."""
    writer: "Writer | None" = None
    start_again: bool = False

    @cached_property
    def personas(self) -> Personas:
        with tolerating_faults(self.tolerant):
            return Personas(self.settings.persona)

    async def install(self, names: Sequence[str]) -> None:
        make_data_dir(self.settings.data_dir)
        with tolerating_faults(self.tolerant), self.runtime.installing_services():
            for name in names:
                await getattr(self, f"_{name}")()
                self.runtime.services.append(name)
                self._report_on(name)

    async def serve(self, names: Sequence[str], announce: Callable[["Assembly", int], None]) -> None:
        """Runs until SIGTERM or SIGINT, then drains."""
        stop, last_restore = asyncio.Event(), restored.changed_at(self.settings.data_dir)
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        try:
            await refuse_unfit(self.runtime.store)
            await self.install(names)
            port = await self.runtime.start(self.settings.http)
            self.supervise_private_redis()
            self._keep_backups(names, stop, last_restore)
            gc.freeze()  # What start-up made is never garbage, so later collections need not walk it.
            gc.set_threshold(YOUNG_OBJECTS)
            announce(self, port)
            await stop.wait()
        finally:
            await self.runtime.stop()

    def _keep_backups(self, names: Sequence[str], stop: asyncio.Event, seen: int) -> None:
        """The console takes them. Every process starts again when a restore has put settings back."""
        if self.runtime.banner:  # A demo has nothing to keep.
            return
        if "console" in names:
            schedule.install(self.runtime, self.settings)

        async def follow_restore() -> None:
            nonlocal seen
            if (changed := restored.changed_at(self.settings.data_dir)) != seen:
                seen = changed
                if settings_despite_faults(read_layers())[0] != self.settings:
                    self.start_again = True
                    stop.set()

        self.runtime.every(RESTORE_CHECK_SECONDS, "restored settings", follow_restore)

    def supervise_private_redis(self) -> None:
        private = PrivateRedis(self.settings.data_dir)

        async def restart_if_dead() -> None:
            if self.runtime.bus.unreachable:
                await asyncio.to_thread(private.ensure_running)

        if self.runtime.store.url == private.url:
            self.runtime.every(REDIS_CHECK_SECONDS, "private redis", restart_if_dead)

    def _report_on(self, service: str) -> None:
        """Tells `owl status` and `owl doctor` what only the holder of the service's secrets can know."""
        runtime = self.runtime
        if lack := missing_from_settings(service, self.settings):
            runtime.flags[lack] = lambda: True
        if service in HOLD_SECRETS:
            checks = OwnChecks(self.settings, runtime.store, self.writer)
            runtime.every(LISTEN_SECONDS, "doctor", partial(answer_requests, runtime.store, service, checks))

    async def _gateway(self) -> None:
        from owl_gateway.service import install

        settings = self.settings
        onebot = settings.onebot.model_copy(update={"access_token": onebot_token(settings)})
        self.onebot_port = await install(
            self.runtime,
            onebot,
            settings.web_chat,
            self.personas,
            settings.memory.history_hours,
            settings.qq_official,
        )

    async def _safety(self) -> None:
        from owl_safety.service import install

        settings = self.settings
        await install(self.runtime, settings.safety, settings.default_limits, settings.merging, self.personas)

    async def _memory(self) -> None:
        from owl_memory.service import install

        await install(self.runtime, self.settings.memory)

    async def _llm(self) -> None:
        from owl_llm.service import install

        settings = self.settings
        self.writer = await install(
            self.runtime,
            settings.llm,
            settings.knowledge,
            self.personas,
            settings.tools,
            settings.pictures,
            review=settings.safety.review,
            school_contact=settings.safety.school_contact,
            quick_start=self.quick_start,
        )

    async def _billing(self) -> None:
        from owl_billing.service import install

        await install(self.runtime, self.settings.billing, self.settings.rate_limits)

    async def _console(self) -> None:
        from owl_ops.console.service import install

        await install(self.runtime, self.settings, self.personas)


def token_file(settings: Settings) -> Path:
    return settings.data_dir / "onebot-token"


def onebot_token(settings: Settings) -> SecretStr:
    """The token in the settings. If there is none, one is made once and kept in the data folder."""
    if settings.onebot.access_token:
        return settings.onebot.access_token
    path = token_file(settings)
    if not path.exists() or not path.stat().st_size:
        with replacing(path) as draft:
            draft.write_text(secrets.token_urlsafe(24), "utf-8")
    return SecretStr(path.read_text().strip())


def run(main: Coroutine[Any, Any, T]) -> T:
    import uvloop

    return uvloop.run(main)


def reachable(host: str) -> str:
    return "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host


def serve(settings: Settings, names: Sequence[str], announce: Callable[[Assembly, int], None]) -> None:
    async def main(url: str) -> bool:
        await (assembly := Assembly(Runtime(url, settings.data_dir), settings)).serve(names, announce)
        return assembly.start_again

    with redis_url(settings) as url:
        start_again = run(main(url))
    if start_again:
        sys.stdout.flush()
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
