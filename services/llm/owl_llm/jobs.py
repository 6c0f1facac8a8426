"""JSON jobs for the small model. Whoever asked checks the answer."""

import asyncio
import contextlib
import re
import time

from owl_core.contracts.events import JobDone, JobReady, Purpose
from owl_core.contracts.payloads import Job, JobResult, job_key, result_key
from owl_core.store import Transaction
from owl_llm.prompt import fences
from owl_llm.provider.client import ModelFailure, Provider
from owl_llm.provider.metering import Meter

JOB_TEMPERATURE = 0.2
TRIAGE_SECONDS = 15.0
"""A late opinion holds up no reply, and still earns the hotline."""
MAX_RESULT_CHARS = 8000

_CODE_FENCE = re.compile(r"\A```(?:json)?|```\Z")


async def run(provider: Provider, job: Job, meter: Meter, purpose: Purpose, timeout: float) -> str | None:
    """None when the model is unavailable, too slow or refuses."""
    parts = [
        fences.student(job.lines),
        job.draft and fences.data("draft", job.draft),
        job.note and fences.instruction(job.note),
    ]
    messages = [
        {"role": "system", "content": job.instructions},
        {"role": "user", "content": "\n".join(filter(None, parts))},
    ]
    body = provider.route.body(
        messages, job.max_tokens, temperature=JOB_TEMPERATURE, response_format={"type": "json_object"}
    )
    with contextlib.suppress(ModelFailure, TimeoutError):
        async with asyncio.timeout(
            min(timeout, TRIAGE_SECONDS) if purpose in (Purpose.TRIAGE, Purpose.REVIEW) else timeout
        ):
            text = (await provider.complete(body, meter, purpose)).text
            return _CODE_FENCE.sub("", text.rpartition("</think>")[2].strip()[:MAX_RESULT_CHARS])
    return None


async def work(provider: Provider, timeout: float, event: JobReady, tx: Transaction) -> None:
    cause = event.cause
    if (job := await tx.load(job_key(cause, event.job))) is None:
        return
    if time.time() < event.expires:
        text = await run(provider, job, Meter(tx.store, cause), event.purpose, timeout)
        if text is not None:
            tx.put(result_key(cause, event.job), JobResult(text=text))
    tx.publish(JobDone(cause=cause, job=event.job, purpose=event.purpose))
