"""The nightly backup, as a program: the job in its argument, the settings on stdin, any faults on stdout."""

import asyncio
import json
import os
import sys
from pathlib import Path

from owl_billing.admin import mend_ledger
from owl_core import clock
from owl_core.contracts.events import Alarm, Origin
from owl_core.errors import StartupError
from owl_core.store import Store
from owl_ops.backup.forgetting import forget_erased, locked
from owl_ops.backup.schedule import INCOMPLETE, TAKE, is_due, kept_backups, name_at
from owl_ops.backup.taking import take_backup
from owl_ops.config.settings import Settings, settings_from
from owl_ops.storage.redis_access import open_store
from owl_safety.admin import redis_lost_at

BY = "nightly"


async def take_nightly(settings: Settings, store: Store) -> list[str]:
    folder = settings.backups_dir
    with locked(folder):
        if not is_due(settings, clock.now()):  # Another replica was first.
            return []
        taken = await take_backup(settings, store, folder / name_at(clock.now()), BY, mark_incomplete=True)
        if not taken.manifest.ledger_whole and mend_ledger(settings.data_dir):
            await store.publish(Alarm(cause=Origin(), name="ledger_damaged"))
        for path in _surplus(settings, await redis_lost_at(store), taken.path):
            path.unlink()
    return taken.manifest.faults


def _surplus(settings: Settings, lost_at: float, newest: Path | None) -> set[Path]:
    """Neither backups of an emptied Redis nor incomplete ones push out the last that are of use."""
    keep, paths = settings.backup.keep, kept_backups(settings.backups_dir)
    paths.sort(key=lambda path: path == newest)
    whole = [path for path in paths if INCOMPLETE not in path.name]
    before_loss = [path for path in paths if lost_at and path.name <= name_at(lost_at)]
    return set(paths) - {*paths[-keep:], *whole[-1:], *before_loss[-keep:]}


async def _main(job: str, settings: Settings) -> list[str]:
    async with open_store(settings) as store:
        try:
            return await (take_nightly if job == TAKE else forget_erased)(settings, store)
        except (StartupError, OSError) as error:
            return [str(error)]


if __name__ == "__main__":
    os.nice(10)
    found = asyncio.run(_main(sys.argv[1], settings_from({"the running OWL": json.load(sys.stdin)})))
    print("; ".join(found))
    sys.exit(1 if found else 0)
