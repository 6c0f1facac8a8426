"""Lets a commit bring back what it publishes for a consumer in this process, which saves a read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Entry = tuple[str, dict[str, str]]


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
    last_read: str = "0-0"
    awaited: int = 0
    """Entries that commits under way may bring."""
    missed: bool = False
    """A commit may have taken entries that never came."""

    def ask(self, count: int) -> list[str] | None:
        """What the commit script needs to know. An answer must be followed by `receive`."""
        if not self.open or self.room() < self.awaited + count:
            return None
        self.awaited += count
        return [self.key, self.group, self.holder, self.reader, self.last_read, str(count)]

    def receive(self, count: int, taken: list[Any]) -> None:
        self.awaited -= count
        if taken and not self.open:
            self.missed = True
        elif taken:
            self.accept([(id_, dict(zip(words[::2], words[1::2], strict=True))) for id_, words in taken])
