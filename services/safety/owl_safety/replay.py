"""Runs a conversation through the live screening code, with no Redis and no clock.

She answers each message before the next, and no case's timer fires, so silence never rings.
"""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

from owl_core import clock
from owl_core.contracts.events import Origin, Position, Received
from owl_core.contracts.levels import Urgency
from owl_core.contracts.payloads import Fragment, IncomingMessage, Job
from owl_core.personas import Persona
from owl_core.store.overrides import EVERYONE
from owl_safety.cases import answers
from owl_safety.cases.episode import StudentState
from owl_safety.cases.events import Evidence
from owl_safety.cases.hotline import Hotline
from owl_safety.cases.messages import Page
from owl_safety.cases.ringing import Ring
from owl_safety.context import Context
from owl_safety.effects import Effect, Put, Steps
from owl_safety.inbound import screening
from owl_safety.outbound.trial import is_sent
from owl_safety.risk import doubts, reading
from owl_safety.risk.detector import Detector
from owl_safety.runner import Policy, run_policy
from owl_safety.settings import InForce, Limits, Merging, SafetySettings
from owl_safety.student import bursts

__all__ = ["Opinion", "Reader", "Screening", "is_sent", "replay"]

T = TypeVar("T")


class Opinion(NamedTuple):
    text: str
    seconds: float = 0
    """How long it took, since one that is late lowers nothing."""


Reader = Callable[[Job, int], Awaitable[Opinion]]
"""Gives the second opinion on the turn of that index."""


class Screening(NamedTuple):
    """What came of one message."""

    finding: Evidence
    """The local one."""
    urgency: Urgency
    """Of the student's case afterwards, if they have one."""
    hotline: bool
    page: bool
    ring: bool


async def replay(
    detector: Detector, persona: Persona, turns: Iterable[tuple[str, float]], reader: Reader | None = None
) -> list[Screening]:
    """`turns` are a new student's messages, each with the seconds since the one before."""
    state, now, found = StudentState(), clock.now(), []
    settings = SafetySettings.model_validate({"second_opinion": bool(reader), "on_call": ["10000"]})
    limits = InForce(Limits(), {EVERYONE: Limits()})
    for index, (text, gap) in enumerate(turns):
        cause = Origin(at=(now := now + gap), person="replay")
        context = Context(cause, "", now, settings, persona, limits, Merging(0, 0), next_number="1")
        incoming = IncomingMessage(account="", fragment=Fragment(id=cause.id, text=text))
        state.chat = state.recent.chat("", now)
        finding = await reading.judge(detector, incoming.fragment, state, now)
        local = answers.reread(state, context, text, finding)
        event = Received(cause=cause, position=Position(run=1, seq=index + 1))
        effects = _run(partial(screening.screen, event, incoming, finding), state, context)
        if reader and (question := _stored(effects, Job)):
            doubt = _stored(effects, doubts.Doubt)
            waiting = doubts.Waiting(doubt, incoming) if doubt else None
            effects += _hear(question, await reader(question, index), waiting, state, context)
        effects += _run(_reply, state, context)
        given = any(isinstance(each, Hotline) and each.form != "standby" for each in effects)
        paged, rung = (any(isinstance(each, shape) for each in effects) for shape in (Page, Ring))
        found.append(Screening(local, state.case.urgency if state.case else Urgency.NONE, given, paged, rung))
    return found


def _run(policy: Policy, state: StudentState, context: Context) -> list[Effect]:
    return run_policy(policy, state, context).effects


def _stored(effects: list[Effect], shape: type[T]) -> T | None:
    records = (each.record for each in effects if isinstance(each, Put))
    return next((record for record in records if isinstance(record, shape)), None)


def _hear(
    question: Job, opinion: Opinion, waiting: doubts.Waiting | None, state: StudentState, context: Context
) -> list[Effect]:
    effects = []
    if waiting and opinion.seconds >= doubts.WAIT_SECONDS:
        effects, waiting = _run(partial(screening.settle, waiting, None), state, context), None
    policy = partial(screening.hear_opinion, question, opinion.text, waiting)
    return effects + _run(policy, state, replace(context, now=context.now + opinion.seconds))


def _reply(state: StudentState, context: Context) -> Steps[None]:
    """As much of her reply as bears on the next message, which may answer her question."""
    if unanswered := bursts.unanswered(state.chat):
        yield from answers.with_question(state, context, "")
        bursts.settle(state.chat, tuple(unanswered))
