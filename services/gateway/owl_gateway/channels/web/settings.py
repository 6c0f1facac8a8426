"""The WEB_CHAT section."""

import ipaddress
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from owl_core.settings import Section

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
    address_per_minute: int = Field(
        30, ge=0, description="Messages from one network address in a minute; 0 is unlimited"
    )
    address_per_day: int = Field(
        1000, ge=0, description="Messages from one network address in 24 hours; 0 is unlimited"
    )
    presets_file: Path | None = Field(
        None, description="Preset questions of your own, in place of the bundled ones"
    )
