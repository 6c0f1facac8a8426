import asyncio
import re
import time

import click
from pydantic import SecretStr

from owl_core.contracts.events import Origin
from owl_core.contracts.payloads import outgoing_key
from owl_core.store import Transaction
from owl_ops.config.settings import Settings, load_settings
from owl_ops.health.checkup import examine
from owl_ops.health.finding import Finding
from owl_ops.health.overview import overview
from owl_ops.storage.redis_access import open_store
from owl_safety.admin import paging, staff_say, webhooks
from owl_safety.settings import SafetySettings

PAGE_SECONDS = 15
COLOURS = {"ok": "green", "warn": "yellow", "fail": "red"}


@click.command()
@click.option("--test-page", is_flag=True, help="Also send a test page to everyone on call and the backup.")
def command(test_page: bool) -> None:
    """Check the set-up, and say how to mend it."""
    if not asyncio.run(_report(load_settings(), test_page)):
        raise SystemExit(1)


async def _report(settings: Settings, test_page: bool) -> bool:
    findings = [_show(finding) async for finding in examine(settings)]
    if test_page:
        findings += map(_show, await _test_page(settings))
    return all(finding.status != "fail" for finding in findings)


def _show(finding: Finding) -> Finding:
    status = click.style(finding.status.ljust(4), fg=COLOURS[finding.status])
    click.echo(f"{status}  {finding.subject}: {finding.text}")
    return finding


async def _test_page(settings: Settings) -> list[Finding]:
    safety = settings.safety
    findings = await _test_webhooks(safety)
    if safety.on_call or safety.backup:
        findings.append(await _test_page_by_qq(settings))
    return findings or [Finding("fail", "test page", "There is nobody to page. Set OWL_SAFETY__ON_CALL.")]


async def _test_webhooks(safety: SafetySettings) -> list[Finding]:
    async def test(setting: str, number: int, url: SecretStr) -> Finding:
        scheme = re.match(r"[a-z]{1,15}://", url.get_secret_value())
        name = f"entry {number} of OWL_SAFETY__{setting}" + (f" ({scheme[0]}…)" if scheme else "")
        if problem := await sender.send(url, staff_say("page_test")):
            return Finding("fail", "test page", f"The webhook in {name} failed: {problem}.")
        return Finding("ok", "test page", f"the webhook in {name} took it")

    lists = {"WEBHOOKS": safety.webhooks, "BACKUP_WEBHOOKS": safety.backup_webhooks}
    targets = [(setting, *entry) for setting, urls in lists.items() for entry in enumerate(urls, 1)]
    sender = webhooks.Sender()
    try:
        return await asyncio.gather(*(test(*target) for target in targets))
    finally:
        await sender.close()


async def _test_page_by_qq(settings: Settings) -> Finding:
    async with open_store(settings) as store:
        if not (await overview(settings, store)).qq_online:
            return Finding("fail", "test page", "QQ is not online. Start OWL, connect NapCat and try again.")
        tx = Transaction(store, Origin())
        pages = paging.tell_staff(tx, settings.safety.staff("on_call", "backup"), staff_say("page_test"))
        await tx.commit()
        deadline = time.monotonic() + PAGE_SECONDS
        while await store.redis.exists(*(outgoing_key(page.cause, page.letter).name for page in pages)):
            if time.monotonic() > deadline:
                return Finding("fail", "test page", "The gateway has not sent it. See `owl status`.")
            await asyncio.sleep(0.1)
    return Finding("ok", "test page", "handed to QQ; ask each person whether it arrived")
