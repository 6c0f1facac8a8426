"""Calls to an OpenAI-compatible provider: metered, and retried only where that can help."""

import asyncio
import json
import random
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import structlog
from prometheus_client import Counter, Histogram

from owl_core.contracts.events import Purpose
from owl_llm.provider.metering import Meter, MeteredCall
from owl_llm.provider.routes import ModelRoute
from owl_llm.provider.usage import read_usage

if TYPE_CHECKING:
    from openai import AsyncOpenAI

MAX_ATTEMPTS = 3
BACKOFF_SECONDS = 0.4
MAX_RETRY_AFTER_SECONDS = 10
RETRYABLE_STATUSES = {408, 429, 500, 502, 503, 504}
INTERRUPTED = {"insufficient_system_resource", "aborted"}
MODERATION_SIGNS = ("content exists risk", "data_inspection_failed", "content_filter", '"1301"')

CALLS = Counter("owl_model_calls", "Requests to a model by outcome", ["purpose", "outcome"])
SECONDS = Histogram(
    "owl_model_seconds",
    "How long a model took",
    ["purpose"],
    buckets=(0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 45, 90),
)

log = structlog.get_logger()


class ModelFailure(Exception):
    """`reason` is one of a few fixed words. The provider's own text may quote a student or a key."""

    def __init__(self, reason: str, *, retry: bool = False, wait: float = 0) -> None:
        super().__init__(reason)
        self.reason, self.retry, self.wait = reason, retry, wait

    @property
    def refused(self) -> bool:
        return self.reason == "refused"


@dataclass(frozen=True)
class Completion:
    message: dict[str, Any]
    """As the provider sent it, so that reasoning and tool calls can be sent back."""

    @property
    def text(self) -> str:
        content = self.message.get("content")
        if isinstance(content, list):
            content = "".join(str(part.get("text") or "") for part in content if isinstance(part, dict))
        return content.encode(errors="ignore").decode() if isinstance(content, str) else ""


class Provider:
    """The caller sets the overall deadline: blank keep-alive lines defeat the SDK's own timeout."""

    def __init__(self, route: ModelRoute) -> None:
        self.route = route
        self._client: AsyncOpenAI | None = None

    @property
    def client(self) -> "AsyncOpenAI":
        if not self.route.api_key:
            raise ModelFailure("no_key")
        if self._client is None:
            from openai import AsyncOpenAI, DefaultAioHttpClient  # Heavy, and not needed without a key.

            self._client = AsyncOpenAI(
                base_url=self.route.base_url,
                api_key=self.route.api_key.get_secret_value(),
                max_retries=0,
                http_client=DefaultAioHttpClient(),
            )
        return self._client

    async def close(self) -> None:
        if self._client:
            await self._client.close()

    async def complete(self, body: dict[str, Any], meter: Meter, purpose: Purpose) -> Completion:
        client, attempt = self.client, 0
        while True:
            attempt += 1
            started, outcome = time.perf_counter(), "cut_off"
            try:
                async with meter.call(purpose, body["model"]) as call:
                    completion = _read(await _post(client, body, call), call)
                outcome = "ok"
                return completion
            except ModelFailure as failure:
                outcome = failure.reason
                log.warning("model_failed", purpose=purpose, reason=failure.reason, attempt=attempt)
                if not failure.retry or attempt >= MAX_ATTEMPTS:
                    raise
                pause = max(failure.wait, BACKOFF_SECONDS * attempt * random.uniform(0.5, 1.5))
            finally:
                CALLS.labels(purpose, outcome).inc()
                SECONDS.labels(purpose).observe(time.perf_counter() - started)
            await asyncio.sleep(pause)


async def _post(client: "AsyncOpenAI", body: dict[str, Any], call: MeteredCall) -> str:
    """The SDK's plain `post`: its typed call costs more CPU, and hides bodies that fit no type."""
    import aiohttp
    import openai

    try:
        return await client.post("/chat/completions", body=body, cast_to=str)
    except openai.APIStatusError as error:
        text = error.response.text
        if tokens := read_usage(_json(text)):
            call.used(tokens)
        if error.status_code in (400, 403, 422, 451) and _is_moderation(text):
            raise ModelFailure("refused") from None
        call.free()
        wait = error.response.headers.get("retry-after", "")
        raise ModelFailure(
            f"http_{error.status_code}",
            retry=error.status_code in RETRYABLE_STATUSES,
            wait=min(int(wait), MAX_RETRY_AFTER_SECONDS) if wait.isdecimal() else 0,
        ) from None
    except (openai.APIConnectionError, aiohttp.ClientError) as error:
        if _caused_by(error, (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError)):
            call.free()
        raise ModelFailure("connection", retry=True) from None


def _read(text: str, call: MeteredCall) -> Completion:
    body = _json(text)
    if tokens := read_usage(body):
        call.used(tokens)
    if isinstance(body, dict) and body.get("error"):  # A late failure arrives under HTTP 200.
        refused = _is_moderation(json.dumps(body["error"]))
        raise ModelFailure("refused" if refused else "late_error", retry=not refused)
    try:
        choice = body["choices"][0]
        message, finish = dict(choice["message"]), str(choice.get("finish_reason"))
    except (TypeError, KeyError, IndexError, ValueError):
        raise ModelFailure("malformed", retry=not text.strip()) from None
    if finish in ("content_filter", "sensitive"):
        raise ModelFailure("refused")
    if finish in INTERRUPTED:
        raise ModelFailure("interrupted", retry=True)
    return Completion(message)


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _is_moderation(text: str) -> bool:
    return any(sign in text.lower() for sign in MODERATION_SIGNS)


def _caused_by(error: BaseException | None, kinds: tuple[type[BaseException], ...]) -> bool:
    while error is not None and not isinstance(error, kinds):
        error = error.__cause__ or error.__context__
    return error is not None
