"""The checks behind `owl doctor`. Each finding says how to mend what it found."""

import contextlib
import os
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

from redis.exceptions import (
    AuthenticationError,
    BusyLoadingError,
    NoPermissionError,
    OutOfMemoryError,
    ReadOnlyError,
    RedisError,
    ResponseError,
)

from owl_billing.admin import load_prices
from owl_core import clock
from owl_core.clock import beijing_time
from owl_core.contracts.events import Tokens
from owl_core.errors import FileFault, StartupError
from owl_core.personas import Personas
from owl_core.store import Store
from owl_gateway.admin import watch_presets
from owl_llm.admin import PictureReader
from owl_llm.knowledge.library import Library
from owl_memory.admin import disk_space
from owl_ops.config.settings import DOTENV, Settings, slips
from owl_ops.health.backups import examine_backups
from owl_ops.health.finding import Finding, try_loading
from owl_ops.health.services import examine_services
from owl_ops.health.storage import storage_health
from owl_ops.language import tr, translatable
from owl_ops.storage.private_redis import make_data_dir
from owl_ops.storage.redis_access import open_store, unfit
from owl_safety.risk.detector import Detector

LOOPBACK = ("127.0.0.1", "localhost", "::1")


async def examine(settings: Settings, *, test_page: bool = False) -> AsyncIterator[Finding]:
    for finding in (*_files(settings), *_money(settings), *examine_backups(settings)):
        yield finding
    async with contextlib.AsyncExitStack() as stack:
        try:
            store = await stack.enter_async_context(open_store(settings))
            for finding in await _redis(settings, store):
                yield finding
            await store.redis.delete("owl:nothing")  # A write, which a full disk or a replica refuses.
        except (StartupError, RedisError, OSError) as error:
            yield Finding("fail", "Redis", _why_redis_fails(error, settings))
            usable = None
        else:
            usable = store
        try:
            async for finding in examine_services(settings, usable, test_page=test_page):
                yield finding
        except RedisError as error:
            yield Finding("fail", "Redis", _why_redis_fails(error, settings))


def _why_redis_fails(error: Exception, settings: Settings) -> str:
    text = str(error)
    if isinstance(error, AuthenticationError | NoPermissionError):
        return tr("It rejects the user or password in OWL_REDIS_URL, or forbids a command that OWL needs.")
    if "MISCONF" in text or "No space" in text or disk_space(settings.data_dir).full:
        return tr("The disk is full, so Redis cannot write. Free some space; `df -h` shows where.")
    if isinstance(error, StartupError):
        return tr(text)
    known: dict[type, str] = {
        OutOfMemoryError: tr("Its memory is full. Raise `maxmemory`; see docs/deploy.md."),
        ReadOnlyError: tr("It is a read-only replica. Point OWL_REDIS_URL at the primary."),
        BusyLoadingError: tr("It is still loading its data. Try again in a minute."),
    }
    unreachable = tr("It cannot be reached. Check that it is running, and the address in OWL_REDIS_URL.")
    return known.get(type(error), f"{type(error).__name__}. {unreachable}")


def _files(settings: Settings) -> Iterator[Finding]:
    loaders: dict[str, Callable[[], object]] = {
        translatable("data folder"): lambda: make_data_dir(settings.data_dir),
        translatable("personas"): lambda: Personas(settings.persona),
        translatable("crisis rules"): lambda: Detector(settings.safety.rules_file),
        translatable("knowledge"): lambda: Library(settings.knowledge, settings.data_dir / "cache"),
        translatable("prices"): lambda: load_prices(settings.billing.prices_file),
        translatable("pictures"): lambda: PictureReader(settings.pictures),
    }
    if settings.web_chat.enabled:
        loaders[translatable("web chat presets")] = lambda: watch_presets(settings.web_chat.presets_file)
    for subject, load in loaders.items():
        yield try_loading(subject, load)
    if settings.data_dir.is_dir() and not os.access(settings.data_dir, os.W_OK):
        yield Finding(
            "fail",
            "data folder",
            tr("{path} is read-only. Mend that, or set OWL_DATA_DIR.", path=settings.data_dir),
        )
    if DOTENV.is_file() and DOTENV.stat().st_mode & 0o044:
        yield Finding("warn", "secrets", tr("Other users can read .env. Run `chmod 600 .env`."))
    for text in slips():
        yield Finding("warn", "settings", text)
    # A container listens on its own network, and compose decides what the host publishes.
    if settings.http.host not in LOOPBACK and not settings.container_services:
        yield Finding(
            "warn", "listener", tr("OWL_HTTP__HOST is not loopback. Keep its port off the internet.")
        )


def _money(settings: Settings) -> Iterator[Finding]:
    try:
        prices = load_prices(settings.billing.prices_file)
    except FileFault:
        return
    llm = settings.llm
    for model in dict.fromkeys(filter(None, [llm.chat_model, llm.small_model, llm.fallback_model])):
        if not prices.price(model, clock.now(), Tokens()).priced:
            text = tr(
                "{model} has no price, so it counts at the dearest rate. "
                "Put its CNY per million tokens in OWL_BILLING__PRICES_FILE, like `{example}`.",
                model=model,
                example=f"models: {{{model}: [{{hit: 0.1, miss: 0.5, output: 2}}]}}",
            )
            yield Finding("warn", "prices", text)
    if not prices.knows_holidays(year := beijing_time(clock.now()).year):
        text = tr("The holidays of {year} are unknown. Upgrade, or list them in the prices file.", year=year)
        yield Finding("warn", "prices", text)


async def _redis(settings: Settings, store: Store) -> list[Finding]:
    info: dict[str, Any] = await store.redis.info()
    if problem := unfit(info):
        return [Finding("fail", "Redis", problem)]
    findings = [Finding("ok", "Redis", tr("version {version}", version=info["redis_version"]))]
    findings += map(Finding._make, (await storage_health(store, settings.data_dir)).findings())
    if not info.get("aof_enabled"):
        findings.append(
            Finding("warn", "Redis", tr("A restart loses accepted messages. Set `appendonly yes`."))
        )
    if info.get("maxmemory_policy", "noeviction") != "noeviction":
        findings.append(
            Finding("fail", "Redis", tr("It may evict owed hotlines. Set `maxmemory-policy noeviction`."))
        )
    if forbidden := [name for name in ("BGREWRITEAOF", "BGSAVE") if not await _permits(store, name)]:
        text = tr(
            "Erasure can't be complete: Redis forbids {commands}, so text stays on disk. "
            "Allow them, or ask its host how long files are kept.",
            commands=" and ".join(forbidden),
        )
        findings.append(Finding("warn", "erasure", text))
    if info.get("connected_slaves"):
        text = tr(
            "Erasure can't be complete: a replica's files keep erased text until the replica rewrites them. "
            "Run BGREWRITEAOF and BGSAVE on it regularly."
        )
        findings.append(Finding("warn", "erasure", text))
    return findings


async def _permits(store: Store, command: str) -> bool:
    """Finds out by trying the command, since renaming it, an ACL and a proxy each refuse differently."""
    try:
        if command == "BGREWRITEAOF" or (await store.redis.info("persistence")).get("aof_enabled"):
            await store.redis.execute_command(command)  # type: ignore[no-untyped-call]
        else:
            await store.redis.execute_command(command, "not-an-option")  # type: ignore[no-untyped-call]
    except ResponseError as error:
        return any(words in str(error) for words in ("in progress", "child process", "syntax"))
    return True
