"""Messages that found no open stream. They wait in a personal key, so an erasure takes them too."""

from owl_core.clock import DAY
from owl_core.contracts.channels import WEB
from owl_core.contracts.events import Delivered, Frozen, MessageKind, Origin, Outcome, new_id
from owl_core.contracts.records import Key, Record, personal_key
from owl_core.store import Store, Transaction
from owl_gateway.channel import SendRequest

MAX_WAITING = 20
KEPT_SECONDS = 7 * DAY


class InboxItem(Frozen):
    id: str
    kind: MessageKind
    text: str
    receipt: str = ""


class Inbox(Record):
    letters: tuple[InboxItem, ...] = ()


def _key(person: str) -> Key[Inbox]:
    return personal_key(person, "web-inbox", Inbox, KEPT_SECONDS)


def waiting(request: SendRequest) -> InboxItem:
    receipt = request.receipt if request.kind is MessageKind.HUMAN else ""
    return InboxItem(id=new_id(), kind=request.kind, text=request.letter.text, receipt=receipt)


def added(letters: tuple[InboxItem, ...], outgoing: InboxItem) -> tuple[InboxItem, ...]:
    """A resent hotline replaces itself, and the AI's own words make room before a person's or a hotline."""
    resent = outgoing.kind is MessageKind.HOTLINE
    kept = [each for each in letters if not (resent and each.text == outgoing.text)]
    if len(kept) >= MAX_WAITING:
        kept.remove(min(kept, key=lambda each: each.kind in (MessageKind.HUMAN, MessageKind.HOTLINE)))
    return (*kept, outgoing)


async def keep(store: Store, cause: Origin, outgoing: InboxItem) -> None:
    async def add(tx: Transaction) -> None:
        inbox = await tx.load(_key(cause.person)) or Inbox()
        tx.put(_key(cause.person), Inbox(letters=added(inbox.letters, outgoing)))

    # An owed hotline is fixed text and outlives an erasure, so it is stored as of now.
    await store.transact(Origin(person=cause.person) if outgoing.kind is MessageKind.HOTLINE else cause, add)


async def take(store: Store, person: str) -> tuple[InboxItem, ...]:
    async def empty(tx: Transaction) -> tuple[InboxItem, ...]:
        if inbox := await tx.load(_key(person)):
            tx.delete(_key(person))
            for each in inbox.letters:
                if each.receipt:
                    tx.publish(
                        Delivered(cause=tx.cause, kind=each.kind, receipt=each.receipt, outcome=Outcome.SENT)
                    )
        return inbox.letters if inbox else ()

    return await store.transact(Origin(channel=WEB, person=person), empty)
