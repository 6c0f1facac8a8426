"""One student's policy, run without Redis."""

from functools import partial

from owl_core.contracts.events import Origin, Position, Received
from owl_core.contracts.payloads import Fragment, IncomingMessage
from owl_core.personas import Personas, PersonaSettings
from owl_core.store.overrides import EVERYONE
from owl_safety.inbound import screening
from owl_safety.policy.case import Evidence
from owl_safety.policy.context import Context, decide
from owl_safety.policy.state import StudentState
from owl_safety.settings import InForce, Limits, Merging, SafetySettings


class Student:
    def __init__(self, **settings):
        self.state, self.now = StudentState(), 1_800_000_000.0
        self.settings = SafetySettings(**settings)
        self.persona = Personas(PersonaSettings()).get("owl")

    def context(self, group=""):
        cause = Origin(at=self.now, person="p", group=group)
        limits = InForce(Limits(), {EVERYONE: Limits()})
        return Context(cause, "310001", self.now, self.settings, self.persona, limits, Merging(0, 0))

    def screening(self, text, kind):
        context = self.context()
        event = Received(cause=context.cause, position=Position(run=1, seq=1))
        incoming = IncomingMessage(account="310001", fragment=Fragment(id=context.cause.id, text=text))
        return partial(screening.screen, event, incoming, Evidence(kind, "rule", text)), context

    def decide(self, policy, context):
        return decide(policy, self.state, context)
