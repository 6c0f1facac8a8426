"""Format-1 JSON of every event and record. `python -m tests.privacy.samples` adds a new type's sample.

It never rewrites one: an old sample stands for data that operators already hold.
"""

import enum
import importlib
import json
import re
import types
import typing
from decimal import Decimal
from pathlib import Path

from pydantic import BaseModel

from owl_core.events import Event
from owl_core.records import Record

ROOT = Path(__file__).parents[2]
FOLDER = Path(__file__).with_name("format_1")
SAMPLES = FOLDER / "samples.json"
_STORED = re.compile(r"^class \w+\((?:Record|Event)\b", re.MULTILINE)
_PLAIN = {str: "文字", int: 3, float: 1798202073.25, bool: True, Decimal: "1.25"}


def stored_types():
    """By package and name, so that a class may move between modules."""
    for package in (path for place in ("core", "ops", "services/*") for path in ROOT.glob(f"{place}/owl_*")):
        for path in package.rglob("*.py"):
            module = ".".join(path.relative_to(package.parent).with_suffix("").parts)
            if _STORED.search(path.read_text("utf-8")):
                importlib.import_module(module)
    shapes = [*Record.__subclasses__(), *Event.__subclasses__()]
    for shape in shapes:
        shapes += shape.__subclasses__()
    named = {f"{shape.__module__.partition('.')[0]}.{shape.__name__}": shape for shape in shapes}
    return {name: shape for name, shape in named.items() if name.startswith("owl_")}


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
    if issubclass(shape, BaseModel):
        return {name: sample(field.annotation) for name, field in shape.model_fields.items()}
    return list(shape)[-1].value if issubclass(shape, enum.Enum) else _PLAIN[shape]


if __name__ == "__main__":
    samples = {name: sample(shape) for name, shape in stored_types().items()} | load()
    lines = (f'"{name}": {json.dumps(samples[name], ensure_ascii=False)}' for name in sorted(samples))
    SAMPLES.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
