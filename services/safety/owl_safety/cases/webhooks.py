"""Pages outside QQ, through Apprise."""

import asyncio
import json
import sys
import time

from pydantic import SecretStr

from owl_core.events import WebhookDue
from owl_core.payloads import letter_key
from owl_core.store import Transaction
from owl_safety.metrics import PAGES
from owl_safety.settings import SafetySettings

TIMEOUT_SECONDS = 30
MAX_ATTEMPTS = 4
RETRY_SECONDS = 15

# Apprise's plug-ins weigh tens of megabytes and it blocks, so it runs in a short-lived process.
# The URLs hold secrets, so they go in by standard input and not by argument.
_NOTIFY = """
import json, sys, apprise
urls, text = json.load(sys.stdin)
targets = apprise.Apprise()
understood = all([targets.add(url) for url in urls])
sys.exit(0 if targets.notify(title="OWL", body=text) and understood else 1)
"""


async def notify(urls: list[SecretStr], text: str) -> bool:
    """True when every target took the message."""
    quiet = asyncio.subprocess.DEVNULL
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-c", _NOTIFY, stdin=asyncio.subprocess.PIPE, stdout=quiet, stderr=quiet
    )
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            await process.communicate(json.dumps([[url.get_secret_value() for url in urls], text]).encode())
    except TimeoutError:
        pass
    finally:
        if process.returncode is None:
            process.kill()
    return await process.wait() == 0


async def deliver(settings: SafetySettings, event: WebhookDue, tx: Transaction) -> None:
    key = letter_key(event.cause, event.letter)
    if (letter := await tx.load(key)) is None:
        return
    sent = await notify(settings.backup_webhooks if event.backup else settings.webhooks, letter.text)
    tx.after(PAGES.labels("webhook", "sent" if sent else "failed").inc)
    if sent or event.attempt >= MAX_ATTEMPTS:
        tx.delete(key)
    else:
        again = event.model_copy(update={"attempt": event.attempt + 1})
        tx.schedule(f"webhook:{event.letter}", time.time() + RETRY_SECONDS * event.attempt, again)
