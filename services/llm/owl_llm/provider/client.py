"""Calls to an OpenAI-compatible provider: metered, retried where that can help, or passed to a second one."""

import asyncio
import functools
import json
import random
import ssl
import time
from typing import TYPE_CHECKING, Any

import structlog
from prometheus_client import Counter, Histogram

from owl_core.clock import HOUR
from owl_core.contracts.events import Purpose
from owl_core.proxies import proxy_for
from owl_llm.provider.completions import Completion, read_response
from owl_llm.provider.health import Health
from owl_llm.provider.metering import Meter, MeteredCall
from owl_llm.provider.routes import ModelRoute
from owl_llm.provider.usage import most_tokens, with_gaps_filled

if TYPE_CHECKING:
    from owl_llm.provider.sdk import Client

MAX_ATTEMPTS = 3
BACKOFF_SECONDS = 0.4
MAX_RETRY_AFTER_SECONDS = 10
RETRYABLE_STATUSES = {408, 429, 500, 502, 503, 504}
INTERRUPTED = {"insufficient_system_resource", "aborted", "error", "network_error"}
MODERATION_SIGNS = ("content exists risk", "data_inspection_failed", "content_filter", '"1301"')
UNSUPPORTED_SECONDS = HOUR
FALLS_BACK = {Purpose.CHAT: 0.45, Purpose.TRIAGE: 0.1, Purpose.REVIEW: 0.1}
"""For each purpose, the share of the timeout that the first provider gets before the second is asked."""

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

    def __init__(self, reason: str, *, retry: bool = False, wait: float = 0, blames: str = "") -> None:
        super().__init__(reason)
        self.reason, self.retry, self.wait = reason, retry, wait
        self.blames = blames
        """An optional field of the request that may be the cause."""

    @property
    def refused(self) -> bool:
        return self.reason == "refused"


@functools.cache
def certificates() -> ssl.SSLContext:
    """The trusted certificates. Reading them is slow and takes memory, so every client shares one copy."""
    import httpx2

    return httpx2.create_ssl_context(trust_env=False)


class Provider:
    """The caller sets the overall deadline: blank keep-alive lines defeat the SDK's own timeout."""

    def __init__(self, route: ModelRoute, fallback: "Provider | None" = None, timeout: float = 45) -> None:
        self.route, self.fallback, self._timeout = route, fallback, timeout
        self.health = Health()
        self.review_health = Health()
        """Kept apart: a review follows a reply that worked, and has an alarm of its own."""
        self.unsupported: dict[str, float] = {}
        """Optional fields that it has refused, each with the time at which to offer it again."""
        self._client: Client | None = None

    @property
    def client(self) -> "Client":
        if not self.route.api_key:
            raise ModelFailure("no_key")
        if self._client is None:
            from openai import DefaultAioHttpClient  # Heavy, and not needed without a key.

            from owl_llm.provider.sdk import Client

            self._client = Client(
                base_url=self.route.base_url,
                api_key=self.route.api_key.get_secret_value(),
                max_retries=0,
                http_client=DefaultAioHttpClient(
                    verify=certificates(), trust_env=False, proxy=proxy_for(self.route.base_url)
                ),
            )
        return self._client

    async def close(self) -> None:
        if self._client:
            await self._client.close()
        if self.fallback:
            await self.fallback.close()

    async def complete(self, body: dict[str, Any], meter: Meter, purpose: Purpose) -> Completion:
        """A moderation refusal is an answer: it is no outage, and nobody else is asked."""
        if not (self.fallback and purpose in FALLS_BACK):
            return await self._watched(body, meter, purpose, MAX_ATTEMPTS)
        if self._may_try(purpose):
            try:
                async with asyncio.timeout(FALLS_BACK[purpose] * self._timeout):
                    return await self._watched(body, meter, purpose, attempts=1)
            except ModelFailure as failure:
                if failure.refused:
                    raise
            except TimeoutError:
                pass
        try:
            return await self.fallback.complete(self.fallback.route.adopt(body, self.route), meter, purpose)
        except ModelFailure as failure:
            if failure.refused:
                raise
        return await self._watched(body, meter, purpose, attempts=1)

    def _may_try(self, purpose: Purpose) -> bool:
        if purpose is Purpose.REVIEW:
            return not self.health.is_paused and self.review_health.may_try()
        return self.health.may_try()

    async def _watched(
        self, body: dict[str, Any], meter: Meter, purpose: Purpose, attempts: int
    ) -> Completion:
        client, reason = self.client, "timeout"
        try:
            completion = await self._with_what_it_takes(client, body, meter, purpose, attempts)
            reason = ""
            return completion
        except ModelFailure as failure:
            reason = "" if failure.refused else failure.reason
            raise
        finally:
            if purpose is not Purpose.VISION:  # Pictures may go to another model, with its own faults.
                (self.review_health if purpose is Purpose.REVIEW else self.health).record(reason)

    async def _with_what_it_takes(
        self, client: "Client", body: dict[str, Any], meter: Meter, purpose: Purpose, attempts: int
    ) -> Completion:
        for name, until in self.unsupported.items():
            body = _without(body, name) if time.monotonic() < until else body
        try:
            return await _retried(client, body, meter, purpose, attempts)
        except ModelFailure as failure:
            if not (name := failure.blames):
                raise
        completion = await _retried(client, _without(body, name), meter, purpose, attempts)
        log.warning("model_lacks", field=name)
        self.unsupported[name] = time.monotonic() + UNSUPPORTED_SECONDS
        return completion


