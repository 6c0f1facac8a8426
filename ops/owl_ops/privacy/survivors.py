"""What an erasure leaves on purpose. docs/privacy.md gives the same list to parents."""

from fnmatch import fnmatchcase
from typing import NamedTuple

from owl_core.contracts.records import stream_key, tombstone_key
from owl_core.store.overrides import OVERRIDES
from owl_core.store.timers import TIMERS
from owl_safety import audit
from owl_safety.cases import records
from owl_safety.risk import near_misses


class Survivor(NamedTuple):
    meaning: str
    keys: tuple[str, ...]
    holds_account: bool = False


SURVIVORS = {
    "open_case": Survivor(
        "an open case's account, kind, time and contact, until a person closes it",
        (records.case_key("*").name, records.OPEN),
        holds_account=True,
    ),
    "unsent": Survivor(
        "a hotline, page or confirmation in fixed words, until it is sent",
        ("owl:letter:*", "owl:safety:hotline:*"),
        holds_account=True,
    ),
    "limits": Survivor("a block or limit that an operator set", (OVERRIDES,)),
    "counters": Survivor(
        "counts of messages, minutes and spend", ("owl:safety:pace:*", "owl:safety:rate:*", "owl:spend:*")
    ),
    "tombstone": Survivor("the time of the erasure, under a hashed id", (tombstone_key("*"),)),
    "audit": Survivor("what they did as staff, in the audit trail", (audit.AUDIT,), holds_account=True),
    "ids": Survivor(
        "hashed ids in queues and lists, which lead to no words",
        (stream_key("*"), f"{TIMERS}*", "owl:gateway:unanswered:*", near_misses.INDEX, records.CLOSED),
    ),
}


def survivor_of(key: str) -> str:
    """The name in SURVIVORS, or "" if nothing about an erased person belongs in this key."""
    return next(
        (name for name, each in SURVIVORS.items() if any(fnmatchcase(key, shape) for shape in each.keys)), ""
    )
