from pathlib import Path

import click

from owl_core import clock
from owl_core.clock import beijing_time
from owl_core.store import Store
from owl_ops.backup import passphrase
from owl_ops.backup.taking import Taken, take_backup
from owl_ops.cli.streams import DASH, private_output
from owl_ops.config.settings import Settings, load_settings
from owl_ops.health.backups import UNSEEN_KEY, WRITE_IT_DOWN
from owl_ops.language import tr
from owl_ops.storage.redis_access import operator, with_store


@click.command()
@click.argument("file", required=False, type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@click.option("--erasures", is_flag=True, help="Only who was erased and what was closed. It holds no words.")
@click.option(
    "--show-key", is_flag=True, help="Print the key that backups are encrypted with, and save none."
)
def command(file: Path | None, erasures: bool, show_key: bool) -> None:
    """Save Redis, the ledger, the settings and your files to one encrypted file, while OWL runs.

    A FILE of - is standard output. Exits 1 if anything had to be left out.
    """
    if show_key:
        click.echo(passphrase.show(load_settings()))
        click.echo(tr(WRITE_IT_DOWN), err=True)
        return
    stem = "owl-erasures" if erasures else "owl-backup"
    path = file or Path(f"{stem}-{beijing_time(clock.now()):%Y%m%d-%H%M%S}.zip")
    piped = path == DASH
    target = private_output() if piped else path

    async def take(settings: Settings, store: Store) -> Taken:
        taken = await take_backup(settings, store, target, operator(), erasures_only=erasures)
        if passphrase.is_unseen(settings):
            click.echo(tr(UNSEEN_KEY), err=True)
        return taken

    manifest, saved = with_store(take)
    what = f"{manifest.keys} keys{'' if erasures else ', the settings, your files and the ledger'}"
    if not manifest.faults:
        click.echo(f"Saved {what} to {saved or 'standard output'}, encrypted.", err=piped)
        return
    kept = f" {path} was left as it is." if saved and saved != path else ""
    click.echo(f"owl: INCOMPLETE: {'; '.join(manifest.faults)}.", err=True)
    click.echo(f"Everything else is in {saved or 'standard output'}, and can be restored.{kept}", err=True)
    raise SystemExit(1)
