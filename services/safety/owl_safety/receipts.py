"""What a message was sent for. The gateway only echoes a receipt, so on the bus it is an opaque token."""

from dataclasses import dataclass
from typing import assert_never

from owl_core.contracts.events import Delivered, MessageKind


@dataclass(frozen=True)
class ReplyReceipt:
    turn: str


@dataclass(frozen=True)
class NoticeReceipt:
    """For the first-contact notice."""


@dataclass(frozen=True)
class CheckInReceipt:
    """For a message that she wrote first."""

    case: str


@dataclass(frozen=True)
class HotlineReceipt:
    hotline: str


@dataclass(frozen=True)
class PageReceipt:
    case: str = ""
    """Empty for a digest, an alarm or a reminder."""


@dataclass(frozen=True)
class RelayReceipt:
    """For a student's words on their way to a teacher."""

    student: str


@dataclass(frozen=True)
class TeacherReceipt:
    """For a teacher's message on its way to a student. The oldest stored ones name only the case."""

    case: str
    message: str = ""
    writer: str = ""


Receipt = (
    ReplyReceipt
    | NoticeReceipt
    | CheckInReceipt
    | HotlineReceipt
    | PageReceipt
    | RelayReceipt
    | TeacherReceipt
)
_BLANK = "-"
"""An empty token would ask the gateway for no receipt at all."""


def token(receipt: Receipt | None) -> str:
    return (" ".join(vars(receipt).values()) or _BLANK) if receipt else ""


def read(event: Delivered) -> Receipt:
    match event.kind:
        case MessageKind.REPLY:
            return ReplyReceipt(event.receipt)
        case MessageKind.FIXED if event.receipt != _BLANK:
            return CheckInReceipt(event.receipt)
        case MessageKind.NOTICE | MessageKind.FIXED | MessageKind.SILENCE:
            return NoticeReceipt()
        case MessageKind.HOTLINE:
            return HotlineReceipt(event.receipt)
        case MessageKind.PAGE:
            return PageReceipt("" if event.receipt == _BLANK else event.receipt)
        case MessageKind.RELAY:
            return RelayReceipt(event.receipt)
        case MessageKind.HUMAN:
            return TeacherReceipt(*event.receipt.split(" ", 2))
    assert_never(event.kind)
