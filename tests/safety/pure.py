"""One student's policy, run without Redis."""

import itertools
from copy import deepcopy
from functools import cache, partial

from owl_core.contracts.events import Origin, Position, Received
from owl_core.contracts.payloads import Fragment, IncomingMessage
from owl_core.personas import Personas, PersonaSettings
from owl_core.store.overrides import EVERYONE
from owl_safety.cases.desk import write
from owl_safety.cases.episode import StudentState, happen
from owl_safety.cases.events import Evidence, Write
from owl_safety.context import Context
from owl_safety.effects import Situation
from owl_safety.inbound import screening
from owl_safety.runner import run_policy
from owl_safety.settings import InForce, Limits, Merging, SafetySettings

_numbers = itertools.count(100_000)


@cache
def persona():
    return Personas(PersonaSettings()).get("owl")


class Student:
    def __init__(self, account="310001", **settings):
        self.account, self.state, self.now = account, StudentState(), 1_800_000_000.0
        settings = {"second_opinion": False} | settings  # Nothing here would answer it.
        self.settings, self.limits = SafetySettings(**settings), Limits()

    def context(self, group=""):
        cause = Origin(at=self.now, person=f"p{self.account}", group=group)
        limits, number = InForce(self.limits, {EVERYONE: self.limits}), str(next(_numbers))
        return Context(
            cause, self.account, self.now, self.settings, persona(), limits, Merging(0, 0), next_number=number
        )

    def screening(self, text, kind, group=""):
        context = self.context(group)
        event = Received(cause=context.cause, position=Position(run=1, seq=1))
        incoming = IncomingMessage(account=self.account, fragment=Fragment(id=context.cause.id, text=text))
        return partial(screening.screen, event, incoming, Evidence(kind, "rule", text)), context

    def decide(self, policy, context):
        return run_policy(policy, deepcopy(self.state), context)

    def says(self, text, kind, group=""):
        self.state, effects = self.decide(*self.screening(text, kind, group))
        return effects

    def hears(self, event):
        """Something that staff or a timer does to the case."""
        state = deepcopy(self.state)
        at = Situation(state.case.cause, self.account, self.now, self.settings)
        effects = list((write if isinstance(event, Write) else happen)(state, event, at))
        self.state, state.case = state, None if state.case.state == "closed" else state.case
        return effects
