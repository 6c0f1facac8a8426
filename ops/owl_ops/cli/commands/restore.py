from pathlib import Path

import click

from owl_core.store import Store
from owl_ops.backup.parts import Part
from owl_ops.backup.restoring import Restored, restore_backup
from owl_ops.backup.schedule import INCOMPLETE, kept_backups, name_at
from owl_ops.cli.streams import DASH, piped_input
from owl_ops.config.settings import Settings
from owl_ops.output import print_table
from owl_ops.storage.redis_access import operator, with_store
from owl_safety.admin import Witness, redis_lost_at


@click.command()
@click.argument(
    "file", required=False, type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
)
@click.option(
    "--only", type=click.Choice([*map(str, Part)]), multiple=True, help="Restore just this part. Repeatable."
)
def command(file: Path | None, only: tuple[str, ...]) -> None:
    """Put back what a backup has and this installation lacks, while OWL runs.

    A FILE of - is standard input. With no FILE, it takes the newest nightly backup, and if Redis has lost its
    data, the newest from before that. Exits 1 if a part of the backup could not be restored.
    """

    async def restore(settings: Settings, store: Store) -> tuple[Path, Restored]:
        path = file or await _newest(settings, store, whole=only == (Part.LEDGER,))
        source = piped_input() if path == DASH else path
        return path, await restore_backup(settings, store, source, operator(), set(map(Part, only)))

    path, restored = with_store(restore)
    print_table([[count, what] for what, count in restored.outcomes.items()])
    for note in restored.notes:
        click.echo(note)
    for fault in restored.faults:
        click.echo(f"owl: INCOMPLETE: {fault}.", err=True)
    click.echo("Restored." if path == DASH else f"Restored {path}.")
    raise SystemExit(1 if restored.faults else 0)


async def _newest(settings: Settings, store: Store, *, whole: bool) -> Path:
    paths = [path for path in kept_backups(settings.backups_dir) if not (whole and INCOMPLETE in path.name)]
    if not paths:
        raise click.UsageError(f"There is no nightly backup in {settings.backups_dir}. Name a FILE.")
    await Witness(store, settings.data_dir).check()
    lost_at = await redis_lost_at(store)
    return ([path for path in paths if path.name <= name_at(lost_at)] or paths)[-1]
