"""Safety's keys, for backup, export and erasure."""

from owl_core.store.keys import KeySet, join_fields
from owl_safety import audit, witness
from owl_safety.cases import backup, phones, roster, rota, team
from owl_safety.limits import turned_away
from owl_safety.risk import near_misses, watch_list
from owl_safety.runner import RATES
from owl_safety.staff import binding, notices
from owl_safety.student.state import Onboarding, activity_key, onboarding_key

_LISTINGS = (near_misses.INDEX, near_misses.MARKS, watch_list.INDEX)
_PHONES = (phones.PHONES.name, phones.ADDRESSES.name, phones.history_key("*").name)
KEY_SETS = (
    backup.KEYS,
    KeySet(
        in_flight=(
            *(key.name for key in (witness.ID, witness.LOST, witness.ALARMED)),
            f"{notices.ALARMS}*",
            f"{turned_away.PREFIX}*",
            f"{roster.DRAFTS}*",
            f"{binding.INVITATIONS}*",
        ),
        records={
            onboarding_key("*").name: Onboarding,
            rota.KEY.name: rota.Duty,
            team.KEY.name: team.BoundStaff,
            phones.PHONES.name: phones.Phones,
            phones.ADDRESSES.name: phones.RingAddresses,
            phones.history_key("*").name: phones.RingHistory,
        },
        survivors={
            "counters": (activity_key("*").name, f"{RATES}*"),
            "audit": (*audit.TRAILS, rota.KEY.name, team.KEY.name, *_PHONES),
            "ids": _LISTINGS,
            "roster": (f"{roster.ROSTER}*",),
        },
        listings=_LISTINGS,
        joins={
            team.KEY.name: join_fields("members"),
            rota.KEY.name: join_fields("shifts", "overrides"),
            phones.PHONES.name: join_fields("phones"),
            phones.ADDRESSES.name: join_fields("urls"),
        },
    ),
)
