"""Turns a WebSocket frame into one of the few things that the gateway acts on."""

import json
from dataclasses import dataclass
from typing import Any

from owl_core.contracts.events import Outcome
from owl_gateway.channels.json_values import as_id, as_object, as_text
from owl_gateway.channels.onebot.segments import Content, read

MAX_FRAME_BYTES = 1024 * 1024
NETWORK_DOWN = "1006514"
NO_NICKNAME = "临时会话"
"""What NapCat calls someone whom it could not look up."""


class BadFrame(Exception):
    def __init__(self, reason: str) -> None:
        self.reason = reason


@dataclass(frozen=True, slots=True)
class Message:
    id: str
    account: str
    group: str
    """Empty for a temporary chat too, although QQ names a group there."""
    bot: str
    nickname: str
    sent: int
    content: Content
    role: str = ""
    """In a group: owner, admin or member."""


@dataclass(frozen=True, slots=True)
class Ban:
    """A mute that silences her: her own, or the whole group's."""

    group: str
    everyone: bool
    lifted: bool
    seconds: int = 0


@dataclass(frozen=True, slots=True)
class InputStatus:
    """The person is typing."""

    account: str


@dataclass(frozen=True, slots=True)
class Recall:
    id: str
    account: str
    group: str


@dataclass(frozen=True, slots=True)
class FriendRequest:
    flag: str


@dataclass(frozen=True, slots=True)
class Status:
    online: bool
    interval: float = 0
    """Seconds between heartbeats, if this is one."""


@dataclass(frozen=True, slots=True)
class Response:
    echo: str
    outcome: Outcome
    data: Any = None
    network_down: bool = False
    """QQ cannot reach its own servers, so nothing was sent."""


Report = Message | Recall | Ban | InputStatus | FriendRequest | Status


def parse(raw: str | bytes) -> Report | Response | None:
    """None for what is well formed but of no interest. Raises nothing but BadFrame."""
    if len(raw) > MAX_FRAME_BYTES or (isinstance(raw, str) and _size(raw) > MAX_FRAME_BYTES):
        raise BadFrame("oversize")
    try:
        frame = json.loads(raw, strict=False)
    except (ValueError, RecursionError):
        raise BadFrame("malformed") from None
    match frame:
        case {"post_type": "message", "message_type": "group", "sub_type": "notice"}:
            return None  # QQ's own grey line, which nobody wrote.
        case {"post_type": "message"}:
            return parse_message(frame)
        case {"post_type": "notice"}:
            return _notice(frame)
        case {"post_type": "meta_event", "meta_event_type": "heartbeat"}:
            online = as_object(frame.get("status")).get("online") is not False
            return Status(online, _whole(frame.get("interval")) / 1000)
        case {"post_type": "request", "request_type": "friend"}:
            return FriendRequest(_required(as_text(frame.get("flag")) or as_id(frame.get("flag"))))
        case {"post_type": "meta_event" | "request" | "message_sent"}:
            return None
        case {"retcode": _} | {"echo": _}:
            return _response(frame)
    raise BadFrame("unknown" if isinstance(frame, dict) else "malformed")


def parse_message(frame: dict[str, Any]) -> Message:
    kind, sender = frame.get("message_type"), as_object(frame.get("sender"))
    if kind not in ("private", "group"):
        raise BadFrame("unknown")
    body = frame.get("message", frame.get("raw_message"))
    if not isinstance(body, str | list | dict):
        raise BadFrame("malformed")
    bot = as_id(frame.get("self_id"))
    card = as_text(sender.get("card")) if kind == "group" else ""
    nickname = card or as_text(sender.get("nickname"))
    return Message(
        id=as_id(frame.get("message_id")),
        account=_number(frame.get("user_id")),
        group=_number(frame.get("group_id")) if kind == "group" else "",
        bot=bot,
        nickname="" if nickname == NO_NICKNAME else nickname,
        sent=_whole(frame.get("time")),
        content=read(body, bot),
        role=as_text(sender.get("role")),
    )


def _notice(frame: dict[str, Any]) -> Report | None:
    kind = frame.get("notice_type")
    if kind in ("friend_recall", "group_recall"):
        group = _number(frame.get("group_id")) if kind == "group_recall" else ""
        return Recall(_required(as_id(frame.get("message_id"))), _number(frame.get("user_id")), group)
    if kind == "group_ban" and (whom := as_id(frame.get("user_id"))) in ("0", as_id(frame.get("self_id"))):
        lifted = frame.get("sub_type") == "lift_ban"
        return Ban(_number(frame.get("group_id")), whom == "0", lifted, _whole(frame.get("duration")))
    # The same notice with an empty text says that they have stopped.
    if kind == "notify" and frame.get("sub_type") == "input_status" and frame.get("status_text") != "":
        return InputStatus(_number(frame.get("user_id")))
    return Status(online=False) if kind == "bot_offline" else None


def _response(frame: dict[str, Any]) -> Response:
    """QQ often delivers a send that NapCat reports as timed out. Retcode 1 is a promise to try."""
    echo, retcode = as_text(frame.get("echo")), as_id(frame.get("retcode"))
    if retcode == "0":
        return Response(echo, Outcome.SENT, frame.get("data"))
    reason = as_text(frame.get("message")) + as_text(frame.get("wording"))
    if retcode in ("", "1") or "timeout" in reason.lower():
        return Response(echo, Outcome.UNKNOWN)
    return Response(echo, Outcome.FAILED, network_down=NETWORK_DOWN in retcode + reason)


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _whole(value: object) -> int:
    return int(as_id(value) or 0)


def _number(value: object) -> str:
    number = _whole(value)
    return _required(str(number) if number > 0 else "")


def _required(value: str) -> str:
    if not value:
        raise BadFrame("malformed")
    return value
