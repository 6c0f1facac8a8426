import json
from typing import Any

import click
from pydantic.fields import FieldInfo

from owl_ops.config.settings import fields, variable


@click.command()
def command() -> None:
    """List every setting with its default, as a Markdown table. It shows no value that you have set."""
    click.echo(reference())


def reference() -> str:
    rows = (f"| `{variable(path)}` | {_default(info)} | {info.description} |" for path, info in fields())
    return "\n".join(["| Name | Default | Meaning |", "|---|---|---|", *rows])


def _default(info: FieldInfo) -> str:
    value: Any = None if info.default_factory else info.default
    if value is None or (isinstance(value, str | list | tuple | dict) and not value):
        return ""
    return f"`{json.dumps(value) if isinstance(value, bool | list | tuple | dict) else value}`"
