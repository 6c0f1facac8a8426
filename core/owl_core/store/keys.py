"""How a package names its Redis keys for backup, export and erasure. Patterns are globs."""

from collections.abc import Mapping
from dataclasses import dataclass, field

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


def anyones(*names: str) -> tuple[str, ...]:
    return tuple(personal_prefix("*") + name for name in names)
