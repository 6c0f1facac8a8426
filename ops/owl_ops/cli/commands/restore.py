from pathlib import Path

import click

from owl_ops.backup.restoring import restore_backup
from owl_ops.cli.streams import DASH, piped_input
from owl_ops.output import print_table
from owl_ops.storage.redis_access import operator, with_store


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path))
def command(file: Path) -> None:
    """Put back what a backup has and this installation lacks, while OWL runs.

    A FILE of - is standard input.
    On an empty machine, restore the newest `owl backup --erasures` file first.
    """
    source = piped_input() if file == DASH else file
    outcomes = with_store(lambda settings, store: restore_backup(settings, store, source, operator()))
    print_table([[count, what] for what, count in outcomes.items()])
    click.echo("Restored." if file == DASH else f"Restored {file}.")
