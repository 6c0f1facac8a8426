"""Runs one draft through the live release code, with no Redis."""

from owl_core import clock
from owl_core.contracts.events import Drafted, Handling, Origin
from owl_core.contracts.levels import Kind
from owl_core.contracts.payloads import Answer, Draft, Fragment, Turn
from owl_core.personas import Persona
from owl_core.store.overrides import EVERYONE
from owl_safety.cases.episode import StudentState
from owl_safety.cases.events import Evidence
from owl_safety.cases.manner import staff_status
from owl_safety.cases.response import respond
from owl_safety.context import Context
from owl_safety.effects import Put, Steps
from owl_safety.outbound.release import release
from owl_safety.runner import run_policy
from owl_safety.settings import InForce, Limits, Merging, SafetySettings


def is_sent(persona: Persona, words: str, draft: Draft, *, crisis: bool) -> bool:
    """Whether a new student who said `words` gets all of it. With `crisis`, a teacher has just been paged."""
    cause, kind = Origin(person="trial"), Kind.SUICIDE if crisis else Kind.NONE
    settings, limits = SafetySettings(on_call=["10000"]), InForce(Limits(), {EVERYONE: Limits()})

    def policy(state: StudentState, context: Context) -> Steps[None]:
        if crisis:
            yield from respond(state, context, Evidence(kind, "trial", words), reply_coming=True)
        care = Handling(kind=kind, staff=staff_status(state, context))
        turn = Turn(account="", fragments=(Fragment(id=cause.id, text=words),))
        yield from release(
            Drafted(cause=cause, turn="", draft="", care=care), turn, draft, None, state, context
        )

    context = Context(cause, "", clock.now(), settings, persona, limits, Merging(0, 0), next_number="1")
    stored = (
        each.record for each in run_policy(policy, StudentState(), context).effects if isinstance(each, Put)
    )
    return any(isinstance(each, Answer) and draft.text in each.text for each in stored)
