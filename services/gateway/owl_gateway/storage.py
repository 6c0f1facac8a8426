"""The gateway's own keys. Only the counter is personal; the rest hold ids and times."""

import hashlib
from typing import Any, NamedTuple

from pydantic import Field

from owl_core.clock import DAY, HOUR, MINUTE
from owl_core.contracts.events import Origin
from owl_core.contracts.payloads import PAYLOAD_TTL
from owl_core.contracts.records import Key, Record, personal_key
from owl_core.store import Store, Transaction

SEEN_TTL = DAY
"""Longer than the longest catch-up, and as long as a recalled message could stay in history."""
MAX_SEEN = 250
"""For one chat. Replays and catch-up reach back far less."""
RUN_TTL = 10 * MINUTE


class Mark(Record):
    """Says who did a thing first, so that a commit whose answer was lost can recognise its own work."""

    by: str


class Seen(Mark):
    """One message in a key of its own, as format 1 kept it. Read, and no longer written."""

    at: float


class Acceptance(NamedTuple):
    by: str
    """The start of the message's id."""
    at: float
    """The date that the message was given, by which catch-up dates those before it."""
    late_ms: int

    @property
    def stored(self) -> float:
        return self.at + self.late_ms / 1000


class GroupMutes(Record):
    """When each mute ends, by group."""

    own: dict[str, float] = Field(default_factory=dict)
    everyone: dict[str, float] = Field(default_factory=dict)


MUTES = Key("owl:gateway:mutes", GroupMutes, 30 * DAY)


class SeenMessages(Record):
    """A chat's last day. Short ids in one key take a quarter of the memory that a key for each would."""

    messages: dict[str, Acceptance] = Field(default_factory=dict)


class Numbering(Record):
    run: float
    seq: int = 0


class Unanswered(Record):
    """Leads from an id in the unscreened set back to its chat, even after a restart."""

    cause: Origin


class Heard(Record):
    """When QQ first connected, and the time up to which nothing has been missed."""

    first: float
    last: float


HEARD = Key("owl:gateway:heard", Heard, 90 * DAY)


async def onebot_has_connected(store: Store) -> bool:
    """Within the life of HEARD, which is longer than any school holiday."""
    return await store.read(HEARD) is not None


def reference(cause: Origin, native_id: str) -> str:
    """Stands for a channel's own message id, which is unique only within a chat."""
    return hashlib.sha256(f"{cause.chat}:{native_id}".encode()).hexdigest()[:24]


def seen_key(cause: Origin) -> Key[SeenMessages]:
    return Key(f"owl:gateway:seen:chat:{reference(cause, '')}", SeenMessages, SEEN_TTL)


def _single_key(ref: str) -> Key[Seen]:
    return Key(f"owl:gateway:seen:{ref}", Seen, SEEN_TTL)


async def load_seen(tx: Transaction, refs: list[str], *also: Key[Any]) -> list[Acceptance | None]:
    """For messages of the transaction's chat."""
    await tx.fetch(seen_key(tx.cause), *also, peek=tuple(map(_single_key, refs)))
    known = (tx.get(seen_key(tx.cause)) or SeenMessages()).messages
    singles = {ref: Acceptance(old.by, old.at, 0) for ref in refs if (old := tx.get(_single_key(ref)))}
    return [known.get(ref[:12]) or singles.get(ref) for ref in refs]


def mark_seen(tx: Transaction, ref: str, now: float) -> None:
    cause = tx.cause
    known = (tx.get(seen_key(cause)) or SeenMessages()).messages
    kept = [(short, each) for short, each in known.items() if now - each.stored < SEEN_TTL][1 - MAX_SEEN :]
    own = Acceptance(cause.id[:8], cause.at, int((now - cause.at) * 1000))
    tx.put(seen_key(cause), SeenMessages(messages={**dict(kept), ref[:12]: own}))


def numbering_key(cause: Origin) -> Key[Numbering]:
    return personal_key(cause.person, f"numbering:{cause.group or 'private'}", Numbering, RUN_TTL)


def unanswered_key(message: str) -> Key[Unanswered]:
    return Key(f"owl:gateway:unanswered:{message}", Unanswered, HOUR)


def attempt_key(message_id: str) -> Key[Mark]:
    return Key(f"owl:gateway:attempt:{message_id}", Mark, PAYLOAD_TTL)
