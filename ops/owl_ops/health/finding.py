"""One line of `owl doctor`."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    status: Literal["ok", "warn", "fail"]
    subject: str
    text: str
