"""Tells what an operator removed on purpose from what was lost, by the audit trail."""

from dataclasses import dataclass
from typing import Any

from owl_core.store import Store
from owl_core.store.overrides import field
from owl_safety.admin import audit

_LABEL = "label"


@dataclass(frozen=True)
class Removals:
    since_backup: list[audit.AuditEntry]
    complete: bool
    """False once the trail has overflowed since the backup. Then nothing was lost: it was removed."""

    @classmethod
    async def since(cls, store: Store, taken: float) -> "Removals":
        entries = await audit.entries(store, most=audit.MAX_ENTRIES)
        later = [entry for entry in entries if entry.at >= taken]
        return cls(later, complete=len(later) < audit.MAX_ENTRIES)

    def has(self, action: str, target: str) -> bool:
        return not self.complete or bool(self._details(action, target))

    def standing_overrides(self, overrides: dict[str, str]) -> dict[str, str]:
        kept: dict[str, str] = {}
        for key, value in overrides.items():
            scope, _, name = key.rpartition("/")
            label = overrides.get(field(scope, _LABEL), scope)
            reset = {each.strip().lower().replace("-", "_") for each in self._details("limit.reset", label)}
            if self.complete and name != _LABEL and not reset & {"", name}:
                kept |= {key: value, field(scope, _LABEL): label}
        return kept

    def _details(self, action: str, target: str) -> list[str]:
        return [each.detail for each in self.since_backup if (each.action, each.target) == (action, target)]


async def merge_audit(store: Store, older: list[str]) -> None:
    async def merge(pipe: Any) -> None:
        live = await pipe.lrange(audit.AUDIT, 0, -1)
        known = set(live)
        if missing := [text for text in older if text not in known]:
            merged = sorted(live + missing, key=lambda text: -audit.AuditEntry.model_validate_json(text).at)
            pipe.multi()
            pipe.delete(audit.AUDIT)
            pipe.rpush(audit.AUDIT, *merged[: audit.MAX_ENTRIES])

    await store.redis.transaction(merge, audit.AUDIT)
