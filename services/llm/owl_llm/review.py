"""The small model reads each draft for its meaning. Safety's gate decides what follows from its answer.

It is asked here, as soon as the draft is written, so that no queue stands between the two calls.
"""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass, field

import structlog
from prometheus_client import Counter

from owl_core.contracts.events import Purpose, StaffStatus
from owl_core.contracts.faults import NO_FAULT, Fault
from owl_core.contracts.payloads import Job, Turn
from owl_core.text import shorten
from owl_llm import jobs
from owl_llm.lines import DATA, note
from owl_llm.prompt import fences
from owl_llm.provider.client import Provider
from owl_llm.provider.health import Health
from owl_llm.provider.metering import Meter

INSTRUCTIONS = (DATA / "review.md").read_text("utf-8").strip()
WAIT_SECONDS = 2.5
MAX_WORDS_CHARS = 600
EARLIER_CHARS = 60
"""Of the turn before. None of it can be cached, so each character is paid for in full on every turn."""
MAX_SOURCES_CHARS = 6000

REVIEWS = Counter("owl_reviews", "Reviews of drafts by what came of them", ["result"])
for _result in ("passed", "stopped", "failed"):  # An alert on increase() would miss a series' first count.
    REVIEWS.labels(_result)

log = structlog.get_logger()


def last_lines(turn: Turn) -> tuple[str, ...]:
    earlier = ["\n".join(past.words) for past in turn.history[-1:]]
    return (*(shorten(each, EARLIER_CHARS) for each in earlier), shorten(turn.words, MAX_WORDS_CHARS))


def review_job(
    lines: Sequence[str],
    reply: str,
    sources: Sequence[str] = (),
    staff: StaffStatus = StaffStatus.NO_CASE,
    standing: str = "",
) -> Job:
    """`standing` is what she knows of the school on every turn. It is cached with the instructions."""
    return Job(
        instructions=f"{INSTRUCTIONS}\n\n{fences.data('notes', standing)}" if standing else INSTRUCTIONS,
        sources=shorten("\n".join(sources), MAX_SOURCES_CHARS),
        lines=tuple(lines),
        draft=reply,
        note="" if staff is StaffStatus.NO_CASE else note(f"review_{staff}"),
        max_tokens=80,
    )


def read_review(text: str) -> str:
    """A fault's name, NO_FAULT, or "" if the answer names neither."""
    try:
        name = json.loads(text)["fault"].strip().lower()
        return NO_FAULT if name == NO_FAULT else Fault(name).value
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return ""


@dataclass
class Reviewer:
    provider: Provider
    health: Health
    school_contact: str
    _calls: set[asyncio.Task[str | None]] = field(default_factory=set)

    async def read(self, job: Job, meter: Meter) -> str:
        """As `read_review`. A late call runs on, so that it is billed for what it used and is no outage."""
        call = asyncio.create_task(self._ask(job, meter))
        self._calls.add(call)
        call.add_done_callback(self._calls.discard)
        await asyncio.wait([call], timeout=WAIT_SECONDS)
        answer = call.result() if call.done() else None
        verdict = read_review(answer or "")
        failure = (call.done() and self.provider.review_health.reason) or "no_answer"
        self.health.record("" if verdict else failure if answer is None else "unreadable")
        REVIEWS.labels("passed" if verdict == NO_FAULT else "stopped" if verdict else "failed").inc()
        return verdict

    async def _ask(self, job: Job, meter: Meter) -> str | None:
        try:
            return await jobs.run(self.provider, job, meter, Purpose.REVIEW, jobs.TRIAGE_SECONDS)
        except Exception:  # A fault of ours must not cost the student a draft that is already paid for.
            log.exception("review_failed")
            return None

    async def close(self) -> None:
        for call in self._calls:
            call.cancel()
        await asyncio.gather(*self._calls, return_exceptions=True)
