"""The small model's second opinion. It can only raise a level, and nothing waits long for it."""

import json
from collections.abc import Sequence

from owl_core.clock import DAY, MINUTE
from owl_core.contracts.events import JobDone, JobReady, Purpose, Raised
from owl_core.contracts.levels import Kind, Level
from owl_core.contracts.payloads import Job, job_key, result_key
from owl_core.files.wording import shorten
from owl_core.store import Transaction
from owl_safety.cases import response
from owl_safety.limits.rates import Window
from owl_safety.lines import DATA
from owl_safety.metrics import OPINIONS
from owl_safety.policy import bursts
from owl_safety.policy.state import Opinion
from owl_safety.policy.visit import Desk, Visit, state_keys
from owl_safety.risk import near_misses

INSTRUCTIONS = (DATA / "triage.md").read_text("utf-8").strip()
WAIT_SECONDS = 1.8
"""Counted from the message's arrival, and short of two seconds by what the rest of the way takes."""
WORTH_ASKING_SECONDS = 10 * MINUTE
CONTEXT_LINES = 2
MAX_READ_CHARS = 4000
TURNED_AWAY_PER_MINUTE, TURNED_AWAY_PER_DAY, ALL_TURNED_AWAY_PER_MINUTE = 10, 100, 120

_USUAL_KIND = {
    Level.NONE: Kind.NONE,
    Level.MID: Kind.STRESS,
    Level.HIGH: Kind.DESPAIR,
    Level.CRITICAL: Kind.SUICIDE,
}


def triage_job(earlier: Sequence[str], text: str) -> Job:
    newest = shorten(text, MAX_READ_CHARS)
    return Job(instructions=INSTRUCTIONS, lines=(*earlier[-CONTEXT_LINES:], newest), max_tokens=40)


def read_opinion(text: str) -> Kind | None:
    """None unless the answer names a level. Of a level and a kind that disagree, the higher counts."""
    try:
        answer = json.loads(text)
        usual = _USUAL_KIND[Level(answer["level"].strip().lower())]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None
    named = next((kind for kind in Kind if kind == answer.get("kind")), usual)
    return named if named.level.rank >= usual.level.rank else usual


async def ask(visit: Visit, text: str, local: Kind, *, admitted: bool) -> None:
    """Call before the message joins the tail."""
    cause, tx = visit.cause, visit.tx
    caps = [
        Window("opinion_minute", cause.person, TURNED_AWAY_PER_MINUTE, MINUTE),
        Window("opinion_day", cause.person, TURNED_AWAY_PER_DAY, DAY),
        Window("opinion_minute", "all", ALL_TURNED_AWAY_PER_MINUTE, MINUTE),
    ]
    if local is Kind.IMMINENT or (not admitted and await visit.desk.rates.take(cause.id, caps)):
        return
    earlier = [line.text for line in visit.chat.calm_tail() if line.shareable]
    tx.put(job_key(cause, cause.id), triage_job(earlier, text).model_copy(update={"account": visit.account}))
    tx.publish(
        JobReady(cause=cause, job=cause.id, purpose=Purpose.TRIAGE, expires=visit.now + WORTH_ASKING_SECONDS)
    )
    visit.chat.opinions[cause.id] = Opinion(local=local, deadline=cause.at + WAIT_SECONDS)


async def hear(desk: Desk, event: JobDone, tx: Transaction) -> None:
    cause = event.cause
    job, result = job_key(cause, event.job), result_key(cause, event.job)
    await tx.fetch(job, result, *state_keys(cause.person))
    tx.delete(job)
    tx.delete(result)
    if (question := tx.get(job)) is None:
        return
    visit = Visit(desk, tx, question.account)
    local = asked.local if (asked := visit.chat.opinions.pop(cause.id, None)) else Kind.NONE
    kind = read_opinion(answer.text) if (answer := tx.get(result)) else None
    raised = kind is not None and kind.urgency > local.urgency
    tx.after(OPINIONS.labels("raised" if raised else "agreed" if kind else "failed").inc)
    if kind is not None and raised:
        await _raise(visit, kind, local, " / ".join(question.lines))
    if visit.chat.parked:
        tx.hasten(visit.chat.parked)
    visit.outbox.send()
    visit.save()


async def _raise(visit: Visit, kind: Kind, local: Kind, text: str) -> None:
    message = visit.cause.id
    for line in visit.chat.tail:
        if line.id == message:
            line.kind = kind
    if kind.level.is_crisis and not local.level.is_crisis:
        near_misses.keep(visit.tx, "second_opinion", kind, text)
    if kind.level.is_crisis:
        visit.tx.publish(Raised(cause=visit.cause, kind=kind))
    unanswered = message in bursts.unanswered(visit.chat)
    await response.respond(visit, kind, "second_opinion", text, reply_coming=unanswered)
