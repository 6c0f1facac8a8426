"""A hotline is never given up. One that could not be sent goes with the student's next message."""

from owl_core.clock import DAY
from owl_core.contracts.records import Key, Record
from owl_core.store import Transaction

KEPT_SECONDS = 400 * DAY


class UnsentHotline(Record):
    """It names neither the account nor the danger, since it outlives an erasure."""

    hotline: str


def key(person: str) -> Key[UnsentHotline]:
    return Key(f"owl:safety:hotline:unsent:{person}", UnsentHotline, KEPT_SECONDS)


def remember(tx: Transaction, hotline: str) -> None:
    tx.put(key(tx.cause.person), UnsentHotline(hotline=hotline))


def forget(tx: Transaction) -> None:
    tx.delete(key(tx.cause.person))
