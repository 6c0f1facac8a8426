"""The nightly backups that are kept: their order, which to restore, and which may go.

A name holds a running number, because the clock may have been wrong, and a tag of the Redis that was copied,
because a backup of an emptied Redis is no use after a loss. So a copy of the folder needs nothing else.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from owl_core.clock import beijing_time

INCOMPLETE = "-incomplete"
"""In the name of a backup from which something had to be left out."""
TAG_CHARS = 6
_NAME = re.compile(r"owl-nightly-(?P<number>\d+)-(?P<stamp>\d{8}-\d{6})-(?P<tag>[0-9a-f]+)")


@dataclass(frozen=True, order=True)
class Nightly:
    number: int
    stamp: str
    tag: str
    path: Path

    @classmethod
    def at(cls, path: Path) -> "Nightly":
        """One that was renamed counts as the oldest, and as from another Redis."""
        found = _NAME.match(path.name)
        return (
            cls(int(found["number"]), found["stamp"], found["tag"], path) if found else cls(0, "", "", path)
        )

    @property
    def whole(self) -> bool:
        return INCOMPLETE not in self.path.name


def stamp_at(at: float) -> str:
    return f"{beijing_time(at):%Y%m%d-%H%M%S}"


def nightlies(folder: Path) -> list[Nightly]:
    """In the order in which they were taken."""
    return sorted(map(Nightly.at, folder.glob("owl-nightly-*.zip")))


def kept_backups(folder: Path) -> list[Path]:
    return [each.path for each in nightlies(folder)]


def next_path(folder: Path, now: float, redis: str) -> Path:
    number = max((each.number for each in nightlies(folder)), default=0) + 1
    return folder / f"owl-nightly-{number:05}-{stamp_at(now)}-{redis[:TAG_CHARS]}.zip"


def last_before_losses(kept: list[Nightly], redis: str, settled: Collection[str]) -> list[Nightly]:
    """The last backup of each earlier Redis, oldest first, unless its name is among the settled."""
    last = {each.tag: each for each in kept if each.tag != redis[:TAG_CHARS]}
    return sorted(each for each in last.values() if each.path.name not in settled)


def surplus(kept: list[Nightly], keep: int, redis: str, settled: Collection[str]) -> set[Path]:
    """Neither backups of an emptied Redis nor incomplete ones push out the last that are of use."""
    awaited = last_before_losses(kept, redis, settled)
    tags, whole = {each.tag for each in awaited}, [each for each in kept if each.whole]
    earlier = [each for each in kept if each.tag in tags]
    last_whole = {each.tag: each for each in whole if each.tag in tags}
    needed = {*kept[-keep:], *whole[-1:], *awaited, *earlier[-keep:], *last_whole.values()}
    return {each.path for each in kept if each not in needed}
