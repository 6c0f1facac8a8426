"""What `owl init` tries once it has written the settings."""

from collections.abc import AsyncIterator

from owl_ops.config.settings import Settings
from owl_ops.config.staff import with_bound_staff
from owl_ops.health.channels import examine_official
from owl_ops.health.finding import Finding
from owl_ops.health.models import examine_models
from owl_ops.health.overview import overview
from owl_ops.health.people import page_by_qq, page_webhooks
from owl_ops.language import tr
from owl_ops.storage.redis_access import open_any_store


async def first_checks(settings: Settings) -> AsyncIterator[Finding]:
    if not (settings.llm.api_key or settings.qq_official.app_id or settings.safety.someone_on_call):
        return
    async with open_any_store(settings) as store:
        settings = await with_bound_staff(settings, store)
        async for finding in examine_models(settings, store):
            yield finding
        for finding in (*await examine_official(settings), *await page_webhooks(settings.safety)):
            yield finding
        if not settings.safety.staff("on_call", "backup"):
            return
        if (await overview(settings, store)).qq_online:
            yield await page_by_qq(settings, store)
        else:
            text = tr("QQ is not connected yet. Once it is, run `owl doctor --test-page`.")
            yield Finding("warn", "test page", text)
