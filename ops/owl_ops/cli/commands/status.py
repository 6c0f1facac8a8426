import dataclasses
from collections.abc import Sequence

import click

from owl_ops.health.channels import CHANNEL_NAMES
from owl_ops.health.missing import ADVICE
from owl_ops.health.overview import CLOCK_JUMPED, Overview, overview
from owl_ops.language import tr
from owl_ops.output import format_option, print_json, print_table
from owl_ops.storage.redis_access import with_store


@click.command()
@format_option
def command(form: str) -> None:
    """Show services, QQ, storage, stream lag and spend. Exits 1 if a service is down or storage is full."""
    state = with_store(overview)
    if form == "json":
        print_json(dataclasses.asdict(state))
    else:
        print_table(_rows(state))
    raise SystemExit(0 if state.healthy else 1)


def _rows(state: Overview) -> list[Sequence[object]]:
    rows = []
    for name, service in state.services.items():
        health = f"failing: {', '.join(service.faults)}" if service.faults else "healthy"
        rows.append([name, f"{service.replicas} running, {health}" if service.replicas else "DOWN"])
    nothing_owed = "unknown" if state.storage.redis_writes_failing else "none"
    return [
        *rows,
        *([CHANNEL_NAMES[name], "online" if on else "OFFLINE"] for name, on in state.channels.items()),
        *(["not set up", ADVICE[name]] for name in state.missing),
        *([subject, text] for _, subject, text in state.storage.findings()),
        ["spent today", f"CNY {state.spent_today_cny:.4f} of {state.daily_budget_cny or 'unlimited'}"],
        [
            "spent this month",
            f"CNY {state.spent_this_month_cny:.4f} of {state.monthly_budget_cny or 'unlimited'}",
        ],
        ["cases waiting", state.waiting_cases],
        [
            "oldest hotline owed",
            f"{state.oldest_hotline_seconds} s" if state.oldest_hotline_seconds else nothing_owed,
        ],
        ["dead letters", state.dead_letters],
        *(["clock", tr(CLOCK_JUMPED, seconds=f"{jump:+}")] for jump in [state.clock_jump_seconds] if jump),
        *(["broken file", fault] for fault in state.broken_files),
        *(
            [f"stream {name}", f"{each.waiting} waiting, lag {each.lag_seconds} s"]
            for name, each in state.streams.items()
        ),
    ]
