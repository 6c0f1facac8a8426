"""The checks behind `owl doctor`. Each finding says how to mend what it found."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any, Literal, NamedTuple

from redis.exceptions import RedisError, ResponseError

from owl_billing.admin import load_prices
from owl_core.clock import beijing_time
from owl_core.contracts.events import Tokens
from owl_core.errors import FileFault, StartupError
from owl_core.files.reloading import describe
from owl_core.personas import Personas
from owl_core.store import Store
from owl_gateway.admin import watch_presets
from owl_llm.admin import ModelRoute, PictureReader, Provider, Toolbox, chat_route, small_route
from owl_llm.knowledge.library import Library
from owl_ops.config.settings import DOTENV, Settings
from owl_ops.health.overview import overview
from owl_ops.health.storage import storage_findings
from owl_ops.storage.private_redis import make_data_dir
from owl_ops.storage.redis_access import open_store
from owl_safety.detector import Detector

OLDEST_REDIS = (6, 2)
PROVIDER_SECONDS = 8
RETIRED_MODELS = ("deepseek-chat", "deepseek-reasoner")
LOOPBACK = ("127.0.0.1", "localhost", "::1")


class Finding(NamedTuple):
    status: Literal["ok", "warn", "fail"]
    subject: str
    text: str


async def examine(settings: Settings) -> AsyncIterator[Finding]:
    for finding in (*_files(settings), *_people(settings), *_money(settings)):
        yield finding
    routes = {"chat model": chat_route(settings.llm), "small model": small_route(settings.llm)}
    for subject, route in routes.items():
        yield await _model(subject, route)
    try:
        async with open_store(settings) as store:
            for finding in [*await _redis(store), *await _running(settings, store)]:
                yield finding
    except StartupError as error:
        yield Finding("fail", "Redis", str(error))
    except RedisError as error:
        mend = "Check that it is running, and the address and password in OWL_REDIS_URL."
        yield Finding("fail", "Redis", f"{type(error).__name__}. {mend}")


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
    for model in dict.fromkeys([settings.llm.chat_model, settings.llm.small_model]):
        if not prices.price(model, time.time(), Tokens()).priced:
            mend = "It counts at the dearest known rate until you add it in OWL_BILLING__PRICES_FILE."
            yield Finding("warn", "prices", f"{model} has no price. {mend}")
    if not prices.knows_holidays(year := beijing_time(time.time()).year):
        yield Finding(
            "warn", "prices", f"The holidays of {year} are unknown. Upgrade, or list them in the prices file."
        )


async def _model(subject: str, route: ModelRoute) -> Finding:
    """Lists the provider's models, which costs nothing."""
    if not route.api_key:
        name = "OWL_LLM__API_KEY" if subject == "chat model" else "OWL_LLM__API_KEY or OWL_LLM__SMALL_API_KEY"
        return Finding("warn", subject, f"No API key, so it is not used. Run `owl init`, or set {name}.")
    if route.model in RETIRED_MODELS and route.profile.balance:
        return Finding("fail", subject, f"DeepSeek has retired {route.model}. Use deepseek-flash.")
    import openai

    provider = Provider(route)
    try:
        async with asyncio.timeout(PROVIDER_SECONDS):
            await provider.client.get("/models", cast_to=str)
    except (openai.AuthenticationError, openai.PermissionDeniedError):
        return Finding("fail", subject, "The provider rejects the API key. Copy it again.")
    except openai.APIStatusError as error:
        return Finding("warn", subject, f"Its /models answers {error.status_code}. Check the base URL.")
    except (openai.OpenAIError, TimeoutError):
        return Finding("fail", subject, "The provider cannot be reached. Check the base URL and the network.")
    finally:
        await provider.close()
    return Finding("ok", subject, f"the provider of {route.model} accepts the key")


async def _redis(store: Store) -> list[Finding]:
    info: dict[str, Any] = await store.redis.info()
    version = str(info["redis_version"])
    if tuple(int(part) for part in version.split(".")[:2]) < OLDEST_REDIS or info.get("cluster_enabled"):
        return [
            Finding("fail", "Redis", f"Found {version}. OWL needs 6.2 or later, and not in cluster mode.")
        ]
    findings = [Finding("ok", "Redis", f"version {version}")]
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
