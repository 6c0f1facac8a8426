"""Whether a page can reach anyone: who is on call, and the test page."""

import asyncio
import re
import time
from collections.abc import AsyncIterator

from pydantic import SecretStr

from owl_core.contracts.channels import OFFICIAL
from owl_core.contracts.events import Origin
from owl_core.contracts.payloads import outgoing_key
from owl_core.runtime.heartbeat import live_heartbeats
from owl_core.store import Store, Transaction
from owl_ops.config.settings import Settings
from owl_ops.health import missing
from owl_ops.health.channels import qq_channels_in_use
from owl_ops.health.finding import Finding
from owl_ops.language import tr, translatable
from owl_safety.admin import WebhookSender, staff_say, tell_staff
from owl_safety.settings import SafetySettings

PAGE_SECONDS = 15


async def examine_people(settings: Settings, store: Store | None) -> AsyncIterator[Finding]:
    safety, subject = settings.safety, translatable("on call")
    if not safety.someone_on_call:
        yield Finding("warn", subject, tr(missing.ADVICE[missing.ON_CALL]))
        return
    on_call = safety.staff("on_call")
    yield Finding(
        "ok", subject, tr("{qq} by QQ, {hooks} by webhook", qq=len(on_call), hooks=len(safety.webhooks))
    )
    for name, problem in await _try_webhooks(safety, ""):
        if problem:
            text = tr("The webhook in {name} is not an Apprise URL, such as wecombot://KEY.", name=name)
            yield Finding("fail", subject, text)
    in_use = await _channels(settings, store) if store else settings.qq_channels
    for each in safety.staff("on_call", "backup", "admins"):
        if each.channel not in settings.qq_channels:
            text = tr("{account} cannot be paged: its QQ channel is turned off.", account=each.account)
            yield Finding("fail", subject, text)
        elif each.channel not in in_use:
            text = tr("{account} cannot be paged until a OneBot end connects.", account=each.account)
            yield Finding("warn", subject, text)
    if not safety.webhooks and {each.channel for each in on_call} == {OFFICIAL}:
        text = tr(
            "Pages go only by the official bot, whose unprompted messages can be switched off, "
            "by a teacher or by the platform. Set OWL_SAFETY__WEBHOOKS."
        )
        yield Finding("warn", subject, text)
    elif not safety.webhooks:
        yield Finding(
            "warn", subject, tr("Pages go only by QQ, which can be down. Set OWL_SAFETY__WEBHOOKS.")
        )
    if not safety.backup and not safety.backup_webhooks:
        yield Finding("warn", subject, tr("Nobody backs up an unanswered page. Set OWL_SAFETY__BACKUP."))


async def send_test_page(settings: Settings, store: Store | None) -> list[Finding]:
    findings = await page_webhooks(settings.safety)
    if store is None:
        findings.append(Finding("fail", "test page", tr("None was sent by QQ. Mend Redis first.")))
    elif settings.safety.staff("on_call", "backup"):
        findings.append(await page_by_qq(settings, store))
    return findings or [Finding("fail", "test page", tr("There is nobody to page. Set OWL_SAFETY__ON_CALL."))]


async def page_webhooks(safety: SafetySettings) -> list[Finding]:
    return [
        Finding("fail", "test page", tr("The webhook in {name} failed: {why}.", name=name, why=problem))
        if problem
        else Finding("ok", "test page", tr("the webhook in {name} took it", name=name))
        for name, problem in await _try_webhooks(safety, staff_say("page_test"))
    ]


async def _try_webhooks(safety: SafetySettings, text: str) -> list[tuple[str, str]]:
    """Each webhook by a name that gives nothing away, with its problem if it has one."""

    async def test(setting: str, number: int, url: SecretStr) -> tuple[str, str]:
        scheme = re.match(r"[a-z]{1,15}://", url.get_secret_value())
        name = tr("entry {number} of OWL_SAFETY__{setting}", number=number, setting=setting)
        name += f" ({scheme[0]}…)" if scheme else ""
        return name, await sender.send(url, text)

    lists = {"WEBHOOKS": safety.webhooks, "BACKUP_WEBHOOKS": safety.backup_webhooks}
    targets = [(setting, *entry) for setting, urls in lists.items() for entry in enumerate(urls, 1)]
    sender = WebhookSender()
    try:
        return await asyncio.gather(*(test(*target) for target in targets))
    finally:
        await sender.close()


async def page_by_qq(settings: Settings, store: Store) -> Finding:
    channels, staff = await _channels(settings, store), settings.safety.staff("on_call", "backup")
    if not all(channels.get(each.channel) for each in staff):
        return Finding(
            "fail", "test page", tr("QQ is not online. Start OWL, connect it to QQ and try again.")
        )
    tx = Transaction(store, Origin())
    pages = tell_staff(tx, staff, staff_say("page_test"))
    await tx.commit()
    deadline = time.monotonic() + PAGE_SECONDS
    while await store.redis.exists(*(outgoing_key(page.cause, page.letter).name for page in pages)):
        if time.monotonic() > deadline:
            return Finding("fail", "test page", tr("The gateway has not sent it. See `owl status`."))
        await asyncio.sleep(0.1)
    return Finding("ok", "test page", tr("handed to QQ; ask each person whether it arrived"))


async def _channels(settings: Settings, store: Store) -> dict[str, bool]:
    return await qq_channels_in_use(settings, store, await live_heartbeats(store))
