"""Tells admission how far behind a paced channel is."""

from collections.abc import Callable

from owl_core.contracts.backlog import SendBacklog, backlog_key
from owl_core.contracts.events import Origin, Priority
from owl_core.runtime import Runtime
from owl_core.store import Transaction
from owl_gateway.channel import Channel, is_connected
from owl_gateway.metrics import SEND_BACKLOG
from owl_gateway.pipeline.pacing import Pacer

REPORT_SECONDS = 1.0

_seconds: dict[str, float] = {}
"""By channel. The gauge shows the worst."""


def report_backlog(
    runtime: Runtime, channel: Channel, pacer: Pacer, seconds_per_send: Callable[[], float]
) -> None:
    async def report() -> None:
        backlog = SendBacklog(seconds_per_send=seconds_per_send(), waiting=pacer.waiting(Priority.ORDINARY))
        _seconds[channel.name] = backlog.seconds
        SEND_BACKLOG.set(max(_seconds.values()))
        if is_connected(channel):
            tx = Transaction(runtime.store, Origin())
            tx.put(backlog_key(channel.name), backlog)
            await tx.commit()

    runtime.every(REPORT_SECONDS, f"{channel.name} backlog", report)
