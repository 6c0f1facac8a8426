"""Safety's keys, for backup, export and erasure."""

from owl_core.store.keys import KeySet
from owl_safety import audit
from owl_safety.cases import backup, roster, rota, team
from owl_safety.limits import turned_away
from owl_safety.risk import near_misses, watch_list
from owl_safety.runner import RATES
from owl_safety.staff import binding, notices
from owl_safety.student.state import Onboarding, activity_key, onboarding_key

_LISTINGS = (near_misses.INDEX, near_misses.MARKS, watch_list.INDEX)
KEY_SETS = (
    backup.KEYS,
    KeySet(
        in_flight=(
            f"{notices.ALARMS}*",
            f"{turned_away.PREFIX}*",
            f"{roster.DRAFTS}*",
            f"{binding.INVITATIONS}*",
        ),
        records={
            onboarding_key("*").name: Onboarding,
            rota.KEY.name: rota.Duty,
            team.KEY.name: team.BoundStaff,
        },
        survivors={
            "counters": (activity_key("*").name, f"{RATES}*"),
            "audit": (*audit.TRAILS, rota.KEY.name, team.KEY.name),
            "ids": _LISTINGS,
            "roster": (f"{roster.ROSTER}*",),
        },
        listings=_LISTINGS,
    ),
)
