"""Putting text on a channel's outbound stream. Only safety does."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from owl_core.contracts.events import MessageKind, Origin, Outbound, Priority, new_id
from owl_core.contracts.payloads import LASTING, OutgoingMessage, outgoing_key, text_key
from owl_core.store import Transaction
from owl_safety.policy.effects import Answered, Send

MAX_MESSAGE_CHARS = 1500
SPARE_SECONDS = 30.0


def write_outgoing(
    tx: Transaction,
    cause: Origin,
    outgoing: OutgoingMessage,
    kind: MessageKind,
    *,
    lasting: bool = False,
    name: str = "",
    **how: Any,
) -> Outbound:
    """Stores the text and returns the event, for the caller to publish or schedule."""
    letter_id = (LASTING if lasting else "") + (name or new_id())
    if how.get("priority") is Priority.SPARE:
        how.setdefault("expires", time.time() + SPARE_SECONDS)
    event = Outbound(cause=cause, letter=letter_id, kind=kind, **how)
    tx.put(text_key(event), outgoing)
    return event


def hold(tx: Transaction, event: Outbound, due: float) -> None:
    """For a lasting message with a name. It goes at `due`, unless it is withdrawn first."""
    tx.schedule(f"held:{event.letter}", due, event)


def release(tx: Transaction, name: str) -> None:
    tx.hasten(f"held:{LASTING}{name}")


def withdraw(tx: Transaction, name: str) -> None:
    tx.cancel(f"held:{LASTING}{name}")
    tx.delete(outgoing_key(Origin(), LASTING + name))


def post(tx: Transaction, cause: Origin, account: str, sends: Sequence[Send], answered: Answered) -> None:
    """One commit's messages to one person. The most urgent of them says what is answered."""
    batch: list[tuple[Send, OutgoingMessage]] = []
    for send in sends:
        notice = send.kind is MessageKind.NOTICE
        # A notice shares the send of a message that goes the same way. Alone, it waits for a spare one.
        if notice and (carriers := [outgoing for each, outgoing in batch if each.route is send.route]):
            carriers[-1].notice = f"{carriers[-1].notice}\n{send.text}".strip()
            carriers[-1].choices += send.choices
        else:
            send = replace(send, priority=Priority.SPARE) if notice else send
            outgoing = OutgoingMessage(
                account=account, text=send.text, trace=send.trace, choices=send.choices, ends=send.ends
            )
            batch.append((send, outgoing))
    events = [
        write_outgoing(tx, cause, outgoing, send.kind, lasting=send.lasting, **_how(send))
        for send, outgoing in batch
    ]
    if answered.messages and not events:
        events.append(Outbound(cause=cause, letter=new_id(), kind=MessageKind.SILENCE))
    last = min(reversed(events), key=lambda event: event.priority, default=None)
    closing = {"answers": answered.messages, "hotline_owed": answered.hotline_owed}
    for event in events:
        tx.publish(event.model_copy(update=closing) if event is last else event)


def _how(send: Send) -> dict[str, Any]:
    return {"route": send.route, "priority": send.priority, "receipt": send.receipt, "carries": send.carries}


def paginate(lines: list[str]) -> list[str]:
    """Joins lines into as few messages as QQ will carry."""
    pages = [""]
    for line in lines:
        if pages[-1] and len(pages[-1]) + len(line) >= MAX_MESSAGE_CHARS:
            pages.append("")
        pages[-1] += line + "\n"
    return [page.rstrip() for page in pages]
