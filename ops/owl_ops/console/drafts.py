"""What was typed into a form survives a lapsed login."""

import contextlib
import json
import re
from typing import Any

from pydantic import TypeAdapter

from owl_ops.console.rendering import ROOT
from owl_ops.console.request import PageRequest, prose_of

_NOT_TYPED = ("csrf", "password", "draft", "seen")
_FORM_PAGE = re.compile(r"/cases/\d+|/[a-z-]+")


def typed_fields(request: PageRequest) -> dict[str, str]:
    return {name: value for name, value in request.form.items() if value and name not in _NOT_TYPED}


def page_of_form(request: PageRequest) -> str:
    found = _FORM_PAGE.match(request.http.path.removeprefix(ROOT))
    return found[0] if found else "/"


def carried(request: PageRequest) -> dict[str, str]:
    """What was typed before the login lapsed, which the login form carries in a hidden field."""
    with contextlib.suppress(ValueError):
        return TypeAdapter(dict[str, str]).validate_json(request.form.get("draft", ""))
    return {}


def login_facts(fields: dict[str, str], destination: str) -> dict[str, Any]:
    draft = json.dumps(fields, ensure_ascii=False) if fields else ""
    return {"draft": draft, "prose": prose_of(fields), "destination": destination}
