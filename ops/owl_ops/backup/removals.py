"""Tells what an operator removed on purpose from what was lost, by the audit trail."""

from dataclasses import dataclass

from owl_core.store import Store
from owl_core.store.overrides import field
from owl_safety.admin import AuditEntry, knows_every_removal, removals_since

_LABEL = "label"


@dataclass(frozen=True)
class Removals:
    since_backup: list[AuditEntry]
    complete: bool
    """False if some removals since the backup may no longer be on record."""

    @classmethod
    async def since(cls, store: Store, taken: float) -> "Removals":
        return cls(await removals_since(store, taken), await knows_every_removal(store, taken))

    def has(self, action: str, target: str) -> bool:
        return bool(self._details(action, target))

    def standing_overrides(self, overrides: dict[str, str]) -> dict[str, str]:
        kept: dict[str, str] = {}
        for key, value in overrides.items():
            scope, _, name = key.rpartition("/")
            label = overrides.get(field(scope, _LABEL), scope)
            reset = {each.strip().lower().replace("-", "_") for each in self._details("limit.reset", label)}
            if name != _LABEL and not reset & {"", name}:
                kept |= {key: value, field(scope, _LABEL): label}
        return kept

    def _details(self, action: str, target: str) -> list[str]:
        return [each.detail for each in self.since_backup if (each.action, each.target) == (action, target)]
