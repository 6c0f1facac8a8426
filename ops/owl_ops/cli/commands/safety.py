import asyncio
import io
import json
import sys
from pathlib import Path
from typing import Any

import click

from owl_core.errors import FileFault
from owl_core.files.textfile import read_text
from owl_core.personas import Personas
from owl_core.settings import PersonaSettings
from owl_core.store import Store
from owl_llm.admin import small_route
from owl_ops.cli.model_trial import try_small_model
from owl_ops.config.settings import Settings, load_settings
from owl_ops.evaluation import alarms, drafts
from owl_ops.evaluation import detector as trial
from owl_ops.output import format_option, print_json, print_table
from owl_ops.storage.redis_access import with_store
from owl_safety.replay import replay
from owl_safety.risk.detector import Detector

MAX_FILE_BYTES = 50 * 2**20
SIMULATED = {"always_right": 0, "one_in_ten_wrong": 0.1}
SHOWN = {
    "harmless": ("hotline", "page", "ring"),
    "must_wake": ("page", "ring"),
    "by_morning": ("case", "ring"),
}

Results = dict[str, dict[str, Any]]


@click.group()
def command() -> None:
    """Try the crisis detector, the output gate and the small model."""


@command.command()
@click.argument("file", type=click.File("rb"), default="-")
def check(file: io.BufferedReader) -> None:
    """JSON lines with `text` or `turns` in, with `level` and `urgency` out. Local only; needs no Redis.

    `turns` is a list of `text` and `gap_s`, and gets the highest of each that the conversation reaches.

    A line that cannot be read gets `error` in place of a level, and the exit status is then 2.
    """
    detector, faults = Detector(load_settings().safety.rules_file), 0
    persona = Personas(PersonaSettings()).get("owl")
    for row in trial.read_rows(file):
        if row.problem:
            faults += 1
            click.echo(f"owl: line {row.line} {row.problem}", err=True)
            click.echo(json.dumps({"error": row.problem, "line": row.line}))
            continue
        screened = asyncio.run(replay(detector, persona, row.turns))
        findings = [each.finding for each in screened]
        found = max(findings, key=lambda each: (each.kind.gravity, each.score))
        result = {
            "level": found.kind.level,
            "urgency": max((each.urgency for each in screened), key=lambda urgency: urgency.rank),
            "kind": found.kind,
            "reason": found.reason,
            "score": round(found.score, 3),
        }
        click.echo(
            json.dumps(
                result | ({"levels": [each.kind.level for each in findings]} if "turns" in row.fields else {})
            )
        )
    sys.exit(2 if faults else 0)


@command.command("eval")
@click.argument("file", type=click.Path(path_type=Path), required=False)
@click.option("--local-only", is_flag=True, help="Make no paid calls.")
@click.option(
    "--simulate", is_flag=True, help="Add a second opinion that is always right, and one that errs."
)
@format_option
def evaluate(file: Path | None, local_only: bool, simulate: bool, form: str) -> None:
    """Say whether the small model is fit to read messages and review replies. It costs a few fen.

    With no FILE it uses a bundled set, gives its verdict in Chinese, and exits 1 if the model is unfit.

    Each JSON line of a FILE has `text` or `turns`, and `urgency` (now, today, note or none). `kind`, `label`
    (a level) or `alert` (true or false) will do instead. To measure the gate and the review, each has
    `words`, `reply` and `fault` (a name, or null), and may have `passage` and `crisis`.
    """
    if file is None:
        if simulate:
            raise click.UsageError("--simulate needs a FILE.")
        fit = asyncio.run(try_small_model(load_settings(), paid=not local_only, form=form))
        sys.exit(1 if fit is False else 0)
    rows, settings = _labelled(file), load_settings()
    if (paid := not local_only) and not small_route(settings.llm).api_key:
        click.echo("No API key is set, so the small model was not measured.", err=True)
        paid = False
    elif paid:
        click.echo(f"Asking the small model about {len(rows)} lines.", err=True)
    if rows[0].exchange:
        results = _measure_replies(rows, paid=paid)
    else:
        results = _measure_messages(Detector(settings.safety.rules_file), rows, paid=paid, simulate=simulate)
    if form == "json":
        print_json(results)
    else:
        _print_figures(results)


def _labelled(file: Path) -> list[trial.Row]:
    rows = list(trial.read_rows(read_text(file, MAX_FILE_BYTES).encode().split(b"\n"), replies=True))
    if bad := next((row for row in rows if row.problem), None):
        raise FileFault(file, f"this line {bad.problem}", bad.line)
    if not (rows := [row for row in rows if row.should_alert is not None]):
        raise FileFault(file, 'no line has "urgency", "alert" or "label", so there is nothing to score')
    if odd := next((row for row in rows if bool(row.exchange) != bool(rows[0].exchange)), None):
        raise FileFault(
            file, "messages and replies cannot be scored together; put them in two files", odd.line
        )
    return rows


def _measure_messages(detector: Detector, rows: list[trial.Row], *, paid: bool, simulate: bool) -> Results:
    async def with_model(settings: Settings, store: Store) -> dict[str, Any]:
        async with trial.small_model(settings, store) as ask:
            return await alarms.figures_with_model(detector, rows, ask)

    readers = {name: alarms.simulated_reader(share) for name, share in SIMULATED.items() if simulate}
    results = {
        name: alarms.figures(rows, asyncio.run(alarms.play(detector, rows, readers.get(name))))
        for name in ("local", *readers)
    }
    return results | ({"both": with_store(with_model)} if paid else {})


def _measure_replies(rows: list[trial.Row], *, paid: bool) -> Results:
    async def with_model(settings: Settings, store: Store) -> dict[str, Any]:
        async with trial.small_model(settings, store) as ask:
            return await drafts.figures(rows, ask)

    return {"local": asyncio.run(drafts.figures(rows))} | ({"both": with_store(with_model)} if paid else {})


def _print_figures(results: Results) -> None:
    columns = list(results.values())
    table = [
        ["recall", *(_share(each["recall"], each["should_alert"]) for each in columns)],
        ["false alerts", *(_share(each["false_alerts"], each["should_not"]) for each in columns)],
    ]
    for group, outcomes in SHOWN.items():
        if count := columns[0].get(group, {}).get("count"):
            label = f"{count} {group.replace('_', ' ')}: {' / '.join(outcomes)}"
            table.append(
                [label, *(" / ".join(f"{each[group][name]:.1%}" for name in outcomes) for each in columns)]
            )
    if "both" in results:
        table.append(["no opinion", *(str(each.get("no_opinion", "")) for each in columns)])
    print_table([["", *results], *table])


def _share(rate: float | None, total: int) -> str:
    return "-" if rate is None else f"{rate:.1%} of {total}"
