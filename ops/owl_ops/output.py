"""Printing results."""

import json
import unicodedata
from collections.abc import Sequence
from typing import Any

import click

from owl_core.clock import beijing_time
from owl_core.text import table

format_option = click.option("--format", "form", type=click.Choice(["table", "json"]), default="table")


def printable(text: str) -> str:
    """A student's text must not be able to steer the operator's terminal."""
    return "".join(char if char == "\n" or unicodedata.category(char) != "Cc" else " " for char in text)


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, ensure_ascii=False, indent=2, default=str))


def print_table(rows: Sequence[Sequence[object]]) -> None:
    if rows:
        click.echo(table([[printable(str(cell)) for cell in row] for row in rows]))


def clock(at: float) -> str:
    return f"{beijing_time(at):%Y-%m-%d %H:%M:%S}"
