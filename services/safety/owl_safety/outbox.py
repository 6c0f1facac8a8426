"""Putting text on a channel's outbound stream. Only safety does."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from owl_core import clock
from owl_core.contracts.events import MessageKind, Origin, Outbound, Priority, Route, new_id
from owl_core.contracts.payloads import LASTING, Ending, OutgoingMessage, Trace, outgoing_key, text_key
from owl_core.store import Transaction
from owl_safety.effects import Plan
from owl_safety.receipts import Receipt, token

MAX_MESSAGE_CHARS = 1500
SPARE_SECONDS = 30.0


@dataclass(frozen=True)
class Send:
    """To the student. It leaves with the next `Answered`, or at the end of the commit."""

    text: str
    kind: MessageKind = MessageKind.FIXED
    route: Route = Route.CHAT
    priority: Priority | None = None
    trace: Trace | None = None
    receipt: Receipt | None = None
    lasting: bool = False
    """It is sent even if the student is erased first, so it must be fixed text."""
    carries: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    ends: Ending = ""

    async def apply(self, plan: Plan) -> None:
        plan.unposted.append(self)


@dataclass(frozen=True)
class Answered:
    """Tells the channel that nothing more is coming for these messages, a hotline apart."""

    messages: tuple[str, ...]
    hotline_owed: bool = False

    async def apply(self, plan: Plan) -> None:
        post(plan.tx, plan.at.cause, plan.at.account, plan.unposted, self)
        plan.unposted.clear()


@dataclass(frozen=True)
class Withdraw:
    """A message that was being held back need not go."""

    name: str

    async def apply(self, plan: Plan) -> None:
        plan.tx.cancel(held_timer(self.name))
        plan.tx.delete(outgoing_key(Origin(), LASTING + self.name))


def write_outgoing(
    tx: Transaction,
    cause: Origin,
    outgoing: OutgoingMessage,
    kind: MessageKind,
    *,
    lasting: bool = False,
    name: str = "",
    receipt: Receipt | None = None,
    **how: Any,
) -> Outbound:
    """Stores the text and returns the event, for the caller to publish or schedule."""
    letter_id = (LASTING if lasting else "") + (name or new_id())
    if how.get("priority") is Priority.SPARE and kind is not MessageKind.FIXED:
        how.setdefault("expires", clock.now() + SPARE_SECONDS)
    event = Outbound(cause=cause, letter=letter_id, kind=kind, receipt=token(receipt), **how)
    tx.put(text_key(event), outgoing)
    return event


def held_timer(name: str) -> str:
    """The timer that sends a lasting message of that name, unless it is withdrawn first."""
    return f"held:{LASTING}{name}"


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
