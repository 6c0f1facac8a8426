"""Letters that found no open stream. They wait in a personal key, so an erasure takes them too."""

from owl_core.clock import DAY
from owl_core.contracts.events import Cause, Frozen, LetterKind, new_id
from owl_core.contracts.records import Key, Record, personal_key
from owl_core.store import Store, Transaction
from owl_gateway.channel import Parcel

MAX_WAITING = 20
KEPT_SECONDS = 7 * DAY


class Waiting(Frozen):
    id: str
    kind: LetterKind
    text: str


class Inbox(Record):
    letters: tuple[Waiting, ...] = ()


def _key(person: str) -> Key[Inbox]:
    return personal_key(person, "web-inbox", Inbox, KEPT_SECONDS)


def waiting(parcel: Parcel) -> Waiting:
    return Waiting(id=new_id(), kind=parcel.kind, text=parcel.letter.text)


def added(letters: tuple[Waiting, ...], letter: Waiting) -> tuple[Waiting, ...]:
    """A resent hotline replaces itself, and the AI's own words make room before a person's or a hotline."""
    resent = letter.kind is LetterKind.HOTLINE
    kept = [each for each in letters if not (resent and each.text == letter.text)]
    if len(kept) >= MAX_WAITING:
        kept.remove(min(kept, key=lambda each: each.kind in (LetterKind.HUMAN, LetterKind.HOTLINE)))
    return (*kept, letter)


async def keep(store: Store, cause: Cause, letter: Waiting) -> None:
    async def add(tx: Transaction) -> None:
        inbox = await tx.load(_key(cause.person)) or Inbox()
        tx.put(_key(cause.person), Inbox(letters=added(inbox.letters, letter)))

    # An owed hotline is fixed text and outlives an erasure, so it is stored as of now.
    await store.transact(Cause(person=cause.person) if letter.kind is LetterKind.HOTLINE else cause, add)


async def take(store: Store, person: str) -> tuple[Waiting, ...]:
    async def empty(tx: Transaction) -> tuple[Waiting, ...]:
        if inbox := await tx.load(_key(person)):
            tx.delete(_key(person))
        return inbox.letters if inbox else ()

    return await store.transact(Cause(person=person), empty)
