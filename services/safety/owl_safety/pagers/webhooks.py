"""Pages outside QQ, through Apprise."""

import asyncio
import contextlib
import hashlib
import itertools
import json
import sys
import time

import structlog
from pydantic import SecretStr

from owl_core import clock
from owl_core.concurrency import cancel_all
from owl_core.contracts.events import WebhookDue, new_id
from owl_core.contracts.payloads import LASTING, outgoing_key
from owl_core.store import Transaction
from owl_safety.metrics import PAGES
from owl_safety.settings import SafetySettings

MAX_ATTEMPTS = 4
RETRY_SECONDS = 15
CONCURRENCY = 1024
"""So many that pages waiting for a target that hangs leave room for the other targets'."""
IDLE_SECONDS = 5
STUCK_SECONDS = 45
"""Longer than the worker gives one send."""

log = structlog.get_logger()


class Sender:
    """Apprise weighs tens of megabytes and blocks, so it runs in one process that ends when it is idle."""

    def __init__(self) -> None:
        self._numbers = itertools.count()
        self._results: dict[int, asyncio.Future[str]] = {}
        self._unsent: list[bytes] = []
        self._input: asyncio.StreamWriter | None = None
        self._worker: asyncio.Task[None] | None = None

    async def send(self, url: SecretStr, text: str, title: str = "OWL") -> str:
        """Returns "" once the target has taken the message, else why not. Empty text only checks the URL."""
        number = next(self._numbers)
        result = self._results[number] = asyncio.Future[str]()
        # By standard input, because anyone can read a process's arguments.
        self._unsent.append(json.dumps([number, url.get_secret_value(), title, text]).encode() + b"\n")
        self._flush()
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._keep_working())
        return await result

    async def close(self) -> None:
        await cancel_all([self._worker] if self._worker else [])

    def _flush(self) -> None:
        if self._input and not self._input.is_closing():
            self._input.write(b"".join(self._unsent))
            self._unsent.clear()

    async def _keep_working(self) -> None:
        while self._results:
            try:
                await self._run_process()
            except Exception as error:
                log.error("webhook_worker_failed", error=type(error).__name__)
                self._unsent.clear()
                for number in list(self._results):
                    self._settle(number, "the process that sends it failed")

    async def _run_process(self) -> None:
        pipe, module = asyncio.subprocess.PIPE, f"{__package__}.webhook_worker"
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-P", "-m", module, stdin=pipe, stdout=pipe, stderr=asyncio.subprocess.DEVNULL
        )
        assert process.stdout
        try:
            self._input = process.stdin
            self._flush()
            await self._read_results(process.stdout)
        finally:
            self._input = None
            with contextlib.suppress(ProcessLookupError):
                process.kill()
            await process.wait()

    async def _read_results(self, output: asyncio.StreamReader) -> None:
        """Returns when nothing is owed. A process that has died or is stuck raises."""
        busy_since = time.monotonic()
        while True:
            try:
                async with asyncio.timeout(IDLE_SECONDS):
                    self._settle(*json.loads(await output.readline()))
                busy_since = time.monotonic()
            except TimeoutError:
                if not self._results:
                    return
                if time.monotonic() - busy_since > STUCK_SECONDS:
                    raise

    def _settle(self, number: int, problem: str) -> None:
        if not (result := self._results.pop(number)).done():
            result.set_result(problem)


def target_of(url: SecretStr) -> str:
    """Names a URL in Redis and in logs, and still does when the list is reordered."""
    return hashlib.sha256(url.get_secret_value().encode()).hexdigest()[:8]


async def deliver(settings: SafetySettings, sender: Sender, event: WebhookDue, tx: Transaction) -> None:
    key = outgoing_key(event.cause, event.letter)
    if (outgoing := await tx.load(key)) is None:
        return
    urls = {target_of(url): url for url in (settings.backup_webhooks if event.backup else settings.webhooks)}
    if event.target not in urls:
        # For all, or for a URL that has since been changed: a page is better doubled than lost.
        tx.delete(key)
        attempt = event.attempt + bool(event.target)  # Replicas that disagree must not pass it on for ever.
        for target in urls if attempt <= MAX_ATTEMPTS else ():
            own = event.model_copy(
                update={"target": target, "letter": LASTING + new_id(), "attempt": attempt}
            )
            tx.put(outgoing_key(own.cause, own.letter), outgoing)
            tx.publish(own)
        return
    problem = await sender.send(urls[event.target], outgoing.text)
    tx.after(PAGES.labels("webhook", "failed" if problem else "sent").inc)
    if problem:
        entry = list(urls).index(event.target) + 1
        log.warning(
            "webhook_failed", entry=entry, backup=event.backup, attempt=event.attempt, problem=problem
        )
    if not problem or event.attempt >= MAX_ATTEMPTS:
        tx.delete(key)
    else:
        again = event.model_copy(update={"attempt": event.attempt + 1})
        tx.schedule(f"webhook:{event.letter}", clock.now() + RETRY_SECONDS * event.attempt, again)
