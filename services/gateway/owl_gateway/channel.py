"""What intake, delivery and the outage watch need from a way of reaching people."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Protocol

from owl_core.contracts.events import MessageKind, Origin, Outbound, Outcome, Progress, Route, Urgency, Way
from owl_core.contracts.payloads import OutgoingMessage


class Priority(IntEnum):
    URGENT = 0
    OUTAGE = 1
    ORDINARY = 2

    @property
    def urgency(self) -> Urgency:
        return (Urgency.EPISODE, Urgency.OUTAGE, Urgency.ORDINARY)[self]


def priority_of(urgency: Urgency) -> Priority:
    """The coarse order, for a channel that hands out turns by itself."""
    if urgency <= Urgency.EPISODE:
        return Priority.URGENT
    return Priority.OUTAGE if urgency is Urgency.OUTAGE else Priority.ORDINARY


class Away(Exception):
    """The channel went away before anything was written, so trying again cannot double a message."""


@dataclass(frozen=True, slots=True)
class SendRequest:
    """A message, with where and how urgently it goes."""

    cause: Origin
    letter: OutgoingMessage
    kind: MessageKind
    route: Route
    priority: Priority
    urgency: Urgency | None = None
    receipt: str = ""
    """For a channel that learns of a delivery only after `send` has returned."""
    receipts: tuple[str, ...] = ()
    """Those of every message that was joined into this one."""
    ids: tuple[str, ...] = ()
    """The same for every try of these messages, for a channel that can refuse a double."""

    @property
    def rank(self) -> Urgency:
        return self.priority.urgency if self.urgency is None else self.urgency


Parcel = SendRequest  # Its released name.


class Report(NamedTuple):
    """From a channel that has more to say than an outcome."""

    outcome: Outcome
    way: Way = ""

    @classmethod
    def of(cls, answer: "Outcome | Report") -> "Report":
        return answer if isinstance(answer, Report) else cls(answer)


class Channel(Protocol):
    """It may also have `connected`. While that is false, its messages are left to other processes."""

    name: str
    outage_gap_seconds: float
    """The least time between two outage lines in one chat."""

    @property
    def online(self) -> bool: ...

    async def turn(self, priority: Priority) -> None:
        """Returns when one message may be sent."""

    async def send(self, parcel: SendRequest) -> Outcome | Report:
        """Raises Away if nothing was written."""

    def observe(self, event: Outbound | Progress) -> None:
        """Hears of progress, and of each message once it is settled, sent or not."""


def is_connected(channel: Channel) -> bool:
    return bool(getattr(channel, "connected", True))
