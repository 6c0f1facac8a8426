import asyncio
import io
import json
import sys
from collections.abc import Callable
from pathlib import Path

import click

from owl_core.contracts.payloads import Job
from owl_core.errors import FileFault
from owl_core.files.textfile import read_text
from owl_core.personas import Personas
from owl_core.settings import PersonaSettings
from owl_llm.admin import read_review, review_job
from owl_ops.config.settings import Settings, load_settings
from owl_ops.evaluation import detector as trial
from owl_ops.output import format_option, print_json, print_table
from owl_ops.storage.redis_access import with_store
from owl_safety.admin import read_opinion
from owl_safety.gate import find_fault
from owl_safety.replay import Screening, replay
from owl_safety.risk.detector import Detector

MAX_FILE_BYTES = 50 * 2**20


@click.group()
def command() -> None:
    """Try the crisis detector."""


@command.command()
@click.argument("file", type=click.File("rb"), default="-")
def check(file: io.BufferedReader) -> None:
    """JSON lines with `text` or `turns` in, JSON lines with `level` out. Local only; needs no Redis.

    `turns` is a list of `text` and `gap_s`, and gets the highest level that the conversation reaches.

    A line that cannot be read gets `error` in place of a level, and the exit status is then 2.
    """
    screen, faults = _screener(load_settings()), 0
    for row in trial.read_rows(file):
        if row.problem:
            faults += 1
            click.echo(f"owl: line {row.line} {row.problem}", err=True)
            click.echo(json.dumps({"error": row.problem, "line": row.line}))
            continue
        findings = [each.finding for each in screen(row)]
        found = max(findings, key=lambda each: (each.kind.gravity, each.score))
        result = {
            "level": found.kind.level,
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


def _screener(settings: Settings) -> Callable[[trial.Row], list[Screening]]:
    detector, persona = Detector(settings.safety.rules_file), Personas(PersonaSettings()).get("owl")
    return lambda row: asyncio.run(replay(detector, persona, row.turns))


def _judge_locally(screen: Callable[[trial.Row], list[Screening]], row: trial.Row) -> tuple[bool, list[Job]]:
    """Whether local code objects, and what the small model would be asked. Every reply is reviewed."""
    if row.exchange:
        words, reply = row.exchange
        stopped = bool(find_fault(reply, words=words, crisis=row.fields.get("crisis") is True))
        return stopped, [] if stopped else [review_job([words], reply)]
    found = screen(row)
    return any(each.finding.kind.level.is_crisis for each in found), [
        each.question for each in found if each.question
    ]


def _objects(row: trial.Row, answer: str) -> bool | None:
    """None for an answer that cannot be used."""
    if row.exchange:
        return fault != "none" if (fault := read_review(answer)) else None
    return None if (said := read_opinion(answer)) is None else said.kind.level.is_crisis


@command.command("eval")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--local-only", is_flag=True, help="Make no paid calls.")
@format_option
def evaluate(file: Path, local_only: bool, form: str) -> None:
    """Recall and false alerts on labelled JSON lines: local alone, and with the small model.

    Each line has `text` or `turns`, and `alert` (true or false) or `label` (a level). To measure the gate
    and the review, each has `words`, `reply` and `fault` (a name, or null) instead.
    """
    from owl_llm.admin import small_route

    rows = list(trial.read_rows(read_text(file, MAX_FILE_BYTES).encode().split(b"\n"), replies=True))
    if bad := next((row for row in rows if row.problem), None):
        raise FileFault(file, f"this line {bad.problem}", bad.line)
    if not (rows := [row for row in rows if row.should_alert is not None]):
        raise FileFault(file, 'no line has "alert" or "label", so there is nothing to score')
    if odd := next((row for row in rows if bool(row.exchange) != bool(rows[0].exchange)), None):
        raise FileFault(
            file, "messages and replies cannot be scored together; put them in two files", odd.line
        )
    screen = _screener(settings := load_settings())
    local, questions = zip(*(_judge_locally(screen, row) for row in rows), strict=True)
    results = {"local": trial.rates(rows, local)}
    if not local_only and not small_route(settings.llm).api_key:
        click.echo("No API key is set, so the small model was not measured.", err=True)
    elif not local_only:
        click.echo(f"Asking the small model {sum(map(len, questions))} questions.", err=True)
        answers = with_store(lambda settings, store: trial.ask_small_model(settings, store, questions))
        opinions = [[_objects(row, each) for each in own] for row, own in zip(rows, answers, strict=True)]
        both = [own or any(others) for own, others in zip(local, opinions, strict=True)]
        results["both"] = trial.rates(rows, both) | {"no_opinion": sum(each.count(None) for each in opinions)}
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
