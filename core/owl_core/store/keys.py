"""How a package names its Redis keys for backup, export and erasure. Patterns are globs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from owl_core.contracts.records import Record, personal_prefix


@dataclass(frozen=True)
class KeySet:
    in_flight: tuple[str, ...] = ()
    """Left out of backups. Every other key is backed up, so a new one is covered by default."""
    records: Mapping[str, type[Record]] = field(default_factory=dict)
    """Checked before a restore."""
    survivors: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """What an erasure leaves, by the reason that docs/privacy.md gives for it."""
    listings: tuple[str, ...] = ()
    """Sorted sets whose members begin with a person's id and a dot."""
    joins: Mapping[str, Callable[[Any, Any], None]] = field(default_factory=dict)
    """For `records`: adds a backup's record to one that was begun after Redis had lost it."""


def anyones(*names: str) -> tuple[str, ...]:
    return tuple(personal_prefix("*") + name for name in names)


def join_fields(*names: str, by: Callable[[Any], object] = lambda item: item) -> Callable[[Any, Any], None]:
    """A join that keeps all that is live. The backup's other items go first, and `by` tells two apart."""

    def join(live: Any, old: Any) -> None:
        for name in names:
            own, theirs = getattr(live, name), getattr(old, name)
            if isinstance(own, dict):
                setattr(live, name, theirs | own)
            elif isinstance(own, list | tuple):
                known = list(map(by, own))
                setattr(live, name, type(own)([*(each for each in theirs if by(each) not in known), *own]))
            else:
                setattr(live, name, own or theirs)

    return join
