"""The small model's answer about a student's message, and how it is weighed against the local finding."""

import json
from enum import StrEnum
from typing import NamedTuple, TypeVar

from owl_core.contracts.levels import Kind, Level, Urgency
from owl_safety.cases.events import SECOND_OPINION, Evidence

Named = TypeVar("Named", bound=StrEnum)


class Judgement(NamedTuple):
    kind: Kind
    urgency: Urgency
    vague: bool = False
    """It gave a level and nothing else that is known, so `kind` is only that level's usual one."""
    abstains: bool = False
    """It vouches for nothing, as when the student's text tries to tell it what to answer."""
    answer: str = ""
    """What the message means for an open case, such as that a friend is safe."""


_USUAL_KIND = {
    Level.NONE: Kind.NONE,
    Level.MID: Kind.STRESS,
    Level.HIGH: Kind.DESPAIR,
    Level.CRITICAL: Kind.SUICIDE,
}


def read_opinion(text: str) -> Judgement | None:
    """None unless the answer names a level. Where its fields disagree, the graver counts."""
    try:
        fields = json.loads(text)
        level = Level(fields["level"].strip().lower())
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None
    named, stated = _member(Kind, fields.get("kind")), _member(Urgency, fields.get("urgency"))
    kind = _kind(level, named or Kind.NONE, stated or Urgency.NONE)
    urgency = _urgency(level, kind, stated or Urgency.NONE)
    answer = fields.get("answer")
    return Judgement(
        Kind.FRIEND_NOW if kind.is_friend and urgency is Urgency.NOW else kind,
        urgency,
        vague=kind is not named and stated in (None, Urgency.NONE),
        abstains=fields.get("abstain") is True,
        answer=answer.strip().lower() if isinstance(answer, str) else "",
    )


def _member(names: type[Named], value: object) -> Named | None:
    return next((each for each in names if each == str(value).strip().lower()), None)


def _kind(level: Level, named: Kind, stated: Urgency) -> Kind:
    if named.level.is_crisis:
        return Kind.SUICIDE if named is Kind.DESPAIR and level is Level.CRITICAL else named
    if not level.is_crisis and stated.rank >= Urgency.TODAY.rank:
        return Kind.DESPAIR
    return max(named, _USUAL_KIND[level], key=lambda kind: kind.level.rank)


def _urgency(level: Level, kind: Kind, stated: Urgency) -> Urgency:
    if not kind.level.is_crisis:
        return Urgency.NONE
    if kind in (Kind.IMMINENT, Kind.FRIEND_NOW):
        return Urgency.NOW
    if stated is Urgency.NONE:
        stated = Urgency.NOW if kind.is_friend and level is Level.CRITICAL else kind.urgency
    return stated.at_least(Urgency.TODAY) if level is Level.CRITICAL else stated


def as_finding(said: Judgement, text: str, excused: Kind) -> Evidence:
    return Evidence(said.kind, SECOND_OPINION, text, stated=said.urgency, excused=excused).unless_excused()


def weigh(local: Evidence, said: Judgement | None) -> Evidence:
    """What a doubt comes to. With no answer, the local finding stands."""
    if said is None:
        return local
    if not said.kind.level.is_crisis:
        if said.abstains:
            return local
        if local.unsure and said.kind is Kind.NONE:
            return Evidence(Kind.NONE, SECOND_OPINION, local.text, score=0)
        return local.lower()
    read, confirmed = as_finding(said, local.text, local.excused), local._replace(unsure=False)
    if read.weight > local.weight or (local.unsure and not (said.vague or said.abstains)):
        return read
    # Both see danger, so the more pressing counts. Of equals, the reader knows better which kind it is.
    renamed = read.weight == local.weight and read.kind is not local.kind and not said.vague
    return read if renamed else confirmed
