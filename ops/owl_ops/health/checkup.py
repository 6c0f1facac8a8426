"""The checks behind `owl doctor`. Each finding says how to mend what it found."""

import contextlib
import os
import time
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
from owl_core.clock import beijing_time
from owl_core.contracts.events import Tokens
from owl_core.errors import FileFault, StartupError
from owl_core.files.reloading import describe
from owl_core.personas import Personas
from owl_core.store import Store
from owl_gateway.admin import watch_presets
from owl_llm.admin import PictureReader, Toolbox
from owl_llm.knowledge.library import Library
from owl_memory.admin import disk_space
from owl_ops.config.files import repeated_names
from owl_ops.config.settings import DOTENV, Settings
from owl_ops.health.finding import Finding
from owl_ops.health.models import examine_models
from owl_ops.health.overview import overview
from owl_ops.health.storage import storage_findings
from owl_ops.storage.private_redis import make_data_dir
from owl_ops.storage.redis_access import open_store, unfit
from owl_safety.detector import Detector

LOOPBACK = ("127.0.0.1", "localhost", "::1")


async def examine(settings: Settings) -> AsyncIterator[Finding]:
    for finding in (*_files(settings), *_people(settings), *_money(settings)):
        yield finding
    async with contextlib.AsyncExitStack() as stack:
        store = None
        try:
            opened = await stack.enter_async_context(open_store(settings))
            for finding in await _redis(opened):
                yield finding
            await opened.redis.delete("owl:nothing")  # A write, which a full disk or a replica refuses.
            store = opened
            for finding in await _running(settings, store):
                yield finding
        except (StartupError, RedisError, OSError) as error:
            yield Finding("fail", "Redis", _why_redis_fails(error, settings))
        async for finding in examine_models(settings, store):
            yield finding


def _why_redis_fails(error: Exception, settings: Settings) -> str:
    text = str(error)
    if isinstance(error, AuthenticationError | NoPermissionError):
        return "It rejects the user or password in OWL_REDIS_URL, or forbids a command that OWL needs."
    if "MISCONF" in text or "No space" in text or disk_space(settings.data_dir).full:
        return "The disk is full, so Redis cannot write. Free some space; `df -h` shows where."
    if isinstance(error, StartupError):
        return text
    known: dict[type, str] = {
        OutOfMemoryError: "Its memory is full. Raise `maxmemory`; see docs/deploy.md.",
        ReadOnlyError: "It is a read-only replica. Point OWL_REDIS_URL at the primary.",
        BusyLoadingError: "It is still loading its data. Try again in a minute.",
    }
    unreachable = "It cannot be reached. Check that it is running, and the address in OWL_REDIS_URL."
    return known.get(type(error), f"{type(error).__name__}. {unreachable}")


def _files(settings: Settings) -> Iterator[Finding]:
    loaders: dict[str, Callable[[], object]] = {
        "data folder": lambda: make_data_dir(settings.data_dir),
        "personas": lambda: Personas(settings.persona),
        "crisis rules": lambda: Detector(settings.safety.rules_file),
        "knowledge": lambda: Library(settings.knowledge, settings.data_dir / "cache"),
        "prices": lambda: load_prices(settings.billing.prices_file),
        "tools and skills": lambda: Toolbox(settings.tools, settings.llm),
        "pictures": lambda: PictureReader(settings.pictures),
    }
    if settings.web_chat.enabled:
        loaders["web chat presets"] = lambda: watch_presets(settings.web_chat.presets_file)
    for subject, load in loaders.items():
        try:
            load()
            yield Finding("ok", subject, "usable")
        except Exception as error:
            yield Finding("fail", subject, describe(subject, error))
    if settings.data_dir.is_dir() and not os.access(settings.data_dir, os.W_OK):
        yield Finding(
            "fail", "data folder", f"{settings.data_dir} is read-only. Mend that, or set OWL_DATA_DIR."
        )
    if DOTENV.is_file() and DOTENV.stat().st_mode & 0o044:
        yield Finding("warn", "secrets", "Other users can read .env. Run `chmod 600 .env`.")
    for name, line in repeated_names(DOTENV) if DOTENV.is_file() else ():
        mend = "Compose takes the last, even if it is empty. Keep one."
        yield Finding("warn", "settings", f".env:{line}: {name} is set twice. {mend}")
    if settings.http.host not in LOOPBACK:
        yield Finding("warn", "listener", "OWL_HTTP__HOST is not loopback. Keep its port off the internet.")


