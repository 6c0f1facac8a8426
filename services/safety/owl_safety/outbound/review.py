"""The small model's reading of a sensitive draft. It can only stop one, and is not waited for long."""

import json

from owl_core.contracts.events import Drafted, JobReady, Purpose, StaffStatus
from owl_core.contracts.payloads import Job, job_key
from owl_core.text import shorten
from owl_safety.context import Context
from owl_safety.effects import Measure, Publish, Put, Steps, Timer
from owl_safety.limits.budgets import within_budget
from owl_safety.lines import DATA, say
from owl_safety.metrics import REVIEWS
from owl_safety.outbound.gate import Fault

INSTRUCTIONS = (DATA / "review.md").read_text("utf-8").strip()
WAIT_SECONDS = 2.0
MAX_WORDS_CHARS = 600


def name_of(draft: str) -> str:
    """Of its job, and of the timer that ends the wait for it.

    A key of over 64 bytes would make Redis keep the person's index in a form six times as large.
    """
    return f"rv:{draft}"


def review_job(words: str, reply: str, staff: StaffStatus = StaffStatus.NO_CASE) -> Job:
    lines, note = (shorten(words, MAX_WORDS_CHARS),), say(f"review_{staff}")
    return Job(instructions=INSTRUCTIONS, lines=lines, draft=reply, note=note, max_tokens=80)


def read_review(text: str) -> Fault | str | None:
    """A fault, "none", or None if the answer names neither."""
    try:
        name = json.loads(text)["fault"].strip().lower()
        return name if name == "none" else Fault(name)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None


def ask(context: Context, event: Drafted, job: Job) -> Steps[bool]:
    """Returns whether the draft now waits. The reserve past a budget is for answering, not for this."""
    if not (context.settings.review and within_budget(context)):
        return False
    name, due = name_of(event.draft), context.now + WAIT_SECONDS
    yield Put(job_key(event.cause, name), job)
    yield Publish(JobReady(cause=event.cause, job=name, purpose=Purpose.REVIEW, expires=due))
    yield Timer(name, due, event.model_copy(update={"in_review": True}))
    return True


def hear(answer: str) -> Steps[Fault | None]:
    found = read_review(answer)
    fault = found if isinstance(found, Fault) else None
    yield Measure(REVIEWS.labels("stopped" if fault else "passed" if found else "failed"))
    return fault
