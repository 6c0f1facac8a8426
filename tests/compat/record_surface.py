"""Lists what the release offers. It runs inside the release's tree, so its imports are the release's."""

import asyncio
import itertools
import json
import re
import sys
import typing
from pathlib import Path

from owl_ops.settings import Settings, fields, variable

from owl_core import events
from owl_gateway.settings import REVERSE_PATH
from owl_ops.assembly import EVERYTHING
from owl_ops.cli import owl
from owl_safety import commands, staff_commands
from tests.compat import surface
from tests.support.model import Model
from tests.support.owl import environment, running
from tests.support.redis_server import LocalRedis


def settings():
    """Each variable with values that it took: its default, and all its choices."""
    found, defaults = {}, Settings().model_dump(mode="json")
    for path, info in fields():
        default = defaults[path[0]][path[1]] if path[1:] else defaults[path[0]]
        literal = typing.get_origin(info.annotation) is typing.Literal
        values = typing.get_args(info.annotation) if literal else [default]
        values = [] if default is None or path == ("data_dir",) else values
        found[variable(path)] = [each if isinstance(each, str) else json.dumps(each) for each in values]
    return found


def by_meaning(verbs):
    return {meaning: [word for word in verbs if verbs[word] == meaning] for meaning in verbs.values()}


def examples(resource):
    """A path for each alternative that the route's pattern spells out."""
    info = resource.get_info()
    if "directory" in info:
        return [f"{info['prefix']}/{file.name}" for file in sorted(info["directory"].iterdir())]
    choices = dict(re.findall(r"\(\?P<(\w+)>([^)]*)\)", info["pattern"].pattern)) if "pattern" in info else {}
    if "unknown" in choices:
        return []
    values = [["123456"] if name == "number" else pattern.split("|") for name, pattern in choices.items()]
    filled = (dict(zip(choices, each, strict=True)) for each in itertools.product(*values))
    return [resource.canonical.format(**each) for each in filled]


async def routes():
    with LocalRedis(Path("routes")) as redis:
        async with (
            Model() as model,
            running(environment(redis.url, model, web_chat__enabled=True), EVERYTHING) as product,
        ):
            found = [each for each in product.assembly.runtime.web.router.routes() if each.method != "HEAD"]
            return sorted({f"{route.method} {path}" for route in found for path in examples(route.resource)})


def main(folder):
    streams = [*events.Stream, events.channel_stream("qq"), events.channel_stream("qq", urgent=True)]
    listing = {
        "commands": surface.commands(owl),
        "settings": settings(),
        "student_commands": commands._SPELLINGS,
        "staff_commands": by_meaning(staff_commands._CASE_VERBS | staff_commands._LIMIT_VERBS),
        "routes": asyncio.run(routes()),
        "sockets": [REVERSE_PATH, f"{REVERSE_PATH}/"],
        "metrics": dict(sorted(surface.metrics().items())),
        "events": sorted(events.EVENT_TYPES),
        "streams": streams,
    }
    (folder / "surface.json").write_text(a_line_each(listing), "utf-8")


def a_line_each(listing):
    def section(items):
        if isinstance(items, list):
            return "[\n" + ",\n".join(f"  {json.dumps(each)}" for each in items) + "\n]"
        lines = (f'  "{name}": {json.dumps(each, ensure_ascii=False)}' for name, each in items.items())
        return "{\n" + ",\n".join(lines) + "\n}"

    return "{\n" + ",\n".join(f'"{name}": {section(items)}' for name, items in listing.items()) + "\n}\n"


if __name__ == "__main__":
    main(Path(sys.argv[1]))
