"""Lets a commit bring back what it publishes for a consumer in this process, which saves a read."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

LONGEST_RUN_SECONDS = 1.5
"""Redis 7.2.0 to 7.2.4 restart a blocked read's timeout at each entry, until its socket times out."""

Entry = tuple[str, dict[str, str]]


def entries_in(reply: list[Any]) -> list[Entry]:
    return [(entry_id, dict(zip(words[::2], words[1::2], strict=True))) for entry_id, words in reply]


@dataclass
class Shortcut:
    """The entries are in the stream and pending as after any read, so a crash loses none."""

    key: str
    group: str
    holder: str
    reader: str
    """The name that the blocking read uses. While it has entries on their way, nothing may pass them."""
    room: Callable[[], int]
    accept: Callable[[list[Entry]], None]
    open: bool = False
    awaited: int = 0
    """Entries that commits under way may bring."""
    misses: int = 0
    """Commits that may have taken entries which never came."""
    recovered: int = 0
    _last_read: str = "0-0"
    _run_began: float = 0

    @property
    def in_doubt(self) -> bool:
        return self.recovered < self.misses

    def note_read(self, entry_id: str) -> None:
        self._last_read, self._run_began = entry_id, 0

    def ask(self, count: int) -> list[str] | None:
        """What the commit script needs to know. An answer must be followed by `receive`."""
        if not self.open or self.in_doubt or self.room() < self.awaited + count:
            return None
        self._run_began = self._run_began or time.monotonic()
        if time.monotonic() - self._run_began > LONGEST_RUN_SECONDS:
            return None
        self.awaited += count
        return [self.key, self.group, self.holder, self.reader, self._last_read, str(count)]

    def receive(self, count: int, taken: list[Any], *, sure: bool) -> None:
        """`sure`: the commit was answered, at its first try."""
        self.awaited -= count
        if sure and self.open and not self.in_doubt:
            self.accept(entries_in(taken))
        elif taken or not sure:
            self.misses += 1
