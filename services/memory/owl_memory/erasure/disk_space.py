"""How much room the data folder's disk has."""

import shutil
from dataclasses import dataclass
from pathlib import Path

LOW_BYTES = 512 * 2**20
FULL_BYTES = 64 * 2**20
"""Too little to rewrite Redis's files, which every erasure does."""


@dataclass(frozen=True)
class DiskSpace:
    free: int
    total: int

    @property
    def low(self) -> bool:
        return self.free < LOW_BYTES

    @property
    def full(self) -> bool:
        return self.free < FULL_BYTES


def disk_space(folder: Path) -> DiskSpace:
    """The folder need not exist yet."""
    folder = folder.absolute()
    usage = shutil.disk_usage(next(place for place in (folder, *folder.parents) if place.exists()))
    return DiskSpace(usage.free, usage.total)
