"""One line of `owl doctor`."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import click

from owl_core.files.reloading import describe, tolerating_faults
from owl_ops.language import tr, translatable

_STATUSES = {
    "ok": (translatable("ok  "), "green"),
    "warn": (translatable("warn"), "yellow"),
    "fail": (translatable("fail"), "red"),
}


class Finding(NamedTuple):
    status: Literal["ok", "warn", "fail"]
    subject: str
    """In English. It is translated when it is shown."""
    text: str

    def show(self) -> "Finding":
        word, colour = _STATUSES[self.status]
        line = tr("{subject}: {text}", subject=tr(self.subject), text=self.text)
        click.echo(f"{click.style(tr(word), fg=colour)}  {line}")
        return self


def try_loading(subject: str, load: Callable[[], object]) -> Finding:
    try:
        with tolerating_faults(False):
            load()
    except Exception as error:
        return Finding("fail", subject, tr("{fault}", fault=describe(subject, error)))
    return Finding("ok", subject, tr("usable"))
