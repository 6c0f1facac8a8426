"""Who changed a limit, handled a case or looked at a student's words. It never holds those words."""

from dataclasses import dataclass
from typing import Any

from pydantic import Field

from owl_core import clock
from owl_core.contracts.records import Record
from owl_core.store import Store, Transaction
from owl_safety.effects import Plan

AUDIT = "owl:safety:audit"
REMOVALS = "owl:safety:audit:removals"
"""A second copy of what a restore must not undo, which a busy trail cannot push out."""
TRAILS = (AUDIT, REMOVALS)
MAX_ENTRIES = 10_000
_REMOVING = (
    "case.close",
    "case.join",
    "case.reopen",
    "console.user.remove",
    "limit.reset",
    "roster.clear",
    "roster.replace",
)


class AuditEntry(Record):
    at: float = Field(default_factory=clock.now)
    by: str
    action: str
    target: str = ""
    detail: str = ""


def record(tx: Transaction, by: str, action: str, target: str = "", detail: str = "") -> None:
    entry = AuditEntry(by=by, action=action, target=target, detail=detail).model_dump_json()
    for trail in (AUDIT, REMOVALS) if action in _REMOVING else (AUDIT,):
        tx.command("LPUSH", trail, entry)
        tx.command("LTRIM", trail, 0, MAX_ENTRIES - 1)


@dataclass(frozen=True)
class Audit:
    by: str
    action: str
    target: str
    detail: str = ""

    async def apply(self, plan: Plan) -> None:
        record(plan.tx, self.by, self.action, self.target, self.detail)


async def entries(store: Store, prefix: str = "", most: int = 100) -> list[AuditEntry]:
    """Newest first. Actions are named `limit.set`, `case.view` and so on; `prefix` picks a family."""
    everything = (AuditEntry.model_validate_json(text) for text in await store.redis.lrange(AUDIT, 0, -1))
    return [entry for entry in everything if entry.action.startswith(prefix)][:most]


async def removals(store: Store, since: float) -> list[AuditEntry]:
    """Newest first. The trail is read too, for those that were made before there was a second copy."""
    texts = {*await store.redis.lrange(REMOVALS, 0, -1), *await store.redis.lrange(AUDIT, 0, -1)}
    found = (
        AuditEntry.model_validate_json(text) for text in texts if any(each in str(text) for each in _REMOVING)
    )
    return sorted(
        (each for each in found if each.at >= since and each.action in _REMOVING), key=lambda each: -each.at
    )


async def knows_every_removal(store: Store, since: float) -> bool:
    """False if the trail has overflowed since then, and the second copy does not reach back so far."""
    if await store.redis.llen(AUDIT) < MAX_ENTRIES:
        return True
    oldest = [await store.redis.lindex(trail, -1) for trail in (AUDIT, REMOVALS)]
    return any(text and AuditEntry.model_validate_json(text).at < since for text in oldest)


async def merge(store: Store, trail: str, older: list[str]) -> None:
    """Adds a backup's entries to one of the two trails."""

    async def add_missing(pipe: Any) -> None:
        live = await pipe.lrange(trail, 0, -1)
        known = set(live)
        if missing := [text for text in older if text not in known]:
            merged = sorted(live + missing, key=lambda text: -AuditEntry.model_validate_json(text).at)
            pipe.multi()
            pipe.delete(trail)
            pipe.rpush(trail, *merged[:MAX_ENTRIES])

    await store.redis.transaction(add_missing, trail)


def masked(account: str) -> str:
    """Enough for someone who knows the number to recognise it."""
    return f"{account[:2]}***{account[-2:]}" if len(account) > 4 else "***"
