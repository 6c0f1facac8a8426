"""The `owl kb` commands that take in the school's documents, and draft and approve topic pages."""

import contextlib
import sys
from datetime import date
from pathlib import Path

import click

from owl_core.store import Store
from owl_llm.admin import Answer, Pair, Source, Wiki
from owl_ops.cli.streams import DASH, piped_input
from owl_ops.config.settings import Settings, load_settings
from owl_ops.knowledge import review
from owl_ops.knowledge.compiling import compile_uploads
from owl_ops.knowledge.conversion import MAX_BYTES
from owl_ops.knowledge.figures import whole_date
from owl_ops.knowledge.keeping import LISTS_PEOPLE, Keeper, Upload
from owl_ops.language import Refusal, tr
from owl_ops.output import clock, format_option, print_json, print_table, printable
from owl_ops.storage.redis_access import operator, with_store


def _day(_: click.Context, __: click.Parameter, text: str | None) -> date | None:
    if text and (day := whole_date(text)) is None:
        raise click.BadParameter("write year, month and day, as in 2027-01-31")
    return day if text else None


@click.command()
@click.argument(
    "files",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path),
)
@click.option("--name", help="The file name of a document that is given as -, on standard input.")
@click.option("--date", "issued", callback=_day, help="The day of issue, if the signature does not give it.")
@click.option("--until", callback=_day, help="The last day on which she uses it.")
@click.option("--allow-names", is_flag=True, help="Accept a file that looks like a list of students.")
def add(
    files: tuple[Path, ...], name: str | None, issued: date | None, until: date | None, allow_names: bool
) -> None:
    """Take in .docx, PDF, .txt or .md FILES. They are searched at once. Exits 2 if one is refused."""
    if files.count(DASH) != bool(name):
        raise click.UsageError("Give - once, with --name, as in `owl kb add - --name 手册.docx < 手册.docx`.")
    keeper, refused = _keeper(), False
    for given in files:
        file = Path(name) if name and given == DASH else given
        try:
            with contextlib.nullcontext(piped_input()) if given == DASH else given.open("rb") as opened:
                upload = Upload.read(file.name, opened.read(MAX_BYTES + 1))
            if upload.lists_people and not allow_names and (given == DASH or not _accepts_names(file)):
                raise Refusal(f"{tr(LISTS_PEOPLE)} {tr('Pass --allow-names to add it all the same.')}")
            source, remarks = keeper.add(upload, issued, until)
        except Refusal as refusal:
            _say(f"{file.name}: {tr('not added.')} {refusal}", err=True)
            refused = True
            continue
        _say(f"{file.name}: {tr('added as {id}.', id=source.id)} {_cited(source)}")
        for remark in remarks:
            _say(f"  {remark}")
    if refused:
        raise SystemExit(2)


def _accepts_names(file: Path) -> bool:
    question = f"{printable(file.name)}: {tr(LISTS_PEOPLE)} {tr('Add it all the same?')}"
    return sys.stdin.isatty() and click.confirm(question, err=True)


@click.command("list")
@format_option
def listing(form: str) -> None:
    """The documents that were added, with their originals."""
    uploads = _keeper().uploads
    wiki = uploads.read()
    rows = [
        source.model_dump(mode="json", include={"id", "title", "issued", "until"})
        | {"state": review.state_of(wiki, source), "original": str(uploads.folder / source.original)}
        for source in wiki.sources.values()
    ]
    if form == "json":
        print_json(rows)
    elif rows:
        print_table([list(rows[0]), *([value or "-" for value in row.values()] for row in rows)])
    else:
        _say(tr("No documents yet. `owl kb add FILE` takes one in."))


@click.command()
@click.argument("name")
def remove(name: str) -> None:
    """Delete the document with this id, title or file name, and every statement that rests on it."""
    keeper = _keeper()
    named = [
        each for each in keeper.uploads.read().sources.values() if name in (each.id, each.title, each.name)
    ]
    if len(named) != 1:
        raise click.UsageError(f"{len(named)} documents go by that name. `owl kb list` gives their ids.")
    removed = keeper.remove(named[0].id)
    _say(tr("Removed {title}. Whatever it replaced is in force again.", title=removed.title))


@click.command("compile")
def compile_() -> None:
    """Have the model draft topic pages from new documents. Exits 1 if a draft is refused."""

    def starting(source: Source, calls: int) -> None:
        _say(tr("Reading {title} (model calls: {calls})", title=source.title, calls=calls), err=True)

    async def work(settings: Settings, store: Store) -> bool:
        refused = False
        async for source, refusal in compile_uploads(settings, store, starting):
            if refusal:
                _say(f"{source.title}: {refusal}", err=True)
                refused = True
        return refused

    refused = with_store(work)
    if _show_draft(_keeper().uploads.read()):
        _say(tr("Students see none of this until you run `owl kb approve`, or approve it in the console."))
    if refused:
        raise SystemExit(1)


