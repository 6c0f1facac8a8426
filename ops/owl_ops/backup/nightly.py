"""The nightly backup, as a program: the job in its argument, the settings on stdin, any faults on stdout."""

import asyncio
import json
import os
import sys

from owl_billing.admin import mend_ledger
from owl_core import clock
from owl_core.contracts.events import Alarm, Origin
from owl_core.errors import StartupError
from owl_core.store import Store
from owl_ops.backup.forgetting import forget_erased, locked
from owl_ops.backup.schedule import TAKE, is_due
from owl_ops.backup.shelf import next_path, nightlies, surplus
from owl_ops.backup.taking import take_backup
from owl_ops.config.settings import Settings, settings_from
from owl_ops.storage.redis_access import open_store
from owl_safety.admin import redis_id, settled_backups

BY = "nightly"


async def take_nightly(settings: Settings, store: Store) -> list[str]:
    folder = settings.backups_dir
    with locked(folder):
        if not is_due(settings, clock.now()):  # Another replica was first.
            return []
        target = next_path(folder, clock.now(), await redis_id(store))
        taken = await take_backup(settings, store, target, BY, mark_incomplete=True)
        if not taken.manifest.ledger_whole and mend_ledger(settings.data_dir):
            await store.publish(Alarm(cause=Origin(), name="ledger_damaged"))
        settled = await settled_backups(store)
        for path in surplus(nightlies(folder), settings.backup.keep, taken.manifest.redis, settled):
            path.unlink()
    return taken.manifest.faults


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
