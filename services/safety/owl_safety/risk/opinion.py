"""The small model's second opinion. It never lowers a level, and nothing waits long for it."""

import json
from collections.abc import Sequence

from owl_core.clock import DAY, MINUTE
from owl_core.contracts.events import JobReady, Purpose, Raised
from owl_core.contracts.levels import Kind, Level
from owl_core.contracts.payloads import Fragment, Job, job_key
from owl_core.store.rate_limits import Window
from owl_core.text import shorten
from owl_safety.cases import response
from owl_safety.cases.episode import StudentState, happen
from owl_safety.cases.events import Evidence, OpinionHeard
from owl_safety.context import Context
from owl_safety.effects import Measure, Publish, Put, Steps, Timer
from owl_safety.limits.budgets import within_budget
from owl_safety.lines import DATA, say
from owl_safety.metrics import OPINIONS
from owl_safety.risk import building
from owl_safety.risk.near_misses import KeepForReview
from owl_safety.student import bursts
from owl_safety.student.state import Opinion

INSTRUCTIONS = (DATA / "triage.md").read_text("utf-8").strip()
WAIT_SECONDS = 1.8
"""Counted from the message's arrival, and short of two seconds by what the rest of the way takes."""
WORTH_ASKING_SECONDS = 10 * MINUTE
EVIDENCE_LINES = 5
MAX_READ_CHARS = 4000
TURNED_AWAY_PER_MINUTE, TURNED_AWAY_PER_DAY, ALL_TURNED_AWAY_PER_MINUTE = 10, 100, 120

_USUAL_KIND = {
    Level.NONE: Kind.NONE,
    Level.MID: Kind.STRESS,
    Level.HIGH: Kind.DESPAIR,
    Level.CRITICAL: Kind.SUICIDE,
}


def triage_job(earlier: Sequence[str], text: str, *, had_case: bool = False) -> Job:
    lines, note = (*earlier, shorten(text, MAX_READ_CHARS)), say("opinion_had_case") if had_case else ""
    return Job(instructions=INSTRUCTIONS, lines=lines, note=note, max_tokens=120)


def is_needless(state: StudentState, context: Context, fragment: Fragment, finding: Evidence) -> bool:
    """Plain small talk, in a conversation that has been nothing else, from someone who has given no cause."""
    trend, now = state.trend, context.now
    troubled = trend.signs_at(now) or trend.is_read_closely(now) or state.case
    low = any(line.kind is not Kind.NONE for line in state.chat.tail)
    return finding.small_talk and not (troubled or low or fragment.asides)


def read_opinion(text: str) -> Kind | None:
    """None unless the answer names a level. Of a level and a kind that disagree, the higher counts."""
    try:
        answer = json.loads(text)
        usual = _USUAL_KIND[Level(answer["level"].strip().lower())]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None
    named = next((kind for kind in Kind if kind == answer.get("kind")), usual)
    if named.is_friend and usual is Kind.SUICIDE:
        return Kind.FRIEND_NOW
    return named if named.level.rank >= usual.level.rank else usual


def ask(state: StudentState, context: Context, text: str, local: Kind, *, admitted: bool) -> Steps[None]:
    """Call before the message joins the tail."""
    cause, settings = context.cause, context.settings
    # Past the budget, opinions may use half of the reserve; the rest is for answering a crisis.
    affordable = within_budget(context, reserve_percent=settings.crisis_reserve_percent / 2)
    if not (settings.second_opinion and affordable) or local is Kind.IMMINENT:
        return
    caps = [
        Window("opinion_minute", cause.person, TURNED_AWAY_PER_MINUTE, MINUTE),
        Window("opinion_day", cause.person, TURNED_AWAY_PER_DAY, DAY),
        Window("opinion_minute", "all", ALL_TURNED_AWAY_PER_MINUTE, MINUTE),
    ]
    if not admitted and (yield from context.claim(*caps)).full:
        return
    job = triage_job(state.chat.story(), text, had_case=bool(state.case) or state.trend.had_case(context.now))
    yield Put(job_key(cause, cause.id), job.model_copy(update={"account": context.account}))
    expires = context.now + WORTH_ASKING_SECONDS
    yield Publish(JobReady(cause=cause, job=cause.id, purpose=Purpose.TRIAGE, expires=expires))
    state.chat.opinions[cause.id] = Opinion(
        local=local, deadline=cause.at + WAIT_SECONDS, written=cause.at, asked=context.now
    )


def hear(question: Job, answer: str, state: StudentState, context: Context) -> Steps[None]:
    chat, message, kind = state.chat, context.cause.id, read_opinion(answer)
    local = asked.local if (asked := chat.opinions.pop(message, None)) else Kind.NONE
    raised = kind is not None and kind.gravity > local.gravity
    yield Measure(OPINIONS.labels("raised" if raised else "agreed" if kind else "failed"))
    if local.level.is_crisis:
        yield from happen(
            state, OpinionHeard(harmless=kind is not None and not kind.level.is_crisis), context
        )
    if kind is not None and raised:
        finding = Evidence(kind, "second_opinion", " / ".join(question.lines[-EVIDENCE_LINES:]))
        for line in chat.tail:
            if line.id == message:
                line.kind = kind
        if kind.level.is_crisis and not local.level.is_crisis:
            yield KeepForReview("second_opinion", kind, finding.text)
        if kind.level.is_crisis:
            building.note_alarm(state, context, kind)
            yield Publish(Raised(cause=context.cause, kind=kind))
        yield from response.respond(state, context, finding, reply_coming=message in bursts.unanswered(chat))
    if chat.parked:
        yield Timer(chat.parked)
