"""A case as one list, oldest first."""

from typing import Literal, NamedTuple

from owl_core.contracts.levels import Kind
from owl_safety.policy.case import Case, CaseFile


class Entry(NamedTuple):
    at: float
    role: Literal["context", "trigger", "student", "owl", "teacher", "note", "event", "gap"]
    text: str
    """For an event, its name; for a gap, how many messages are missing."""
    by: str = ""
    kind: Kind = Kind.NONE
    reason: str = ""
    delivery: str = ""
    way: str = ""


def timeline(case: Case, file: CaseFile) -> list[Entry]:
    entries = []
    for each in file.triggers:
        entries += [Entry(each.at, "gap", str(each.skipped))] if each.skipped else []
        entries.append(Entry(each.at, "trigger", each.text, kind=each.kind, reason=each.reason))
    alarming = {each.at for each in file.triggers}  # A second opinion may have raised a line since.
    entries += [Entry(each.at, each.role, each.text) for each in file.lines if each.at not in alarming]
    entries += [Entry(each.at, "event", each.what, each.by) for each in case.log]
    entries += [
        Entry(
            each.at,
            "teacher" if each.sent else "note",
            each.text,
            each.by,
            delivery=each.delivery,
            way=each.way,
        )
        for each in file.notes
    ]
    return sorted(entries, key=lambda entry: entry.at)
