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
    Toolbox,
    Writer,
    chat_route,
    fallback_route,
    jobs,
    open_writer,
    small_route,
)
from owl_ops.config.settings import Settings
from owl_ops.health.finding import Finding, try_loading
from owl_ops.language import tr, translatable
from owl_safety.admin import read_opinion, triage_job

PROVIDER_SECONDS = 20
RETIRED_MODELS = ("deepseek-chat", "deepseek-reasoner")
GREETING = "你好，今天有点累"

_CAUSES = {
    "http_400": translatable(
        "The provider rejects the request. Check the model's name, the profile and the extra body."
    ),
    "http_401": translatable("The provider rejects the API key. Copy it again."),
    "http_402": translatable("The provider's account has no balance left. Top it up."),
    "http_403": translatable(
        "The provider rejects the API key. Copy it again. It may also lack access to this model or region."
    ),
    "http_404": translatable(
        "There is no such address or model. Check the base URL, "
        "which usually ends in /v1, and the model's name."
    ),
    "http_405": translatable("That address is no API. Check the base URL, which usually ends in /v1."),
    "http_429": translatable("The provider says that the account is over its rate or quota."),
    "web_page": translatable(
        "That address serves a web page and no API. Check the base URL, which usually ends in /v1."
    ),
    "malformed": translatable(
        "Its answer is no chat completion. Check the base URL, which usually ends in /v1."
    ),
    "connection": translatable("The provider cannot be reached. Check the base URL and the network."),
    "timeout": translatable("It did not answer in {seconds} s. The provider may be overloaded."),
    "refused": translatable("The provider's moderation refused a greeting."),
    "no_json": translatable("It gives no usable JSON, so second opinions are lost. Choose another model."),
    "empty": translatable(
        "Its reply is empty. If it thinks by default, set its profile so that thinking is turned off."
    ),
}
_OWN_FAULT = translatable("The provider has a fault of its own ({reason}). Try again later.")
_WITHOUT = {
    "tools": translatable("It refuses tools, so she answers without them. Set OWL_TOOLS__ENABLED=false."),
    "response_format": translatable("It has no JSON mode, so it is asked without."),
}


def examine_tools(settings: Settings) -> Finding:
    return try_loading(translatable("tools and skills"), lambda: Toolbox(settings.tools, settings.llm))


async def examine_models(
    settings: Settings, store: Store | None, writer: Writer | None = None
) -> AsyncIterator[Finding]:
    """With no `store` no call is made. A running llm passes its `writer`, to spare a second index."""
    llm = settings.llm
    routes = {
        translatable("chat model"): chat_route(llm),
        translatable("small model"): small_route(llm),
        translatable("fallback"): fallback_route(llm),
    }
    for subject, route in routes.items():
        if route and (finding := _unusable(subject, route)):
            yield finding
        elif route and store is None:
            yield Finding(
                "warn", subject, tr("Not tried, since a call must go on the ledger. Mend Redis first.")
            )
        elif route and store:
            for finding in await _try(subject, route, settings, Meter(store, Origin()), writer):
                yield finding


def _unusable(subject: str, route: ModelRoute) -> Finding | None:
    if not route.api_key:
        other = {"small model": "API_KEY / OWL_LLM__SMALL_", "fallback": "FALLBACK_"}.get(subject, "")
        text = tr("No API key, so it is not used. Set {name}.", name=f"OWL_LLM__{other}API_KEY")
        return Finding("warn", subject, text)
    if route.model in RETIRED_MODELS and route.profile.balance:
        return Finding(
            "fail", subject, tr("DeepSeek has retired {model}. Use deepseek-flash.", model=route.model)
        )
    return None


async def _try(
    subject: str, route: ModelRoute, settings: Settings, meter: Meter, writer: Writer | None
) -> list[Finding]:
    provider, job = Provider(route), triage_job((), GREETING)

    async def ask(body: dict[str, Any]) -> str:
        async with asyncio.timeout(PROVIDER_SECONDS):
            return (await provider.complete(body, meter, Purpose.EVAL)).text

    try:
        if subject != "small model" and not (await ask(await _chat_request(settings, route, writer))).strip():
            raise ModelFailure("empty")
        if subject != "chat model":
            answer = jobs.answer_in(await ask(jobs.request(route, job)), job, Purpose.TRIAGE)
            if read_opinion(answer) is None:
                raise ModelFailure("no_json")
    except (ModelFailure, TimeoutError) as error:
        reason = error.reason if isinstance(error, ModelFailure) else "timeout"
        cause = tr(_CAUSES.get(reason, _OWN_FAULT), reason=reason, seconds=PROVIDER_SECONDS)
        if reason in ("connection", "timeout") and proxy_for(route.base_url):
            cause += tr(" It is reached through HTTP_PROXY or HTTPS_PROXY.")
        return [Finding("fail", subject, cause)]
    finally:
        await provider.close()
    lacks = [Finding("warn", subject, tr(_WITHOUT[name])) for name in provider.unsupported]
    return lacks or [Finding("ok", subject, tr("{model} answers a real request", model=route.model))]


async def _chat_request(settings: Settings, route: ModelRoute, writer: Writer | None) -> dict[str, Any]:
    if writer:
        _, body = await writer.preview(GREETING, Handling(), writer.personas.serving(Origin()))
        return route.adopt(body, writer.provider.route)
    with tolerating_faults():  # They have been reported.
        personas = Personas(settings.persona)
        async with open_writer(
            settings.llm, settings.knowledge, settings.tools, settings.pictures, personas, settings.data_dir
        ) as opened:
            return await _chat_request(settings, route, opened)
