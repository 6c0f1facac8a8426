import io
import json
import sys
from pathlib import Path

import click

from owl_core.contracts.levels import Kind
from owl_core.errors import FileFault
from owl_core.files.textfile import read_text
from owl_ops.config.settings import load_settings
from owl_ops.evaluation import detector as trial
from owl_ops.output import format_option, print_json, print_table
from owl_ops.storage.redis_access import with_store
from owl_safety.detector import Detector

MAX_FILE_BYTES = 50 * 2**20


@click.group()
def command() -> None:
    """Try the crisis detector."""


@command.command()
@click.argument("file", type=click.File("rb"), default="-")
def check(file: io.BufferedReader) -> None:
    """JSON lines with `text` in, JSON lines with `level` out. Local detector only; needs no Redis.

    A line that cannot be read gets `error` in place of a level, and the exit status is then 2.
    """
    detector, faults = Detector(load_settings().safety.rules_file), 0
    for row in trial.read_rows(file):
        if row.problem:
            faults += 1
            click.echo(f"owl: line {row.line} {row.problem}", err=True)
            click.echo(json.dumps({"error": row.problem, "line": row.line}))
            continue
        found = detector.assess(row.text)
        click.echo(
            json.dumps(
                {
                    "level": found.level,
                    "kind": found.kind,
                    "reason": found.reason,
                    "score": round(found.score, 3),
                }
            )
        )
    sys.exit(2 if faults else 0)


@command.command("eval")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--local-only", is_flag=True, help="Make no paid calls.")
@format_option
def evaluate(file: Path, local_only: bool, form: str) -> None:
    """Recall and false alerts on labelled JSON lines: local alone, and with the second opinion.

    Each line has `text`, and `alert` (true or false) or `label` (a level).
    """
    from owl_llm.admin import small_route

    rows = list(trial.read_rows(read_text(file, MAX_FILE_BYTES).encode().split(b"\n")))
    if bad := next((row for row in rows if row.problem), None):
        raise FileFault(file, f"this line {bad.problem}", bad.line)
    if not (rows := [row for row in rows if row.should_alert is not None]):
        raise FileFault(file, 'no line has "alert" or "label", so there is nothing to score')
    settings = load_settings()
    detector = Detector(settings.safety.rules_file)
    local = [detector.assess(row.text).kind for row in rows]
    results = {"local": trial.rates(rows, local)}
    if not local_only and not small_route(settings.llm).api_key:
        click.echo("No API key is set, so the second opinion was not measured.", err=True)
    elif not local_only:
        click.echo(f"Asking the small model about {len(rows)} lines.", err=True)
        opinions = with_store(lambda settings, store: trial.second_opinions(settings, store, rows))
        both = [
            max(own, other or Kind.NONE, key=lambda kind: kind.urgency)
            for own, other in zip(local, opinions, strict=True)
        ]
        results["both"] = trial.rates(rows, both) | {"no_opinion": opinions.count(None)}
    if form == "json":
        print_json(results)
        return
    print_table(
        [
            ["", "recall", "false alerts", "no opinion"],
            *(
                [
                    name,
                    _share(r["recall"], r["should_alert"]),
                    _share(r["false_alerts"], r["should_not"]),
                    r.get("no_opinion", ""),
                ]
                for name, r in results.items()
            ),
        ]
    )


def _share(rate: float | None, total: int) -> str:
    return "-" if rate is None else f"{rate:.1%} of {total}"
