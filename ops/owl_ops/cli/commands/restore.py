from pathlib import Path

import click

from owl_core.store import Store
from owl_ops.backup.parts import Part
from owl_ops.backup.restoring import Restored, restore_backup
from owl_ops.backup.shelf import Nightly, last_before_losses, nightlies
from owl_ops.cli.streams import DASH, piped_input
from owl_ops.config.settings import Settings
from owl_ops.output import print_table
from owl_ops.storage.redis_access import operator, with_store
from owl_safety.admin import Witness, end_loss, redis_id, redis_lost_at, settled_backups

OUTSIDE_REDIS = {Part.LEDGER, Part.SETTINGS, Part.FILES}


@click.command()
@click.argument(
    "file", required=False, type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
)
@click.option(
    "--only", type=click.Choice([*map(str, Part)]), multiple=True, help="Restore just this part. Repeatable."
)
@click.option(
    "--accept-loss", is_flag=True, help="Restore nothing, and end the alarm that Redis lost its data."
)
def command(file: Path | None, only: tuple[str, ...], accept_loss: bool) -> None:
    """Put back what a backup has and this installation lacks, while OWL runs.

    A FILE of - is standard input. With no FILE, it takes the newest nightly backup, and if Redis has lost its
    data, the last from before that. Exits 1 if there is none, or a part of it could not be restored.
    """
    if accept_loss:
        if file or only:
            raise click.UsageError("--accept-loss restores nothing, so it takes no FILE and no --only.")
        with_store(_accept_loss)
        click.echo("The alarm is ended. Nightly backups from before the loss will now be deleted in turn.")
        return
    parts = set(map(Part, only))

    async def restore(settings: Settings, store: Store) -> bool:
        whole = True
        for path in [file] if file else await _choose(settings, store, parts):
            source = piped_input() if path == DASH else path
            _report(path, restored := await restore_backup(settings, store, source, operator(), parts))
            whole &= not restored.faults
        return whole

    raise SystemExit(0 if with_store(restore) else 1)


def _report(path: Path, restored: Restored) -> None:
    print_table([[count, what] for what, count in restored.outcomes.items()])
    for note in restored.notes:
        click.echo(note)
    for fault in restored.faults:
        click.echo(f"owl: INCOMPLETE: {fault}.", err=True)
    click.echo("Restored." if path == DASH else f"Restored {path}.")


async def _choose(settings: Settings, store: Store, parts: set[Part]) -> list[Path]:
    """Newest first. There are several if Redis was lost again before anyone restored."""
    kept = [each for each in nightlies(settings.backups_dir) if each.whole or parts != {Part.LEDGER}]
    chosen = await _awaited(settings, store, kept)
    if not (await redis_lost_at(store) and (parts or set(Part)) - OUTSIDE_REDIS):
        chosen += kept[-1:]
    elif not chosen:
        raise click.ClickException(
            f"Nothing was restored: no nightly backup in {settings.backups_dir} is from before Redis lost "
            "its data. Name a FILE that is. If you have none, `owl restore --accept-loss` ends the alarm."
        )
    if not chosen:
        raise click.UsageError(f"There is no nightly backup in {settings.backups_dir}. Name a FILE.")
    return [each.path for each in sorted(set(chosen), reverse=True)]


async def _accept_loss(settings: Settings, store: Store) -> None:
    awaited = await _awaited(settings, store, nightlies(settings.backups_dir))
    await end_loss(store, [each.path.name for each in awaited])


async def _awaited(settings: Settings, store: Store, kept: list[Nightly]) -> list[Nightly]:
    await Witness(store, settings.data_dir).check()
    return last_before_losses(kept, await redis_id(store), await settled_backups(store))
