"""What a policy can ask for. commit.py carries them out, in order and in one commit."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from prometheus_client import Counter, Histogram

from owl_core.contracts.events import Event, MessageKind, Priority, Route, StaffStatus
from owl_core.contracts.levels import Kind
from owl_core.contracts.payloads import Ending, Trace
from owl_core.contracts.records import Key, Record
from owl_core.store.rate_limits import Window
from owl_core.store.trace import Stage

Why = Literal["close", "second_opinion", "picture"]


@dataclass(frozen=True)
class Claim:
    """One use of some rate windows. It counts as granted until `Context.grants` says otherwise."""

    windows: tuple[Window, ...]
    wait_until: float = 0


@dataclass(frozen=True)
class Send:
    """To the student. It leaves with the next `Answered`, or at the end."""

    text: str
    kind: MessageKind = MessageKind.FIXED
    route: Route = Route.CHAT
    priority: Priority | None = None
    trace: Trace | None = None
    receipt: str = ""
    lasting: bool = False
    carries: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    ends: Ending = ""


@dataclass(frozen=True)
class Answered:
    """Tells the channel that nothing more is coming for these messages, a hotline apart."""

    messages: tuple[str, ...]
    hotline_owed: bool = False


@dataclass(frozen=True)
class Hotline:
    kind: Kind
    staff: StaffStatus
    after_reply: bool
    light: bool = False


@dataclass(frozen=True)
class ShortLine:
    id: str
    kind: Kind
    text: str
    due: float
    """When it goes alone, unless it is `Carried` first; 0 is at once."""


@dataclass(frozen=True)
class Carried:
    """A message that was being held back need not go."""

    id: str


@dataclass(frozen=True)
class Released:
    """A message that was being held back goes now."""

    id: str


@dataclass(frozen=True)
class Page:
    line: str
    latest: Kind = Kind.NONE
    everyone: bool = False


@dataclass(frozen=True)
class TellStaff:
    """One person, by their signature. Someone at the console reads the case instead."""

    to: str
    text: str
    words: bool = False
    """It holds the student's."""
    held: tuple[str, float] | None = None
    """An id, and when it goes unless it is `Carried` first."""


@dataclass(frozen=True)
class Undelivered:
    writer: str


@dataclass(frozen=True)
class Audit:
    by: str
    action: str
    detail: str = ""


@dataclass(frozen=True)
class ListInDigest:
    pass


@dataclass(frozen=True)
class KeepForReview:
    why: Why
    kind: Kind
    text: str


@dataclass(frozen=True)
class Watch:
    """List them as 需要关注."""


@dataclass(frozen=True)
class Traced:
    stage: Stage
    outcome: str
    messages: tuple[str, ...] = ()


@dataclass(frozen=True)
class TurnedAway:
    reason: str


@dataclass(frozen=True)
class Erase:
    pass


@dataclass(frozen=True)
class Put:
    key: Key[Any]
    record: Record | None
    """None deletes."""


@dataclass(frozen=True)
class Publish:
    event: Event


@dataclass(frozen=True)
class Timer:
    name: str
    due: float = 0
    event: Event | None = None
    """With none, the timer of that name fires now."""


@dataclass(frozen=True)
class Cancel:
    timer: str


@dataclass(frozen=True)
class Measure:
    metric: Counter | Histogram
    value: float = 1


Effect = (
    Claim
    | Send
    | Answered
    | Hotline
    | ShortLine
    | Carried
    | Released
    | Page
    | TellStaff
    | Undelivered
    | Audit
    | ListInDigest
    | KeepForReview
    | Watch
    | Traced
    | TurnedAway
    | Erase
    | Put
    | Publish
    | Timer
    | Cancel
    | Measure
)
T = TypeVar("T")
Steps = Generator[Effect, None, T]
"""A step of a policy yields effects, and may return a value."""
