"""What intake, delivery and the outage watch need from a way of reaching people."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Protocol

from owl_core.contracts.events import Cause, LetterKind, Outbound, Outcome, Progress, Route, Urgency
from owl_core.contracts.payloads import Letter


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
class Parcel:
    """A letter, addressed."""

    cause: Cause
    letter: Letter
    kind: LetterKind
    route: Route
    priority: Priority
    urgency: Urgency | None = None

    @property
    def rank(self) -> Urgency:
        return self.priority.urgency if self.urgency is None else self.urgency


class Channel(Protocol):
    """It may also have `connected`. While that is false, its letters are left to other processes."""

    name: str
    outage_gap_seconds: float
    """The least time between two outage lines in one chat."""

    @property
    def online(self) -> bool: ...

    async def turn(self, priority: Priority) -> None:
        """Returns when one parcel may be sent."""

    async def send(self, parcel: Parcel) -> Outcome:
        """Raises Away if nothing was written."""

    def observe(self, event: Outbound | Progress) -> None:
        """Hears of progress, and of each letter once it is settled, sent or not."""
