"""`owl doctor` asks a running service to check itself. Only findings pass through Redis, never a secret."""

import asyncio
import time

import structlog
from pydantic import Field

from owl_core.clock import MINUTE
from owl_core.contracts.events import Origin, new_id
from owl_core.contracts.records import Key, Record
from owl_core.runtime.heartbeat import live_heartbeats
from owl_core.store import Store, Transaction
from owl_ops import language
from owl_ops.health.finding import Finding
from owl_ops.health.own_checks import OwnChecks
from owl_ops.language import tr, translatable
from owl_ops.storage.doctor_keys import answer_key, requests_key

LISTEN_SECONDS = 2.0
POLL_SECONDS = 0.1
ANSWER_SECONDS = 2 * MINUTE
"""Longer than the slowest check, in which four model calls each run out of time."""
UNFINISHED = translatable("It stopped, or did not finish its own checks. Its log may say why.")

log = structlog.get_logger()


class Request(Record):
    id: str = Field(default_factory=new_id)
    chinese: bool
    test_page: bool


class Answer(Record):
    findings: list[Finding]


def _answer_key(request: Request) -> Key[Answer]:
    return Key(answer_key(request.id), Answer, MINUTE)


async def ask(store: Store, service: str, *, test_page: bool) -> list[Finding]:
    request = Request(chinese=language.is_chinese(), test_page=test_page)
    tx, text = Transaction(store, Origin()), request.encode()
    tx.command("RPUSH", requests_key(service), text)
    tx.expire(requests_key(service), ANSWER_SECONDS)
    await tx.commit()
    deadline = time.monotonic() + ANSWER_SECONDS
    try:
        while time.monotonic() < deadline and await _is_running(store, service):
            if answer := await store.read(_answer_key(request)):
                return answer.findings
            await asyncio.sleep(POLL_SECONDS)
    finally:
        # A test page must not go out after the operator has been told that it failed.
        await store.redis.lrem(requests_key(service), 0, text)
    return [Finding("fail", service, tr(UNFINISHED))]


async def _is_running(store: Store, service: str) -> bool:
    return any(service in heartbeat.services for heartbeat in await live_heartbeats(store))


async def answer_requests(store: Store, service: str, checks: OwnChecks) -> None:
    """Of several replicas, the one that takes a request answers it."""
    while text := await store.redis.lpop(requests_key(service)):
        request = Request.model_validate_json(str(text))
        with language.speaking("zh" if request.chinese else "en"):
            try:
                findings = await checks.run(service, test_page=request.test_page)
            except Exception:
                log.exception("own_checks_failed", service=service)
                findings = [Finding("fail", service, tr(UNFINISHED))]
        tx = Transaction(store, Origin())
        tx.put(_answer_key(request), Answer(findings=findings))
        await tx.commit()