def _without(body: dict[str, Any], field: str) -> dict[str, Any]:
    gone = ("tools", "tool_choice") if field == "tools" else (field,)
    return {name: value for name, value in body.items() if name not in gone}


async def _retried(
    client: "Client", body: dict[str, Any], meter: Meter, purpose: Purpose, attempts: int
) -> Completion:
    attempt, at_most = 0, None if purpose in (Purpose.CHAT, Purpose.VISION) else most_tokens(body)
    while True:
        attempt += 1
        started, outcome = time.perf_counter(), "cut_off"
        try:
            async with meter.call(purpose, body["model"], at_most) as call:
                completion = _read(await _post(client, body, call), body, call)
                call.last = purpose is not Purpose.VISION and not completion.message.get("tool_calls")
            outcome = "ok"
            return completion
        except ModelFailure as failure:
            outcome = failure.reason
            log.warning("model_failed", purpose=purpose, reason=failure.reason, attempt=attempt)
            if not failure.retry or attempt >= attempts:
                raise
            pause = max(failure.wait, BACKOFF_SECONDS * attempt * random.uniform(0.5, 1.5))
        finally:
            CALLS.labels(purpose, outcome).inc()
            SECONDS.labels(purpose).observe(time.perf_counter() - started)
        await asyncio.sleep(pause)


async def _post(client: "Client", body: dict[str, Any], call: MeteredCall) -> str:
    import aiohttp
    import openai

    try:
        return await client.post_chat(body)
    except openai.APIStatusError as error:
        text = error.response.text
        if tokens := read_response(text).tokens:
            call.used(tokens)
        if error.status_code in (400, 403, 422, 451) and _is_moderation(text):
            raise ModelFailure("refused") from None
        call.free()
        wait = error.response.headers.get("retry-after", "")
        raise ModelFailure(
            f"http_{error.status_code}",
            retry=error.status_code in RETRYABLE_STATUSES,
            wait=min(int(wait), MAX_RETRY_AFTER_SECONDS) if wait.isdecimal() else 0,
            blames=_blamed(body, error.status_code, text.lower()),
        ) from None
    except (openai.APIConnectionError, aiohttp.ClientError) as error:
        if _caused_by(error, (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError)):
            call.free()
        raise ModelFailure("connection", retry=True) from None


def _blamed(body: dict[str, Any], status: int, text: str) -> str:
    """The field that may have caused an error. Servers word it in any way, so tools are suspected first."""
    offered = "tools" in body and all(each["role"] != "tool" for each in body["messages"])
    if offered and (status in (400, 422) or (status in (404, 500, 501) and "tool" in text)):
        return "tools"
    named = "response_format" in text or "json mode" in text or "json_object" in text
    return "response_format" if "response_format" in body and status in (400, 422) and named else ""


def _read(text: str, body: dict[str, Any], call: MeteredCall) -> Completion:
    response = read_response(text)
    if response.tokens:
        call.used(with_gaps_filled(response.tokens, body, response.message))
    if response.error:  # A late failure arrives under HTTP 200.
        refused = _is_moderation(json.dumps(response.error))
        raise ModelFailure("refused" if refused else "late_error", retry=not refused)
    if response.message is None and text.lstrip().startswith("<"):
        call.free()
        raise ModelFailure("web_page")
    if response.finish in ("content_filter", "sensitive"):
        raise ModelFailure("refused")
    if response.message is None:
        raise ModelFailure("malformed", retry=not text.strip())
    if response.message.get("refusal") and not response.message.get("content"):
        raise ModelFailure("refused")
    if response.finish in INTERRUPTED:
        raise ModelFailure("interrupted", retry=True)
    return Completion(response.message, response.cut)


def _is_moderation(text: str) -> bool:
    return any(sign in text.lower() for sign in MODERATION_SIGNS)


def _caused_by(error: BaseException | None, kinds: tuple[type[BaseException], ...]) -> bool:
    while error is not None and not isinstance(error, kinds):
        error = error.__cause__ or error.__context__
    return error is not None
