"""The base of every settings section, and the sections that no single service owns."""

import re
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from owl_core.contracts.channels import CHANNELS, OFFICIAL, QQ
from owl_core.text import narrow


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", hide_input_in_errors=True, allow_inf_nan=False, str_strip_whitespace=True
    )


def _qq_number(value: Any) -> str:
    digits = narrow(str(value)).strip()
    if not re.fullmatch(CHANNELS[QQ].account, digits):
        raise ValueError("a QQ number is digits only")
    return digits


def _qq_account(value: Any) -> str:
    account = narrow(str(value)).strip()
    if not any(re.fullmatch(CHANNELS[channel].account, account) for channel in (QQ, OFFICIAL)):
        raise ValueError("a QQ number is digits only, and an openid is 16 to 64 letters and digits")
    return account


def _http_url(value: str) -> str:
    parts = urlsplit(value)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("it must be an address that starts with http:// or https://")
    return value.rstrip("/")


QQNumber = Annotated[str, BeforeValidator(_qq_number)]
QQAccount = Annotated[str, BeforeValidator(_qq_account)]
"""A person or a group, on either QQ channel."""
HttpUrl = Annotated[str, AfterValidator(_http_url)]
Port = Annotated[int, Field(ge=0, le=65535)]


class HttpSettings(Section):
    host: str = Field("127.0.0.1", description="Where /healthz, /metrics, the console and web chat listen")
    port: Port = Field(6780, description="Their port; 0 takes any free one")


class PersonaSettings(Section):
    dir: Path | None = Field(
        None, description="Your persona folders, searched before the bundled ones; unset is ./personas"
    )
    default: str = Field("owl", description="The persona that answers unless another is chosen")
    by_channel: dict[str, str] = Field({}, description='A persona per channel, such as {"web": "pip"}')
    by_group: dict[QQAccount, str] = Field(
        {}, description='A persona per QQ group, such as {"123456": "pip"}'
    )
