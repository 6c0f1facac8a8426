"""Templates and their words, for the console's pages and for the documents that commands write."""

import functools
import re
from pathlib import Path
from typing import Any

import jinja2

from owl_billing.admin import rounded
from owl_core import clock
from owl_core.clock import DAY, HOUR, MINUTE, beijing_date, beijing_time
from owl_core.files.templates import templates_in
from owl_core.files.wording import Wording
from owl_safety.admin import describe, staff_say

ROOT = "/console"
HERE = Path(__file__).parent

say = Wording(HERE / "words.yaml")


def label(family: str, name: str) -> str:
    """Falls back on the name itself, so that a new action or check shows rather than breaks a page."""
    return say(f"{family}_{name}") if f"{family}_{name}" in say else name


def why(reason: str) -> str:
    """Why a message alerted. A rule that is not named here is one of the operator's."""
    source, _, rule = reason.rpartition(":")
    phrase = say(f"reason_{rule}" if f"reason_{rule}" in say else "own_rule")
    return say("in_picture", reason=phrase) if source else phrase


def ring_problem(problem: str) -> str:
    """The provider's own code is kept, since it is what its help pages are searched by."""
    code = re.search(r"(?:with|answered) (.+)|(OWL_\w+)", problem)
    if not code:
        return say("ring_unreached")
    return say("ring_refused", code=code[1]) if code[1] else say("ring_unset", name=code[2])


def duration(seconds: float) -> str:
    for unit, name in ((DAY, "days"), (HOUR, "hours"), (MINUTE, "minutes")):
        if seconds >= unit:
            return say(name, count=f"{round(seconds / unit, 1 if unit > MINUTE else 0):g}")
    return say("seconds", count=int(max(seconds, 0)))


@functools.cache
def templates() -> jinja2.Environment:
    environment = templates_in(HERE / "templates")
    environment.globals.update(root=ROOT, label=label, describe=describe, staff_say=staff_say)
    environment.filters.update(
        yuan=rounded,
        count="{:,}".format,
        clock=lambda at: f"{beijing_time(at):%m-%d %H:%M}",
        day=beijing_date,
        weekday_clock=lambda at: (
            f"{label('weekday', str(beijing_time(at).weekday()))} {beijing_time(at):%H:%M}"
        ),
        why=why,
        ring_problem=ring_problem,
        duration=duration,
        ago=lambda at: duration(max(clock.now() - at, MINUTE)),
    )
    return environment


def document(template: str, **facts: Any) -> str:
    """Renders a page with its style sheet inside it, so that it opens without a server."""
    style = (HERE / "static" / "console.css").read_text("utf-8")
    return templates().get_template(f"{template}.html").render(facts, style=style)
