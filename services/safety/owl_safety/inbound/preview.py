"""How a message would be handled, for `owl prompt show`."""

from owl_core import clock
from owl_core.contracts.events import Handling, Origin
from owl_core.contracts.levels import Kind
from owl_core.contracts.payloads import Fragment
from owl_core.personas import Persona
from owl_core.store.overrides import EVERYONE
from owl_safety.cases import answers
from owl_safety.cases.episode import StudentState
from owl_safety.cases.events import Evidence
from owl_safety.cases.manner import staff_status
from owl_safety.cases.response import respond
from owl_safety.context import Context
from owl_safety.effects import Steps
from owl_safety.inbound.admission import notes_for
from owl_safety.inbound.screening import judge
from owl_safety.settings import InForce, Limits, Merging, SafetySettings


def preview(
    text: str, kind: Kind, settings: SafetySettings, limits: Limits, persona: Persona
) -> tuple[Handling, str]:
    """How a new student's first message would be handled, and why code answers it, if it does."""
    in_force, state, verdicts = InForce(limits, {EVERYONE: limits}), StudentState(), []
    settings = settings.model_copy(update={"consent": False})
    context = Context(Origin(), "", clock.now(), settings, persona, in_force, Merging(0, 0))
    fragment, finding = Fragment(id="", text=text), Evidence(kind, "", text)
    notes = list(notes_for(fragment))

    def steps() -> Steps[None]:
        verdicts.append((yield from judge(state, context, fragment, kind, whole=True)))
        yield from respond(state, context, finding, reply_coming=True)
        notes.extend((yield from answers.tell_case(state, context, text, finding)))

    list(steps())
    handling = Handling(kind=kind, notes=tuple(notes), staff=staff_status(state, context))
    return handling, verdicts[0].reason
