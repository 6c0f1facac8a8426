"""The ONEBOT, QQ_OFFICIAL and WEB_CHAT sections."""

import ipaddress
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr

from owl_core.settings import HttpUrl, Port, QQNumber, Section
from owl_core.text import narrow

REVERSE_PATH = "/onebot/v11/ws"


def _websocket_url(value: str) -> str:
    parts = urlsplit(value)
    if parts.scheme not in ("ws", "wss") or not parts.hostname or parts.port == 0:
        raise ValueError("it must be an address that starts with ws:// or wss://")
    return value


def _header_value(secret: SecretStr) -> SecretStr:
    if not ((text := secret.get_secret_value().strip()).isascii() and text.isprintable()):
        raise ValueError("it travels in an HTTP header, so use only ASCII characters")
    return secret


class OneBotSettings(Section):
    enabled: bool = Field(
        True, description="Serve QQ through NapCat; turn it off to use the official API alone"
    )
    host: str = Field("127.0.0.1", description=f"Where NapCat connects, at {REVERSE_PATH}")
    port: Port = Field(6700, description="That port; 0 takes any free one")
    access_token: Annotated[SecretStr, AfterValidator(_header_value)] | None = Field(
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


class OfficialSettings(Section):
    app_id: Annotated[str, BeforeValidator(lambda value: narrow(str(value)))] = Field(
        "", description="The AppID of a bot on QQ's official platform; setting it turns that channel on"
    )
    secret: SecretStr | None = Field(None, description="That bot's AppSecret")
    base_url: HttpUrl = Field(
        "https://api.bot.qq.com", description="The platform's API, which gives the token too"
    )


_USUAL_PORTS = {"http": 80, "https": 443}


def _network(value: str) -> str:
    try:
        return str(ipaddress.ip_network(value, strict=False))
    except ValueError:
        raise ValueError("each must be an IP address or a network, such as 10.0.0.0/8") from None


def _origin(value: str) -> str:
    """As a browser writes it: lower case, in ASCII, without a path or the usual port."""
    parts = urlsplit(value.lower())
    if parts.scheme not in _USUAL_PORTS or not parts.hostname or "*" in value or parts.path.strip("/"):
        raise ValueError("each must be a site with no path or wildcard, such as https://school.example")
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname.encode("idna").decode()
    port = "" if parts.port in (None, _USUAL_PORTS[parts.scheme]) else f":{parts.port}"
    return f"{parts.scheme}://{host}{port}"


Networks = tuple[Annotated[str, AfterValidator(_network)], ...]


class WebChatSettings(Section):
    enabled: bool = Field(False, description="Serve the page at /chat/ and POST /api/chat")
    origins: tuple[Annotated[str, AfterValidator(_origin)], ...] = Field(
        (), description='Other sites whose pages may call it, such as ["https://school.example"]'
    )
    trusted_proxies: Networks = Field(
        (), description='Proxies whose X-Forwarded-For is believed, such as ["127.0.0.1", "10.0.0.0/8"]'
    )
    proxy_host: str = Field(
        "", description="The host name of one more trusted proxy; compose sets it to Caddy's"
    )
    address_per_minute: int = Field(
        300, ge=0, description="Messages from one network address in a minute; 0 is unlimited"
    )
    address_per_day: int = Field(
        5000, ge=0, description="Messages from one network address in 24 hours; 0 is unlimited"
    )
    new_visitors_per_hour: int = Field(
        200, ge=0, description="New visitors from one network address in an hour; 0 is unlimited"
    )
    presets_file: Path | None = Field(
        None, description="Preset questions of your own, in place of the bundled ones"
    )
