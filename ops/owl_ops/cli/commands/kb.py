"""`owl kb`: search, check and score the books and notes. Keyword search needs no Redis."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator
from dataclasses import asdict
from pathlib import Path

import click

from owl_core.contracts.events import Origin
from owl_core.errors import FileFault
from owl_llm.admin import (
    CASES_FILE,
    MAX_PASSAGES,
    TARGET,
    EndpointDown,
    Index,
    Meter,
    RetrievalReport,
    Score,
    Uploads,
    evaluate,
    read_cases,
    read_folder,
    today,
)
from owl_llm.knowledge.library import Library, Passage
from owl_ops.cli import documents
from owl_ops.config.settings import load_settings
from owl_ops.knowledge.review import upkeep
from owl_ops.output import printable
from owl_ops.storage.redis_access import open_store


@click.group(commands=list(documents.COMMANDS))
def command() -> None:
    """The books, notes and school documents that she looks things up in."""


@command.command()
@click.argument("query")
@click.option("--previous", default="", help="The message before, for a follow-up such as 那这个呢.")
@click.option("--limit", type=click.IntRange(1, MAX_PASSAGES), default=3, show_default=True)
@click.option("--format", "style", type=click.Choice(["table", "json"]), default="table", show_default=True)
def search(query: str, previous: str, limit: int, style: str) -> None:
    """Show the passages that QUERY finds."""
    passages = asyncio.run(_search(query, previous, limit))
    if style == "json":
        click.echo(json.dumps([asdict(passage) for passage in passages], ensure_ascii=False, indent=2))
        return
    uploads = load_settings().knowledge.uploads
    for number, passage in enumerate(passages, 1):
        original = f"\nFrom {passage.source}: {uploads}/{passage.original}" if passage.original else ""
        place = f"{passage.file}:{passage.line}"
        click.echo(printable(f"[{number}]  {passage.score:.2f}  {place}\n{passage.text}{original}\n"))
    if not passages:
        click.echo("Nothing fits.")


@command.command()
def check() -> None:
    """Name every faulty entry, whatever is left out or has expired, and broken links. Exits 1 on a fault."""
    settings = load_settings().knowledge
    assert settings.uploads
    folder, uploads = settings.folder, Uploads(settings.uploads)
    chunks, findings = read_folder(folder, uploads.folder)
    faults: list[object] = [*findings.faults]
    notices: list[object] = [*findings.notices]
    with contextlib.suppress(FileFault):  # It is among the faults.
        gone, aged = upkeep(uploads, uploads.read())
        faults += gone
        notices += aged
    for kind, problems in (("fault", faults), ("notice", notices)):
        for problem in problems:
            click.echo(printable(f"{kind}: {problem}"))
    if faults:
        raise SystemExit(1)
    day = Index(chunks).on(today())
    place = "in the cached prompt" if day.standing_notes else "searched"
    click.echo(
        f"{folder}\nBooks on offer: {len(day.books)}\nNote passages: {len(day.notes)} ({place})\n"
        f"Outside their dates today: {len(chunks) - len(day.everything)}"
    )


@command.command("eval")
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
def score(file: Path | None) -> None:
    """Score the queries in FILE (default: eval.yaml in the knowledge folder). Exits 1 below 90%."""
    try:
        reports = asyncio.run(_score(file))
    except EndpointDown as error:
        raise click.ClickException(str(error)) from None
    *_, in_use = reports.values()
    for outcome in in_use.outcomes:
        if not outcome.is_right:
            wanted = " or ".join(outcome.case.expect) or "nothing"
            found = "; ".join(passage.text.partition("\n")[0] for passage in outcome.passages) or "nothing"
            click.echo(f"wrong: {outcome.case.query} should find {wanted}, and found {found}")
    for name, report in reports.items():
        click.echo(f"{name}: in the top 3 {_share(report.found)}, correct silence {_share(report.silent)}")
    if not (in_use.found.meets_target and in_use.silent.meets_target):
        click.echo(f"Below the target of {TARGET:.0%}.")
        raise SystemExit(1)


@contextlib.asynccontextmanager
async def _library() -> AsyncIterator[tuple[Library, Meter | None]]:
    """With a meter only when an endpoint is set: its calls are paid, and reach the ledger through Redis."""
    settings = load_settings()
    library = Library(settings.knowledge, settings.data_dir / "cache")
    try:
        if settings.knowledge.embeddings_base_url or settings.knowledge.rerank_base_url:
            async with open_store(settings) as store:
                await store.redis.ping()  # A meter would wait out an outage; a command should say so.
                yield library, Meter(store, Origin())
        else:
            yield library, None
    finally:
        await library.close()


async def _search(query: str, previous: str, limit: int) -> list[Passage]:
    async with _library() as (library, meter):
        try:
            if meter:
                await library.build_vectors(meter)
        except EndpointDown as error:
            click.echo(f"Searching without vectors: {error}.", err=True)
        return await library.search(query, previous=previous, limit=limit, meter=meter)


async def _score(file: Path | None) -> dict[str, RetrievalReport]:
    settings = load_settings().knowledge
    async with _library() as (library, meter):
        chunks, _ = read_folder(settings.folder, settings.uploads)
        cases = read_cases(file or settings.folder / CASES_FILE, chunks)
        reports = {"keywords": await evaluate(library, chunks, cases, None)}
        if meter:
            reports["with endpoints"] = await evaluate(library, chunks, cases, meter)
        return reports


def _share(tally: Score) -> str:
    return f"{tally.right}/{tally.total} ({tally.right / tally.total:.0%})" if tally.total else "not tested"
