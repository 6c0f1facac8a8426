"""A teacher's words that could not be sent yet. They wait in a personal key, so an erasure takes them."""

from owl_core.clock import DAY
from owl_core.contracts.events import Frozen, MessageKind, Outbound, Route, new_id
from owl_core.contracts.payloads import OutgoingMessage, text_key
from owl_core.contracts.records import Key, Record, personal_key
from owl_core.store import Transaction
from owl_gateway.channel import SendRequest
from owl_gateway.pipeline.delivery import JOINT
from owl_gateway.text import lines

KEPT_SECONDS = 7 * DAY
MAX_HELD_CHARS = 5000
"""What the replies to one message can carry, with one left for the hotline."""


class HeldPart(Frozen):
    text: str
    receipts: tuple[str, ...]


class HeldMessages(Record):
    parts: tuple[HeldPart, ...] = ()


def held_key(person: str) -> Key[HeldMessages]:
    return personal_key(person, "official-held", HeldMessages, KEPT_SECONDS)


async def hold(tx: Transaction, request: SendRequest) -> bool:
    """False if too much is waiting already."""
    held = await tx.load(key := held_key(request.cause.person)) or HeldMessages()
    text = request.letter.text.removeprefix(lines("held") + JOINT)
    parts = (*held.parts, HeldPart(text=text, receipts=request.receipts))
    if fits := sum(len(part.text) for part in parts) <= MAX_HELD_CHARS:
        tx.put(key, HeldMessages(parts=parts))
    return fits


async def release(tx: Transaction, account: str) -> None:
    """Sends all that is held as one message. It runs in the commit that stores the student's next message."""
    if held := await tx.load(key := held_key(tx.cause.person)):
        event = Outbound(
            cause=tx.cause.model_copy(update={"id": new_id()}),
            letter=new_id(),
            kind=MessageKind.HUMAN,
            route=Route.PRIVATE,
            more_receipts=tuple(receipt for part in held.parts for receipt in part.receipts),
        )
        text = JOINT.join([lines("held"), *(part.text for part in held.parts)])
        tx.delete(key)
        tx.put(text_key(event), OutgoingMessage(account=account, text=text))
        tx.publish(event)
