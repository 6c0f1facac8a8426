"""The small model's second opinion. It may raise a finding at any time, and lower one in doubts.py's time."""

from collections.abc import Sequence

from owl_core.clock import DAY, MINUTE
from owl_core.contracts.events import JobReady, Purpose, Raised
from owl_core.contracts.levels import Kind
from owl_core.contracts.payloads import Fragment, Job, job_key
from owl_core.store.rate_limits import Window
from owl_core.text import shorten
from owl_safety.cases import answers, other_ways, response
from owl_safety.cases.episode import StudentState
from owl_safety.cases.events import SECOND_OPINION, Evidence
from owl_safety.context import Context
from owl_safety.effects import Measure, Publish, Put, Steps, Timer
from owl_safety.limits.budgets import within_budget
from owl_safety.lines import DATA, say
from owl_safety.metrics import OPINIONS
from owl_safety.risk import building, later_lines
from owl_safety.risk.judgement import Judgement, as_finding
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


def triage_job(earlier: Sequence[str], text: str, note: str = "") -> Job:
    lines = (*earlier, shorten(text, MAX_READ_CHARS))
    return Job(instructions=INSTRUCTIONS, lines=lines, note=note, max_tokens=120)


def is_needless(state: StudentState, context: Context, fragment: Fragment, finding: Evidence) -> bool:
    """Plain small talk, in a conversation that has been nothing else, from someone who has given no cause."""
    trend, now = state.trend, context.now
    troubled = trend.signs_at(now) or trend.is_read_closely(now) or state.case
    low = any(line.kind is not Kind.NONE for line in state.chat.tail)
    return finding.small_talk and not (troubled or low or fragment.asides)


def ask(state: StudentState, context: Context, text: str, local: Evidence, *, admitted: bool) -> Steps[None]:
    """Call before the message joins the tail."""
    cause, settings = context.cause, context.settings
    # Past the budget, opinions may use half of the reserve; the rest is for answering a crisis.
    affordable = within_budget(context, reserve_percent=settings.crisis_reserve_percent / 2)
    if not (settings.second_opinion and affordable) or (local.kind is Kind.IMMINENT and not local.unsure):
        return
    caps = [
        Window("opinion_minute", cause.person, TURNED_AWAY_PER_MINUTE, MINUTE),
        Window("opinion_day", cause.person, TURNED_AWAY_PER_DAY, DAY),
        Window("opinion_minute", "all", ALL_TURNED_AWAY_PER_MINUTE, MINUTE),
    ]
    if not admitted and (yield from context.claim(*caps)).full:
        return
    note = say("opinion_had_case") if state.case or state.trend.had_case(context.now) else ""
    job = triage_job(state.chat.conversation(), text, note + answers.question_note(state, context.now))
    yield Put(job_key(cause, cause.id), job.model_copy(update={"account": context.account}))
    expires = context.now + WORTH_ASKING_SECONDS
    yield Publish(JobReady(cause=cause, job=cause.id, purpose=Purpose.TRIAGE, expires=expires))
    state.chat.opinions[cause.id] = Opinion(
        local=local.kind,
        urgency=local.stated,
        excused=local.excused,
        deadline=cause.at + WAIT_SECONDS,
        written=cause.at,
        asked=context.now,
    )


def hear(
    question: Job, said: Judgement | None, state: StudentState, context: Context, *, weighed: bool = False
) -> Steps[None]:
    """`weighed` says that the answer has settled a doubt, and so has had its effect on the finding."""
    chat, text = state.chat, " / ".join(question.lines[-EVIDENCE_LINES:])
    asked = chat.opinions.pop(context.cause.id, None) or Opinion(local=Kind.NONE, deadline=0)
    local = Evidence(asked.local, "", text, stated=asked.urgency)
    finding = as_finding(said, text, asked.excused) if said else local
    result = "raised" if finding.weight > local.weight else "agreed" if said else "failed"
    calmer = weighed and not finding.kind.level.is_crisis
    yield Measure(OPINIONS.labels("lowered" if calmer else result))
    if result == "raised" and not weighed:
        yield from _raise(state, context, finding, local.kind)
    if said and said.answer == "no_number":
        yield from other_ways.offer_another_way(state, context, "failed")
    elif said:
        yield from answers.hear_reader(state, context, said.answer, None if said.abstains else finding)
    if chat.parked:
        yield Timer(chat.parked)


def _raise(state: StudentState, context: Context, finding: Evidence, local: Kind) -> Steps[None]:
    chat, message, kind = state.chat, context.cause.id, finding.kind
    chat.retag(message, kind)
    if kind.level.is_crisis and not local.level.is_crisis:
        yield KeepForReview(SECOND_OPINION, kind, finding.text)
    if kind.level.is_crisis:
        building.note_alarm(state, context, kind)
        yield Publish(Raised(cause=context.cause, kind=kind))
    before = later_lines.attention(state, context.now)
    yield from response.respond(state, context, finding, reply_coming=message in bursts.unanswered(chat))
    yield from later_lines.read_again(state, context, before)
