from pathlib import Path

import click

from owl_core import clock
from owl_core.clock import beijing_time
from owl_ops.backup.taking import take_backup
from owl_ops.cli.streams import DASH, private_output
from owl_ops.storage.redis_access import operator, with_store


@click.command()
@click.argument("file", required=False, type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@click.option("--erasures", is_flag=True, help="Only who was erased and what was closed. It holds no words.")
def command(file: Path | None, erasures: bool) -> None:
    """Save Redis and the ledger to one file, while OWL runs. A FILE of - is standard output."""
    stem = "owl-erasures" if erasures else "owl-backup"
    path = file or Path(f"{stem}-{beijing_time(clock.now()):%Y%m%d-%H%M%S}.zip")
    piped = path == DASH
    target = private_output() if piped else path
    manifest = with_store(
        lambda settings, store: take_backup(
            settings.data_dir, store, target, operator(), erasures_only=erasures
        )
    )
    what = f"{manifest.keys} keys{'' if erasures else ' and the ledger'}"
    click.echo(f"Saved {what} to {'standard output' if piped else path}.", err=piped)
    if not erasures:
        warning = "It holds students' words, unencrypted, and erasure does not reach it. Keep it briefly."
        click.echo(warning, err=piped)
