"""Runs jobs on the small model, which answers in JSON. The service that asked checks the answer."""

import asyncio
import contextlib
import json
from typing import Any

from owl_core import clock
from owl_core.contracts.events import JobDone, JobReady, Purpose
from owl_core.contracts.payloads import Job, JobResult, job_key, result_key
from owl_core.store import Transaction
from owl_llm.prompt import fences
from owl_llm.provider.client import ModelFailure, Provider
from owl_llm.provider.health import Health
from owl_llm.provider.json_answers import find_object, level_in
from owl_llm.provider.metering import Meter
from owl_llm.provider.routes import ModelRoute

JOB_TEMPERATURE = 0.2
TRIAGE_SECONDS = 15.0
"""It can be long: no reply waits for a late second opinion, which can still send the hotline."""
FOR_SAFETY = (Purpose.TRIAGE, Purpose.REVIEW)


def request(route: ModelRoute, job: Job) -> dict[str, Any]:
    parts = [
        job.sources and fences.data("sources", job.sources),
        fences.data("document", job.document) if job.document else fences.student(job.lines),
        job.draft and fences.data("draft", job.draft),
        job.note and fences.instruction(job.note),
    ]
    messages = [
        {"role": "system", "content": job.instructions},
        {"role": "user", "content": "\n".join(filter(None, parts))},
    ]
    return route.body(
        messages, job.max_tokens, temperature=JOB_TEMPERATURE, response_format={"type": "json_object"}
    )


def answer_in(text: str, job: Job, purpose: Purpose) -> str:
    """The answer's object as JSON, or "". A broken one is mended for safety, but never for a fact."""
    found = find_object(text, job.instructions, repair=purpose in (*FOR_SAFETY, Purpose.EVAL))
    return "" if found is None else json.dumps(found, ensure_ascii=False).encode(errors="ignore").decode()


async def run(provider: Provider, job: Job, meter: Meter, purpose: Purpose, timeout: float) -> str | None:
    """None when the model is unavailable, too slow or refuses."""
    with contextlib.suppress(ModelFailure, TimeoutError):
        async with asyncio.timeout(min(timeout, TRIAGE_SECONDS) if purpose in FOR_SAFETY else timeout):
            completion = await provider.complete(request(provider.route, job), meter, purpose)
            return answer_in(completion.text, job, purpose)
    return None


async def work(
    provider: Provider, opinions: Health, timeout: float, event: JobReady, tx: Transaction
) -> None:
    cause, text = event.cause, None
    if (job := await tx.load(job_key(cause, event.job))) is None:
        return
    if clock.now() < event.expires:
        with Meter.in_handler(tx) as meter:
            text = await run(provider, job, meter, event.purpose, timeout)
    if text is not None:
        tx.put(result_key(cause, event.job), JobResult(text=text))
    if event.purpose is Purpose.TRIAGE and provider.route.api_key:
        usable = text and level_in(json.loads(text)) is not None
        opinions.record("" if usable else "no_answer" if text is None else "unreadable")
    if event.purpose is Purpose.KNOWLEDGE:
        tx.delete(job_key(cause, event.job))  # The asker reads no stream: it waits for this key to go.
    else:
        tx.publish(JobDone(cause=cause, job=event.job, purpose=event.purpose))
