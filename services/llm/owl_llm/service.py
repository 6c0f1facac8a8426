"""Plugs the llm service into a process."""

import importlib
from dataclasses import replace
from functools import partial

from owl_core.bus.consumer import Subscription
from owl_core.clock import HOUR
from owl_core.contracts.events import JobReady, Origin, Stream, TurnReady
from owl_core.personas import Personas
from owl_core.runtime import Runtime
from owl_llm import jobs
from owl_llm.chat import Writer, open_writer
from owl_llm.provider import balance
from owl_llm.provider.client import Provider
from owl_llm.provider.health import Health
from owl_llm.provider.metering import Meter
from owl_llm.provider.routes import small_route
from owl_llm.review import Reviewer
from owl_llm.settings import KnowledgeSettings, LlmSettings, PictureSettings, ToolSettings

GROUP = "llm"
JOB_CONCURRENCY = 128
HEALTH_SECONDS = 1.0


async def install(
    runtime: Runtime,
    settings: LlmSettings,
    knowledge: KnowledgeSettings,
    personas: Personas,
    tools: ToolSettings,
    pictures: PictureSettings,
    *,
    review: bool = True,
    school_contact: str = "",
    quick_start: bool = False,
) -> Writer:
    """With `quick_start`, the SDK is imported at the first call and the balance is not watched."""
    writer = await runtime.resources.enter_async_context(
        open_writer(settings, knowledge, tools, pictures, personas, runtime.data_dir)
    )
    chat, small = (
        writer.provider,
        Provider(small_route(settings), writer.provider.fallback, settings.timeout_seconds),
    )
    runtime.resources.push_async_callback(small.close)
    opinions, reviews = _watch_health(runtime, chat, small)
    if review:
        reviewer = Reviewer(small, reviews, school_contact)
        runtime.resources.push_async_callback(reviewer.close)
        writer = replace(writer, reviewer=reviewer)
    work = partial(jobs.work, small, opinions, settings.timeout_seconds)
    runtime.bus.subscribe(
        Subscription(Stream.TURNS, GROUP, {TurnReady: writer.answer}, settings.concurrency, lane=None)
    )
    runtime.bus.subscribe(Subscription(Stream.JOBS, GROUP, {JobReady: work}, JOB_CONCURRENCY, lane=None))
    runtime.background("knowledge", partial(writer.library.keep_indexed, Meter(runtime.store, Origin())))
    for connection in writer.toolbox.connections:
        runtime.background("mcp", connection.keep_open)
    if settings.api_key and not quick_start:
        importlib.import_module("openai")  # It takes a second, which the first student should not wait for.
        if chat.route.profile.balance:
            runtime.every(
                balance.CHECK_SECONDS,
                "balance",
                partial(balance.watch, chat, runtime.store, settings.low_balance_cny),
            )
    return writer


def _watch_health(runtime: Runtime, chat: Provider, small: Provider) -> tuple[Health, Health]:
    """Starts the alarms about failing providers. Returns those that count second opinions and reviews."""
    reviews = Health("reviews_lost", quiet_seconds=HOUR)
    alarm, opinions = "provider_replaced" if chat.fallback else "provider_failing", Health("opinions_lost")
    chat.health = Health(alarm, role="chat")
    same = (small.route.base_url, small.route.model) == (chat.route.base_url, chat.route.model)
    small.health = chat.health if same else Health(alarm, role="small")
    if chat.fallback:
        chat.fallback.health = Health("provider_failing", role="fallback")

    async def report() -> None:
        if small.health.failing and (small.fallback or small).health.failing:
            opinions.forget()  # The provider's own alarm says it.
            reviews.forget()
        for provider in filter(None, (chat, small, chat.fallback)):
            await provider.health.report(runtime.store)
        await opinions.report(runtime.store)
        await reviews.report(runtime.store)

    runtime.every(HEALTH_SECONDS, "provider alarms", report)
    return opinions, reviews
