"""A copy of each tombstone in the data folder, so that losing Redis lets no backup bring a person back."""

import asyncio
import contextlib
from pathlib import Path

import structlog

from owl_core import clock
from owl_core.files.textfile import replacing
from owl_core.store.transaction import TOMBSTONE_TTL, Store, erased_at

FOLDER = "erasures"


class ErasureLog:
    """One small file for each hashed id, so that any number of processes can add to it."""

    def __init__(self, data_dir: Path) -> None:
        self.folder = data_dir / FOLDER

    async def copy_from(self, store: Store, person: str) -> None:
        """A full disk must not hold up the rest of an erasure."""
        if at := await erased_at(store, person):
            try:
                await asyncio.to_thread(self._write, person, at)
            except OSError as error:
                structlog.get_logger().error("erasure_not_logged", error=error.strerror)

    def read(self) -> dict[str, float]:
        """When each person was erased. Those whose tombstones have expired are deleted."""
        found = {}
        for path in self.folder.glob("[!.]*"):
            with contextlib.suppress(OSError, ValueError):
                if (at := float(path.read_text())) + TOMBSTONE_TTL > clock.now():
                    found[path.name] = at
                else:
                    path.unlink()
        return found

    def changed_at(self) -> float:
        return self.folder.stat().st_mtime if self.folder.is_dir() else 0

    def _write(self, person: str, at: float) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(self.folder / person) as draft:
            draft.write_text(repr(at))
