"""A second installation to restore onto, and a look inside a backup."""

import contextlib
import sqlite3

from owl_ops.backup.archive import opened
from owl_ops.backup.restoring import restore_backup
from owl_ops.config.settings import load_settings, settings_from
from owl_ops.privacy import keyspace

KEY = "抄在本子上的 key"


class Machine:
    """Another installation, with a Redis and a data folder of its own."""

    def __init__(self, store, folder):
        self.store, self.folder = store, folder
        self.env = {"OWL_DATA_DIR": str(folder), "OWL_REDIS_URL": store.url, "OWL_BACKUP__KEY": KEY}
        self.settings = settings_from({"the test": self.env})

    async def restore(self, file, *only):
        return await restore_backup(self.settings, self.store, file, "teacher", only)

    def start(self, start, **changes):
        return start(redis_url=self.store.url, data_dir=self.folder, **changes)

    async def contents(self):
        names = await keyspace.names(self.store.redis, "*")
        return {each.name: each.value async for each in keyspace.read(self.store.redis, names)}


def restore_over(store, file, *only):
    return restore_backup(load_settings(), store, file, "teacher", only)


def members_of(file):
    with opened(file, load_settings(), checked=False) as backup:
        return {name: backup.archive.read(name) for name in backup.archive.namelist()}


def ledger_calls(folder):
    with contextlib.closing(sqlite3.connect(folder / "ledger.sqlite3")) as db:
        return db.execute("SELECT attempt, cost FROM calls ORDER BY attempt").fetchall()