def _people(settings: Settings) -> Iterator[Finding]:
    safety = settings.safety
    if not safety.someone_on_call:
        mend = "Set OWL_SAFETY__ON_CALL, then run `owl doctor --test-page`."
        yield Finding(
            "warn", "on call", f"Nobody is on call, so no person is told of a student in danger. {mend}"
        )
        return
    yield Finding("ok", "on call", f"{len(safety.on_call)} by QQ, {len(safety.webhooks)} by webhook")
    if not safety.webhooks:
        yield Finding("warn", "on call", "Pages go only by QQ, which can be down. Set OWL_SAFETY__WEBHOOKS.")
    if not safety.backup and not safety.backup_webhooks:
        yield Finding("warn", "on call", "Nobody backs up an unanswered page. Set OWL_SAFETY__BACKUP.")


def _money(settings: Settings) -> Iterator[Finding]:
    try:
        prices = load_prices(settings.billing.prices_file)
    except FileFault:
        return
    llm = settings.llm
    for model in dict.fromkeys(filter(None, [llm.chat_model, llm.small_model, llm.fallback_model])):
        if not prices.price(model, time.time(), Tokens()).priced:
            example = f"models: {{{model}: [{{hit: 0.1, miss: 0.5, output: 2}}]}}"
            mend = f"Put its CNY per million tokens in OWL_BILLING__PRICES_FILE, like `{example}`."
            yield Finding("warn", "prices", f"{model} has no price, so it counts at the dearest rate. {mend}")
    if not prices.knows_holidays(year := beijing_time(time.time()).year):
        yield Finding(
            "warn", "prices", f"The holidays of {year} are unknown. Upgrade, or list them in the prices file."
        )


async def _redis(store: Store) -> list[Finding]:
    info: dict[str, Any] = await store.redis.info()
    if problem := unfit(info):
        return [Finding("fail", "Redis", problem)]
    findings = [Finding("ok", "Redis", f"version {info['redis_version']}")]
    findings += map(Finding._make, await storage_findings(store))
    if not info.get("aof_enabled"):
        findings.append(Finding("warn", "Redis", "A restart loses accepted messages. Set `appendonly yes`."))
    if info.get("maxmemory_policy", "noeviction") != "noeviction":
        findings.append(
            Finding("fail", "Redis", "It may evict owed hotlines. Set `maxmemory-policy noeviction`.")
        )
    if forbidden := [name for name in ("BGREWRITEAOF", "BGSAVE") if not await _permits(store, name)]:
        text = f"Erasure can't be complete: Redis forbids {' and '.join(forbidden)}, so text stays on disk."
        findings.append(
            Finding("warn", "erasure", f"{text} Allow them, or ask its host how long files are kept.")
        )
    if info.get("connected_slaves"):
        text = (
            "Erasure can't be complete: a replica's files keep erased text until the replica rewrites them."
        )
        findings.append(Finding("warn", "erasure", f"{text} Run BGREWRITEAOF and BGSAVE on it regularly."))
    return findings


async def _permits(store: Store, command: str) -> bool:
    """By running it: a renamed command, an ACL and a proxy each refuse in their own way."""
    try:
        if command == "BGREWRITEAOF" or (await store.redis.info("persistence")).get("aof_enabled"):
            await store.redis.execute_command(command)  # type: ignore[no-untyped-call]
        else:
            await store.redis.execute_command(command, "not-an-option")  # type: ignore[no-untyped-call]
    except ResponseError as error:
        return any(words in str(error) for words in ("in progress", "child process", "syntax"))
    return True


async def _running(settings: Settings, store: Store) -> list[Finding]:
    state = await overview(settings, store)
    down = [name for name, service in state.services.items() if not service.replicas]
    if len(down) == len(state.services):
        return [Finding("ok", "services", "not running; `owl up` starts them")]
    findings = [
        Finding("fail", "services", f"{name} is not running. Start it with `owl serve {name}`.")
        for name in down
    ]
    if not state.qq_online:
        findings.append(Finding("warn", "QQ", "NapCat is not connected or not logged in. See docs/qq.md."))
    if state.dead_letters:
        findings.append(
            Finding("warn", "streams", f"{state.dead_letters} dead letters. See `owl dead-letters`.")
        )
    return findings or [Finding("ok", "services", "all running, and QQ is online")]
