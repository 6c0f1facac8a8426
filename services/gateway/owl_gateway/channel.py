"""What intake, delivery and the outage watch need from a way of reaching people."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from owl_core.contracts.events import MessageKind, Origin, Outbound, Outcome, Priority, Progress, Route, Way
from owl_core.contracts.payloads import OutgoingMessage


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
    receipt: str = ""
    """For a channel that learns of a delivery only after `send` has returned."""
    receipts: tuple[str, ...] = ()
    """Those of every message that was joined into this one."""
    ids: tuple[str, ...] = ()
    """The same for every try of these messages, for a channel that can refuse a double."""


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
