import time
from pathlib import Path

import click

from owl_core.clock import beijing_time
from owl_ops.backup.taking import take_backup
from owl_ops.storage.redis_access import operator, with_store


@click.command()
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--erasures", is_flag=True, help="Only who was erased and what was closed. It holds no words.")
def command(file: Path | None, erasures: bool) -> None:
    """Save Redis and the ledger to one file, while OWL runs."""
    stem = "owl-erasures" if erasures else "owl-backup"
    target = file or Path(f"{stem}-{beijing_time(time.time()):%Y%m%d-%H%M%S}.zip")
    manifest = with_store(
        lambda settings, store: take_backup(
            settings.data_dir, store, target, operator(), erasures_only=erasures
        )
    )
    click.echo(f"Saved {manifest.keys} keys{'' if erasures else ' and the ledger'} to {target}.")
    if not erasures:
        click.echo("It holds students' words, unencrypted, and erasure does not reach it. Keep it briefly.")
