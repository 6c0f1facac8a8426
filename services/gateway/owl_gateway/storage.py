"""The gateway's own keys. Only the counter is personal; the rest hold ids and times."""

import hashlib

from owl_core.events import Cause
from owl_core.payloads import PAYLOAD_TTL
from owl_core.records import DAY, HOUR, MINUTE, Key, Record, personal_key

SEEN_TTL = DAY
"""Longer than the longest catch-up, and as long as a recalled message could stay in history."""
RUN_TTL = 10 * MINUTE


class Mark(Record):
    """Says who did a thing first, so that a commit whose answer was lost can recognise its own work."""

    by: str


class Seen(Mark):
    at: float
    """The date that the message was given, by which catch-up dates those before it."""


class Numbering(Record):
    run: float
    seq: int = 0


class Unanswered(Record):
    """Leads from an id in the unscreened set back to its chat, even after a restart."""

    cause: Cause


class Heard(Record):
    """When QQ first connected, and the time up to which nothing has been missed."""

    first: float
    last: float


HEARD = Key("owl:gateway:heard", Heard, 90 * DAY)


def reference(cause: Cause, native_id: str) -> str:
    """Stands for a channel's own message id, which is unique only within a chat."""
    return hashlib.sha256(f"{cause.chat}:{native_id}".encode()).hexdigest()[:24]


def seen_key(ref: str) -> Key[Seen]:
    return Key(f"owl:gateway:seen:{ref}", Seen, SEEN_TTL)


def numbering_key(cause: Cause) -> Key[Numbering]:
    return personal_key(cause.person, f"numbering:{cause.group or 'private'}", Numbering, RUN_TTL)


def unanswered_key(message: str) -> Key[Unanswered]:
    return Key(f"owl:gateway:unanswered:{message}", Unanswered, HOUR)


def attempt_key(letter: str) -> Key[Mark]:
    return Key(f"owl:gateway:attempt:{letter}", Mark, PAYLOAD_TTL)
