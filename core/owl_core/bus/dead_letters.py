"""Entries that could not be handled, set aside so that the next one is served."""

from collections.abc import Mapping
from dataclasses import dataclass

from owl_core.contracts.events import Origin
from owl_core.contracts.records import stream_key
from owl_core.store import Store, Transaction

DEAD_LETTERS = stream_key("dead")
MAX_DEAD_LETTERS = 1000
MAX_KEPT_CHARS = 4096


@dataclass(frozen=True)
class DeadLetter:
    id: str
    stream: str
    reason: str
    type: str
    event: str

    @property
    def at(self) -> float:
        return int(self.id.partition("-")[0]) / 1000


def set_aside(tx: Transaction, stream: str, fields: Mapping[str, str], reason: str) -> None:
    kept = [word for name in ("type", "event") for word in (name, fields.get(name, "")[:MAX_KEPT_CHARS])]
    tx.command(
        "XADD", DEAD_LETTERS, "MAXLEN", MAX_DEAD_LETTERS, "*", "stream", stream, "reason", reason, *kept
    )


async def list_dead_letters(store: Store) -> list[DeadLetter]:
    entries: list[tuple[str, dict[str, str]]] = await store.redis.xrange(DEAD_LETTERS)  # type: ignore[assignment]
    return [DeadLetter(entry_id, **fields) for entry_id, fields in entries]


async def remove(store: Store, letter: DeadLetter, *, replay: bool) -> None:
    tx = Transaction(store, Origin())
    tx.command("XDEL", DEAD_LETTERS, letter.id)
    if replay:
        tx.command("XADD", stream_key(letter.stream), "*", "type", letter.type, "event", letter.event)
    await tx.commit()
