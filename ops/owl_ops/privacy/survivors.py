"""What an erasure leaves on purpose. docs/privacy.md gives the same list."""

from fnmatch import fnmatchcase

from owl_ops.storage.keys import KEY_SETS

SURVIVORS = {
    "open_case": "an open case's account, kind, time and contact, until a person closes it",
    "unsent": "a hotline, page or confirmation in fixed words, until it is sent",
    "limits": "a block or limit that an operator set",
    "counters": "counts of messages, minutes and spend",
    "tombstone": "the time of the erasure, under a hashed id",
    "audit": "what they did as staff, in the audit trail",
    "roster": "their line in the school's roster, which `owl roster clear` deletes",
    "ids": "hashed ids in queues and lists, which lead to no words",
}
HOLD_THE_ACCOUNT = {"open_case", "unsent", "audit", "roster"}


def survivor_of(key: str) -> str:
    """The name in SURVIVORS, or "" if nothing about an erased person belongs in this key."""
    reasons = (each for keys in KEY_SETS for each in keys.survivors.items())
    return next((name for name, shapes in reasons if any(fnmatchcase(key, shape) for shape in shapes)), "")
