"""What she knows for two weeks after a case, and whether she may look in. It holds no words."""

from typing import Literal

from owl_core.clock import DAY
from owl_core.contracts.records import Key, Record, personal_key

AFTERCARE_SECONDS = 14 * DAY


class Aftercare(Record):
    case: str = ""
    """The number of the case that began it."""
    until: float = 0
    own: bool = False
    """The danger was the student's own, and not only a friend's."""
    friend_safe_at: float = 0
    night_ends: float = 0
    """The first morning after an emergency."""
    look_in: Literal["unasked", "asked", "agreed", "over"] = "unasked"
    asked_at: float = 0
    written: int = 0
    written_at: float = 0
    account: str = ""
    """Kept only once they have agreed."""


def aftercare_key(person: str) -> Key[Aftercare]:
    return personal_key(person, "aftercare", Aftercare, AFTERCARE_SECONDS)
