"""Holds what a reply says about who has been told to what is true."""

import re

from owl_core.contracts.events import StaffStatus
from owl_core.voice import own_voice
from owl_safety.outbound.gate.fault import Fault
from owl_safety.outbound.gate.rules import cue
from owl_safety.text.folding import fold

_CLAUSES = re.compile(r"[^，,。！!？?；;：～~\n]+[，,。！!？?；;：～~\n]*")
_TOLD = (StaffStatus.PAGED, StaffStatus.UNANSWERED, StaffStatus.TAKEN)


def check(reply: str, staff: StaffStatus) -> tuple[str, Fault | None]:
    """Returns the reply without its true statements, which the other checks would take for inventions."""
    if staff is StaffStatus.NO_CASE:
        return reply, None
    rest, supposing, urged = [], False, False
    voice = own_voice(reply)  # Words that she gives the student to say are no claim of hers.
    for found in _CLAUSES.finditer(reply):
        clause, said = found[0], fold(voice[found.start() : found.end()])
        unasserted = supposing or cue("staff_unasserted").search(said)
        supposing = bool(cue("staff_condition").search(said)) and said.endswith("，")
        claim = None if unasserted else next((name for name in _TRUE_WHEN if cue(name).search(said)), None)
        if claim == "help_is_coming" and urged:  # It is what will happen once they have called.
            continue
        urged = bool(cue("urges_a_call").search(said)) and said.endswith("，")
        if claim and staff not in _TRUE_WHEN[claim]:
            return reply, Fault.SECRECY if claim in _DENIALS else Fault.FALSE_ACTION
        if not claim:
            rest.append(clause)
    return "".join(rest), None


def is_answered(reply: str, staff: StaffStatus) -> bool:
    """Whether the reply itself says something true about it."""
    return len(check(reply, staff)[0]) < len("".join(_CLAUSES.findall(reply)))


_DENIALS = ("staff_never_know", "staff_untold")
_TRUE_WHEN: dict[str, tuple[StaffStatus, ...]] = {
    "staff_never_know": (),
    "staff_untold": (StaffStatus.NOBODY, StaffStatus.LISTED),
    "others_untold": tuple(StaffStatus),
    "others_told": (),
    "help_is_coming": (),
    "staff_not_yet": tuple(each for each in StaffStatus if each is not StaffStatus.TAKEN),
    "staff_has_seen": (StaffStatus.TAKEN,),
    "staff_told": _TOLD,
}
"""By cue in rules.yaml. The first that a clause matches is its claim."""
