"""What ops may use of safety. The console imports this, so it loads no model."""

import time

from owl_core.contracts.events import Action, Handling, Origin
from owl_core.contracts.levels import Kind
from owl_core.contracts.payloads import Fragment
from owl_core.personas import Persona
from owl_core.store.keys import KeySet
from owl_core.store.overrides import EVERYONE
from owl_safety import audit
from owl_safety.cases import duty, history, paging, records, roster, team, webhooks
from owl_safety.cases.response import respond
from owl_safety.cases.timeline import timeline
from owl_safety.inbound.admission import notes_for
from owl_safety.inbound.screening import judge
from owl_safety.limits import turned_away
from owl_safety.limits.live import NAMES, BadLimit, LiveLimits, Scope
from owl_safety.lines import staff_name, staff_say
from owl_safety.outbound import review
from owl_safety.outbound.hotline import oldest_owed_seconds
from owl_safety.policy.case import Case, CaseFile, CaseOutcome, Evidence, Note, Phase
from owl_safety.policy.context import Context
from owl_safety.policy.effects import Steps
from owl_safety.policy.manner import staff_status
from owl_safety.policy.state import Onboarding, StudentState, activity_key, onboarding_key
from owl_safety.policy.trend import Trend
from owl_safety.risk import near_misses, opinion, watch_list
from owl_safety.runner import RATES
from owl_safety.settings import InForce, Limits, Merging, SafetySettings
from owl_safety.staff import actions, binding

_CASES, _LISTINGS = (
    records.case_key("*").name,
    (near_misses.INDEX, near_misses.MARKS, records.CLOSED, history.FOLLOW_UPS, watch_list.INDEX),
)
KEYS = KeySet(
    in_flight=(
        "owl:safety:hotline*",
        "owl:safety:alarm:*",
        f"{turned_away.PREFIX}*",
        f"{roster.DRAFTS}*",
        f"{binding.INVITATIONS}*",
        records.OPEN,
    ),  # A restore lists the cases again.
    records={
        onboarding_key("*").name: Onboarding,
        _CASES: Case,
        records.file_key("*").name: CaseFile,
        duty.KEY.name: duty.Duty,
        team.KEY.name: team.BoundStaff,
        history.key("*").name: history.History,
    },
    survivors={
        "open_case": (_CASES, records.OPEN),
        "unsent": ("owl:safety:hotline:*",),
        "counters": (activity_key("*").name, f"{RATES}*"),
        "audit": (audit.AUDIT, duty.KEY.name, team.KEY.name),
        "ids": _LISTINGS,
        "roster": (f"{roster.ROSTER}*",),
    },
    listings=_LISTINGS,
)


def preview(
    text: str, kind: Kind, settings: SafetySettings, limits: Limits, persona: Persona
) -> tuple[Handling, str]:
    """How a new student's first message would be handled, and why code answers it, if it does."""
    in_force, state, verdicts = InForce(limits, {EVERYONE: limits}), StudentState(), []
    settings = settings.model_copy(update={"consent": False})
    context = Context(Origin(), "", time.time(), settings, persona, in_force, Merging(0, 0))
    fragment = Fragment(id="", text=text)

    def steps() -> Steps[None]:
        verdicts.append((yield from judge(state, context, fragment, kind, whole=True)))
        yield from respond(state, context, Evidence(kind, "", text), reply_coming=True)

    list(steps())
    return Handling(kind=kind, notes=notes_for(fragment), staff=staff_status(state, context)), verdicts[
        0
    ].reason