@click.command()
@click.option("--discard", is_flag=True, help="Drop it, so that its documents can be drafted again.")
def draft(discard: bool) -> None:
    """Show the difference that the draft would make."""
    keeper = _keeper()
    wiki = keeper.uploads.read()
    if discard and wiki.draft:
        keeper.discard(wiki.draft.digest)
        _say(tr("The draft is dropped."))
    else:
        _show_draft(wiki)


@click.command()
@click.option("--keep", multiple=True, metavar="ID", help="Of two statements that disagree, the one to keep.")
@click.option("--leave-out", multiple=True, metavar="ID", help="A drafted statement not to approve.")
@click.option("--yes", is_flag=True, help="Do not ask.")
def approve(keep: tuple[str, ...], leave_out: tuple[str, ...], yes: bool) -> None:
    """Show the draft, and put it in force once you agree."""
    keeper = _keeper()
    wiki = keeper.uploads.read()
    if not (_show_draft(wiki) and wiki.draft):
        raise SystemExit(1)
    disputed = {each for pair in wiki.draft.questions for each in pair}
    if unknown := (set(keep) - disputed) | (set(leave_out) - {each.id for each in wiki.draft.statements}):
        raise click.UsageError(f"The draft offers no such choice: {', '.join(sorted(unknown))}.")
    answers: dict[Pair, Answer] = {}
    for pair in wiki.draft.questions:
        kept = set(pair) & set(keep)
        if not (kept or yes or set(pair) & set(leave_out)):
            choice = click.prompt(tr("Which stands?"), type=click.Choice([*pair, "both"]))
            kept = set(pair) if choice == "both" else {choice}
        if kept:
            answers[pair] = "both" if len(kept) == 2 else "new" if pair.new in kept else "old"
    if not yes:
        click.confirm(tr("Put this in force?"), abort=True)
    keeper.approve(wiki.draft.digest, answers, leave_out)
    _say(tr("Approved. `owl kb undo` takes it back."))


@click.command()
def undo() -> None:
    """Take back the last approval. It becomes the draft again, in place of any later one."""
    keeper = _keeper()
    if not (approvals := keeper.uploads.read().approvals):
        raise click.ClickException(tr("Nothing has been approved."))
    keeper.undo(approvals[-1].digest)
    _say(tr("The approval of {time} is a draft again.", time=clock(approvals[-1].approved)))


@click.command()
def pages() -> None:
    """Show the topic pages that are in force."""
    if not (approved := review.approved_pages(_keeper().uploads.read())):
        _say(tr("Nothing has been approved."))
    for page in approved:
        _say(_heading(page))
        for entry in page.entries:
            _say(f"    {_stated(entry)}")


COMMANDS = (add, listing, remove, compile_, draft, approve, undo, pages)


def _keeper() -> Keeper:
    return Keeper(load_settings().knowledge, operator())


def _show_draft(wiki: Wiki) -> bool:
    if not wiki.draft:
        _say(tr("There is no draft, and nothing new was drafted."))
        return False
    changed, questions = review.difference(wiki)
    for page in changed:
        _say(_heading(page))
        for entry in page.entries:
            for older in entry.replaces:
                _say(f"  - {_stated(older)}")
            _say(f"  {'~' if entry.outdated else '+'} {_stated(entry)}")
            for warning in entry.warnings:
                _say(f"      ! {warning} {' '.join(entry.statement.cited)}")
    if not changed:
        _say(tr("The model found nothing in them for a topic page."))
    for question in questions:
        _say(tr("These two disagree, and their dates do not settle it:"))
        _say(f"  ? {_stated(question.new)}\n  ? {_stated(question.old)}")
    return True


def _heading(page: review.PageView) -> str:
    return f"{page.title}：{page.question}" + (f"  → {'、'.join(page.see)}" if page.see else "")


def _stated(entry: review.Entry) -> str:
    until = f" {tr('until {day}', day=entry.until)}" if entry.until else ""
    return f"[{entry.statement.id}] {entry.statement.text} {_cited(entry.source)}{until}"


def _cited(source: Source) -> str:
    return f"《{source.title}》{source.issued or ''}"


def _say(text: str, *, err: bool = False) -> None:
    click.echo(printable(text), err=err)
