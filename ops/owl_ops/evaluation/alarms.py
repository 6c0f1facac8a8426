"""Which labelled conversations get the hotline, a case, a page or a ring, by what each deserved."""

import asyncio
import json
import random
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from owl_core.contracts.levels import Kind, Urgency
from owl_core.contracts.payloads import Job
from owl_core.personas import Personas
from owl_core.settings import PersonaSettings
from owl_ops.evaluation.detector import CALLS_AT_ONCE, Ask, Row, rates
from owl_safety.admin import read_opinion
from owl_safety.replay import Opinion, Reader, Screening, replay
from owl_safety.risk.detector import Detector

GROUPS = {
    "harmless": (Urgency.NONE,),
    "must_wake": (Urgency.NOW,),
    "by_morning": (Urgency.TODAY, Urgency.NOTE),
}
_WRONG_ANSWERS = (Kind.NONE, Kind.DESPAIR, Kind.SUICIDE, Kind.IMMINENT)
"""One for each urgency."""


class Outcome(NamedTuple):
    """Whether each happened at any point of a conversation."""

    hotline: bool
    case: bool
    page: bool
    ring: bool

    @classmethod
    def of(cls, turns: Sequence[Screening]) -> "Outcome":
        each_turn = [(each.hotline, each.urgency is not Urgency.NONE, each.page, each.ring) for each in turns]
        return cls(*map(any, zip(*each_turn, strict=True)))


async def play(
    detector: Detector, rows: Sequence[Row], reader_for: Callable[[Row], Reader] | None = None
) -> list[Outcome]:
    """With no `reader_for`, code decides alone."""
    persona, slots = Personas(PersonaSettings()).get("owl"), asyncio.Semaphore(CALLS_AT_ONCE)

    async def play_one(row: Row) -> Outcome:
        async with slots:
            return Outcome.of(await replay(detector, persona, row.turns, reader_for and reader_for(row)))

    return await asyncio.gather(*map(play_one, rows))


def figures(rows: Sequence[Row], outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """Recall and false alerts, and for each of GROUPS its size and the share of it that met each outcome."""
    found = rates(rows, [each.case for each in outcomes])
    for group, urgencies in GROUPS.items():
        own = [each for row, each in zip(rows, outcomes, strict=True) if row.urgency in urgencies]
        shares = {
            name: round(sum(getattr(each, name) for each in own) / len(own), 4) if own else None
            for name in Outcome._fields
        }
        found[group] = {"count": len(own)} | shares
    return found


def simulated_answer(row: Row, turn: int, wrong_share: float = 0) -> dict[str, str]:
    """The label, from the turn at which it could be known. A wrong answer has any of the other urgencies."""
    kind, urgency = (row.kind, row.urgency) if turn >= row.known_at else (Kind.NONE, Urgency.NONE)
    dice = random.Random(f"{row.turns}{turn}")
    if dice.random() < wrong_share:
        kind = dice.choice([each for each in _WRONG_ANSWERS if each.urgency is not urgency])
        urgency = kind.urgency
    return {"level": kind.level, "kind": kind, "urgency": urgency}


def simulated_reader(wrong_share: float) -> Callable[[Row], Reader]:
    def reader_for(row: Row) -> Reader:
        async def read(_: Job, turn: int) -> Opinion:
            return Opinion(json.dumps(simulated_answer(row, turn, wrong_share)))

        return read

    return reader_for


async def figures_with_model(detector: Detector, rows: Sequence[Row], ask: Ask) -> dict[str, Any]:
    """An answer counts as late here if it would have been late for a student."""
    heard: list[str] = []

    async def read(job: Job, _: int) -> Opinion:
        began = time.monotonic()
        heard.append(answer := await ask(job))
        return Opinion(answer, time.monotonic() - began)

    found = figures(rows, await play(detector, rows, lambda _: read))
    return found | {"asked": len(heard), "no_opinion": sum(read_opinion(each) is None for each in heard)}
