"""How OWL meets QQ."""

from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr

from owl_core.settings import Port, QQNumber, Section

REVERSE_PATH = "/onebot/v11/ws"


def _websocket_url(value: str) -> str:
    parts = urlsplit(value)
    if parts.scheme not in ("ws", "wss") or not parts.hostname or parts.port == 0:
        raise ValueError("it must be an address that starts with ws:// or wss://")
    return value


class OneBotSettings(Section):
    host: str = Field("127.0.0.1", description=f"Where NapCat connects, at {REVERSE_PATH}")
    port: Port = Field(6700, description="That port; 0 takes any free one")
    access_token: SecretStr | None = Field(
        None, description="The token that OWL and NapCat share; generated when unset"
    )
    forward_url: Annotated[str, AfterValidator(_websocket_url)] | None = Field(
        None, description="NapCat's WebSocket server, if OWL should dial it rather than wait to be dialled"
    )
    send_gap_seconds: float = Field(
        0.3,
        ge=0,
        le=10,
        description="The least pause between sends, against QQ's flood control; 0 is no pacing",
    )
    groups: tuple[QQNumber, ...] = Field((), description="The groups in which she answers an @; empty is all")
    friend_requests: Literal["accept", "manual", "reject"] = Field(
        "manual", description="What happens to friend requests; manual leaves them to you, in QQ"
    )
    catch_up_minutes: int = Field(
        60, ge=0, le=720, description="After a reconnect, how far back missed private messages are fetched"
    )
