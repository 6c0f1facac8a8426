"""Format-1 JSON of every event and record. `python -m tests.compat.samples` adds a new type's sample.

It never rewrites one: an old sample stands for data that operators already hold.
"""

import enum
import json
import types
import typing
from decimal import Decimal
from pathlib import Path

from pydantic import BaseModel

from owl_core.contracts.events import Event
from owl_core.contracts.records import Record
from tests.compat.surface import import_everything

FOLDER = Path(__file__).with_name("format_1")
SAMPLES = FOLDER / "samples.json"
RENAMED = {
    "owl_billing.AlarmSent": "owl_billing.Raised",
    "owl_core.Heartbeat": "owl_core.Pulse",
    "owl_core.IncomingMessage": "owl_core.Said",
    "owl_core.OutgoingMessage": "owl_core.Letter",
    "owl_llm.PictureReading": "owl_llm.Sight",
    "owl_ops.LoginSession": "owl_ops.Session",
    "owl_safety.Activity": "owl_safety.Pace",
    "owl_safety.Onboarding": "owl_safety.Standing",
    "owl_safety.RecentChats": "owl_safety.Recent",
}
"""A record's `package.Class` today, to the name that its sample was stored under."""
_PLAIN = {str: "文字", int: 3, float: 1798202073.25, bool: True, Decimal: "1.25"}


def stored_types():
    """By the name of their sample."""
    import_everything()
    shapes = [*Record.__subclasses__(), *Event.__subclasses__()]
    for shape in shapes:
        shapes += shape.__subclasses__()
    return {_name(shape): shape for shape in shapes if shape.__module__.startswith("owl_")}


def _name(shape):
    if issubclass(shape, Event):
        return f"owl_core.{shape.wire}"
    name = f"{shape.__module__.partition('.')[0]}.{shape.__name__}"
    return RENAMED.get(name, name)


def within(old, new):
    """Every value is still there; a later release may add fields."""
    if isinstance(old, dict):
        return all(name in new and within(value, new[name]) for name, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(within, old, new))
    return old == new


def load():
    return json.loads(SAMPLES.read_text("utf-8"))


def sample(shape):
    """A value with every field filled in."""
    origin, inner = typing.get_origin(shape), typing.get_args(shape)
    if origin is typing.Literal:
        return inner[-1]
    if origin in (types.UnionType, typing.Union, typing.Annotated):
        return sample(inner[0])
    if origin is dict:
        return {sample(inner[0]): sample(inner[1])}
    if origin:
        return [sample(inner[0])]
    if issubclass(shape, tuple):
        return [sample(each) for each in shape.__annotations__.values()]
    if issubclass(shape, BaseModel):
        return {name: sample(field.annotation) for name, field in shape.model_fields.items()}
    return list(shape)[-1].value if issubclass(shape, enum.Enum) else _PLAIN[shape]


if __name__ == "__main__":
    samples = load()
    samples |= {name: sample(shape) for name, shape in stored_types().items() if name not in samples}
    lines = (f'"{name}": {json.dumps(samples[name], ensure_ascii=False)}' for name in sorted(samples))
    SAMPLES.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
