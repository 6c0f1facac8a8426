"""Makes the requests that a turn makes, and says why one fails. They are on the ledger."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

from owl_core.contracts.events import Handling, Origin, Purpose
from owl_core.files.reloading import tolerating_faults
from owl_core.personas import Personas
from owl_core.proxies import proxy_for
from owl_core.store import Store
from owl_llm.admin import (
    Meter,
    ModelFailure,
    ModelRoute,
    Provider,
    chat_route,
    fallback_route,
    jobs,
    open_writer,
    small_route,
)
from owl_ops.config.settings import Settings
from owl_ops.health.finding import Finding
from owl_safety.admin import opinion

PROVIDER_SECONDS = 20
RETIRED_MODELS = ("deepseek-chat", "deepseek-reasoner")
GREETING = "你好，今天有点累"

_KEY = "The provider rejects the API key. Copy it again."
_ADDRESS = "Check the base URL, which usually ends in /v1"
_CAUSES = {
    "http_400": "The provider rejects the request. Check the model's name, the profile and the extra body.",
    "http_401": _KEY,
    "http_402": "The provider's account has no balance left. Top it up.",
    "http_403": f"{_KEY} It may also lack access to this model or region.",
    "http_404": f"There is no such address or model. {_ADDRESS}, and the model's name.",
    "http_405": f"That address is no API. {_ADDRESS}.",
    "http_429": "The provider says that the account is over its rate or quota.",
    "web_page": f"That address serves a web page and no API. {_ADDRESS}.",
    "malformed": f"Its answer is no chat completion. {_ADDRESS}.",
    "connection": "The provider cannot be reached. Check the base URL and the network.",
    "timeout": f"It did not answer in {PROVIDER_SECONDS} s. The provider may be overloaded.",
    "refused": "The provider's moderation refused a greeting.",
    "no_json": "It gives no usable JSON, so second opinions are lost. Choose another model.",
    "empty": "Its reply is empty. If it thinks by default, set its profile so that thinking is turned off.",
}
_WITHOUT = {
    "tools": "It refuses tools, so she answers without them. Set OWL_TOOLS__ENABLED=false.",
    "response_format": "It has no JSON mode, so it is asked without.",
}


async def examine_models(settings: Settings, store: Store | None) -> AsyncIterator[Finding]:
    """With no `store`, nothing is paid for."""
    llm = settings.llm
    routes = {"chat model": chat_route(llm), "small model": small_route(llm), "fallback": fallback_route(llm)}
    for subject, route in routes.items():
        if route and (finding := _unusable(subject, route)):
            yield finding
        elif route and store is None:
            yield Finding("warn", subject, "Not tried, since a call must go on the ledger. Mend Redis first.")
        elif route and store:
            for finding in await _try(subject, route, settings, Meter(store, Origin())):
                yield finding


def _unusable(subject: str, route: ModelRoute) -> Finding | None:
    if not route.api_key:
        other = {"small model": "API_KEY or OWL_LLM__SMALL_", "fallback": "FALLBACK_"}.get(subject, "")
        mend = f"Run `owl init`, or set OWL_LLM__{other}API_KEY."
        return Finding("warn", subject, f"No API key, so it is not used. {mend}")
    if route.model in RETIRED_MODELS and route.profile.balance:
        return Finding("fail", subject, f"DeepSeek has retired {route.model}. Use deepseek-flash.")
    return None


async def _try(subject: str, route: ModelRoute, settings: Settings, meter: Meter) -> list[Finding]:
    provider, job = Provider(route), opinion.triage_job((), GREETING)

    async def ask(body: dict[str, Any]) -> str:
        async with asyncio.timeout(PROVIDER_SECONDS):
            return (await provider.complete(body, meter, Purpose.EVAL)).text

    try:
        if subject != "small model" and not (await ask(await _chat_request(settings, route))).strip():
            raise ModelFailure("empty")
        if subject != "chat model":
            answer = jobs.answer_in(await ask(jobs.request(route, job)), job, Purpose.TRIAGE)
            if opinion.read_opinion(answer) is None:
                raise ModelFailure("no_json")
    except (ModelFailure, TimeoutError) as error:
        reason = error.reason if isinstance(error, ModelFailure) else "timeout"
        cause = _CAUSES.get(reason, f"The provider has a fault of its own ({reason}). Try again later.")
        if reason in ("connection", "timeout") and proxy_for(route.base_url):
            cause += " It is reached through HTTP_PROXY or HTTPS_PROXY."
        return [Finding("fail", subject, cause)]
    finally:
        await provider.close()
    lacks = [Finding("warn", subject, _WITHOUT[name]) for name in provider.unsupported]
    return lacks or [Finding("ok", subject, f"{route.model} answers a real request")]


async def _chat_request(settings: Settings, route: ModelRoute) -> dict[str, Any]:
    with tolerating_faults():  # They have been reported.
        personas = Personas(settings.persona)
        async with open_writer(
            settings.llm, settings.knowledge, settings.tools, settings.pictures, personas, settings.data_dir
        ) as writer:
            _, body = await writer.preview(GREETING, Handling(), personas.serving(Origin()))
    return route.adopt(body, writer.provider.route)
