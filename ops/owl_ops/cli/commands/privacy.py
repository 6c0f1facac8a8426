import sys
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import TypeVar
from zipfile import ZipFile

import click

from owl_core.store import Store
from owl_ops.backup import passphrase
from owl_ops.backup.forgetting import forget_erased
from owl_ops.backup.sealing import SEALED, unsealed
from owl_ops.config.settings import Settings
from owl_ops.output import print_json, printable
from owl_ops.privacy import BadAccount, erase_person, export_person, readable
from owl_ops.privacy.rights import identify, is_known
from owl_ops.privacy.search import Backups, SearchResult, search
from owl_ops.privacy.survivors import SURVIVORS
from owl_ops.storage.redis_access import operator, with_store

T = TypeVar("T")

CLEAN = "Nothing that erasure removes was found."
UNPROVED = "The erasure is not proved, since not everything could be searched."
FILES = {
    "done": "Redis's files no longer hold them.",
    "forbidden": "This Redis forbids BGREWRITEAOF or BGSAVE, so its files may still hold them.",
    "failed": "Redis could not rewrite its files, which still hold them. Free disk space and erase again.",
}


@click.group()
def command() -> None:
    """Export, erase or look for one person's data."""


@command.command()
@click.argument("qq_number")
@click.option("--format", "form", type=click.Choice(["json", "html"]), default="json")
def export(qq_number: str, form: str) -> None:
    """Print everything held about the person: as JSON, or as a page for a parent. It is audited."""
    held = _run(lambda settings, store: export_person(settings, store, qq_number, operator()))
    if form == "json":
        print_json(held)
        return
    from owl_ops.console.rendering import document

    click.echo(document("export_document", **readable.sections(held)))


@command.command()
@click.argument("qq_number")
def erase(qq_number: str) -> None:
    """Erase the person, as /忘记 does. Exits 1 if Redis's files or a backup could not be rewritten."""
    known = _run(lambda _, store: is_known(store, qq_number))
    # Even then the erasure is recorded, so that no backup brings them back.
    result = _run(lambda settings, store: erase_person(settings, store, qq_number, operator()))
    faults = _run(forget_erased)
    for fault in faults:
        click.echo(f"owl: {fault}", err=True)
    if not (known or result["erased"]):
        click.echo("No such person: OWL held nothing that this account wrote. Check the number.")
        return
    click.echo(f"Erased {result['erased']} records of {result['account']}. {FILES[result['files']]}")
    for meaning in result["survivors"].values():
        click.echo(f"kept: {meaning}")
    click.echo("QQ, the model provider and backups that you took or copied yourself keep their own copies.")
    sys.exit(0 if result["files"] == "done" and not faults else 1)


@command.command()
@click.argument("qq_number")
@click.option("--text", "texts", multiple=True, help="Also look for these words. May be repeated.")
def verify(qq_number: str, texts: tuple[str, ...]) -> None:
    """Search Redis and the files for the person. Exits 1 if data remains, or a place was not searched."""
    if not all(text.strip() for text in texts):
        raise click.UsageError("--text is empty, which would match everything.")

    async def look(settings: Settings, store: Store) -> SearchResult:
        account, person = await identify(store, qq_number)
        backups = Backups(settings.backups_dir, partial(_decrypt, settings))
        return await search(
            settings.data_dir, store, account, person, texts, settings.redis_files_dir, backups
        )

    found = _run(look)
    for place, held in found.remains.items():
        click.echo(printable(f"FOUND: {place} holds {' and '.join(held)}"))
    for name in sorted(found.survivors):
        click.echo(f"kept: {SURVIVORS[name]}")
    if found.mentions:
        click.echo(f"kept: {found.mentions} records of other people, which mention the number")
    for place in found.unsearched:
        click.echo(printable(f"not searched: {place}"))
    verdict = "Data remains." if found.remains else UNPROVED if found.unsearched else CLEAN
    click.echo(f"Searched {found.keys} keys and {found.files} files. {verdict}")
    sys.exit(0 if verdict == CLEAN else 1)


def _decrypt(settings: Settings, archive: ZipFile) -> AbstractContextManager[ZipFile]:
    if SEALED not in archive.namelist():
        return nullcontext(archive)
    return unsealed(archive, passphrase.known(settings), settings.data_dir)


def _run(work: Callable[[Settings, Store], Awaitable[T]]) -> T:
    try:
        return with_store(work)
    except BadAccount as error:
        raise click.UsageError(str(error)) from None
