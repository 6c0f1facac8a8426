"""Reading a platform's JSON so that one odd field does not cost the whole message."""

import re
from typing import Any

_ID = re.compile("-?[0-9]{1,20}")


def as_id(value: object) -> str:
    """Ids come as integers or as strings, and some implementations' are negative. "" for anything else."""
    return str(value) if type(value) in (int, str) and _ID.fullmatch(str(value)) else ""


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def as_object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
