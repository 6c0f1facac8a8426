"""Who changed a limit, handled a case or looked at a student's words. It never holds those words."""

import time

from pydantic import Field

from owl_core.contracts.records import Record
from owl_core.store import Store, Transaction

AUDIT = "owl:safety:audit"
MAX_ENTRIES = 10_000


class AuditEntry(Record):
    at: float = Field(default_factory=time.time)
    by: str
    action: str
    target: str = ""
    detail: str = ""


def record(tx: Transaction, by: str, action: str, target: str = "", detail: str = "") -> None:
    tx.command(
        "LPUSH", AUDIT, AuditEntry(by=by, action=action, target=target, detail=detail).model_dump_json()
    )
    tx.command("LTRIM", AUDIT, 0, MAX_ENTRIES - 1)


async def entries(store: Store, prefix: str = "", most: int = 100) -> list[AuditEntry]:
    """Newest first. Actions are named `limit.set`, `case.view` and so on; `prefix` picks a family."""
    everything = (AuditEntry.model_validate_json(text) for text in await store.redis.lrange(AUDIT, 0, -1))
    return [entry for entry in everything if entry.action.startswith(prefix)][:most]


def masked(account: str) -> str:
    """Enough for someone who knows the number to recognise it."""
    return f"{account[:2]}***{account[-2:]}" if len(account) > 4 else "***"
