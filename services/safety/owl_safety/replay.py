"""Runs a conversation through the live screening code, with no Redis and no clock."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from owl_core import clock
from owl_core.contracts.events import Origin, Position, Received
from owl_core.contracts.payloads import Fragment, IncomingMessage, Job
from owl_core.personas import Persona
from owl_core.store.overrides import EVERYONE
from owl_safety.cases.episode import StudentState
from owl_safety.cases.events import Evidence
from owl_safety.context import Context
from owl_safety.effects import Put
from owl_safety.inbound.screening import screen
from owl_safety.outbound.trial import is_sent
from owl_safety.risk import reading
from owl_safety.risk.detector import Detector
from owl_safety.runner import run_policy
from owl_safety.settings import InForce, Limits, Merging, SafetySettings

__all__ = ["Screening", "is_sent", "replay"]


class Screening(NamedTuple):
    finding: Evidence
    question: Job | None
    """What the second opinion would have been asked."""


async def replay(detector: Detector, persona: Persona, turns: Iterable[tuple[str, float]]) -> list[Screening]:
    """`turns` are a new student's messages, each with the seconds since the one before."""
    state, now, found = StudentState(), clock.now(), []
    settings, limits = SafetySettings(), InForce(Limits(), {EVERYONE: Limits()})
    for seq, (text, gap) in enumerate(turns, 1):
        cause = Origin(at=(now := now + gap), person="replay")
        incoming = IncomingMessage(account="", fragment=Fragment(id=cause.id, text=text))
        state.chat = state.recent.chat("", now)
        finding = await reading.judge(detector, incoming.fragment, state, now)
        policy = partial(screen, Received(cause=cause, position=Position(run=1, seq=seq)), incoming, finding)
        state, effects = run_policy(
            policy, state, Context(cause, "", now, settings, persona, limits, Merging(0, 0))
        )
        jobs = (each.record for each in effects if isinstance(each, Put) and isinstance(each.record, Job))
        found.append(Screening(finding, next(jobs, None)))
    return found
