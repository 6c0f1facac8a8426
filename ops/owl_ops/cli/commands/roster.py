import sys
from itertools import islice
from typing import BinaryIO

import click

from owl_core.contracts.channels import Address, BadAccount
from owl_core.contracts.events import Origin
from owl_core.store import Store, Transaction
from owl_ops.output import print_table, printable
from owl_ops.roster import reading, saving
from owl_ops.roster.problems import BadRoster
from owl_ops.storage.redis_access import operator, with_store
from owl_safety.admin import BadStudentName, Student, name_student

PREVIEW_ROWS = 5


@click.group()
def command() -> None:
    """Say who is who, so that a case shows a name."""


@command.command("import")
@click.argument("file", type=click.File("rb"))
@click.option("--replace", is_flag=True, help="Drop everyone who is not in this file.")
@click.option("--dry-run", is_flag=True, help="Only show what would be taken.")
def import_(file: BinaryIO, replace: bool, dry_run: bool) -> None:
    """Add or update students from a CSV or XLSX sheet with 姓名 and QQ columns."""
    try:
        sheet = reading.read(file.read(reading.MAX_BYTES + 1))
        shown = ([account, *student] for account, student in islice(sheet.students.items(), PREVIEW_ROWS))
        print_table([["QQ", "name", "class", "class teacher", "guardian"], *shown])
        for row in sheet.unusable:
            place = filter(
                None, [row.sheet and f"sheet {row.sheet}", row.number and f"row {row.number}", row.name]
            )
            click.echo(printable(f"Left out {', '.join(map(str, place))}: {row.problem.text('en')}."))
        if not dry_run:
            with_store(lambda _, store: saving.save(store, operator(), sheet, replace=replace))
    except BadRoster as bad:
        click.echo(f"owl: {file.name}: {bad.problem.text('en')} Nothing was changed.", err=True)
        sys.exit(2)
    verb = "Would import" if dry_run else "Imported"
    click.echo(f"{verb} {len(sheet.students)} students; {len(sheet.unusable)} left out.")


@command.command("name")
@click.argument("account")
@click.argument("name")
@click.option("--class", "class_name", default="", help="Their class.")
def name_one(account: str, name: str, class_name: str) -> None:
    """Say who one QQ number or openid is."""

    async def save(store: Store, typed: str) -> None:
        tx = Transaction(store, Origin())
        name_student(tx, operator(), typed, Student(name, class_name))
        await tx.commit()

    try:
        typed = Address.parse(account).account
        with_store(lambda _, store: save(store, typed))
    except (BadAccount, BadStudentName) as error:
        raise click.UsageError(str(error)) from None
    click.echo("Their cases now show that name.")


@command.command()
def clear() -> None:
    """Delete the whole roster. Exits 1 if Redis's files could not be rewritten."""
    scrubbed = with_store(lambda settings, store: saving.clear(store, operator(), settings.data_dir))
    click.echo("The roster is deleted." + ("" if scrubbed else " Redis's files may still hold it."))
    sys.exit(0 if scrubbed else 1)
