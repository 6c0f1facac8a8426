"""Putting text on a channel's outbound stream. Only safety does."""

import time
from dataclasses import dataclass, field
from typing import Any

from owl_core.contracts.events import MessageKind, Origin, Outbound, Route, Urgency, new_id
from owl_core.contracts.payloads import LASTING, OutgoingMessage, Trace, outgoing_key
from owl_core.store import Transaction

MAX_MESSAGE_CHARS = 1500
SPARE_SECONDS = 30.0


def write_outgoing(
    tx: Transaction,
    cause: Origin,
    outgoing: OutgoingMessage,
    kind: MessageKind,
    *,
    lasting: bool = False,
    **how: Any,
) -> Outbound:
    """Stores the text and returns the event, for the caller to publish or schedule."""
    letter_id = LASTING + new_id() if lasting else new_id()
    tx.put(outgoing_key(cause, letter_id), outgoing)
    if how.get("urgency") is Urgency.SPARE:
        how.setdefault("expires", time.time() + SPARE_SECONDS)
    return Outbound(cause=cause, letter=letter_id, kind=kind, **how)


@dataclass
class Outbox:
    """The letters of one commit to one person. One of them says which messages are answered."""

    tx: Transaction
    account: str
    messages: list[tuple[OutgoingMessage, MessageKind, dict[str, Any]]] = field(default_factory=list)

    def add(
        self, text: str, kind: MessageKind = MessageKind.FIXED, *, trace: Trace | None = None, **how: Any
    ) -> None:
        self.messages.append((OutgoingMessage(account=self.account, text=text, trace=trace), kind, how))

    def add_notice(self, text: str, route: Route = Route.CHAT, **how: Any) -> None:
        """It rides with a letter that goes the same way. Alone, it waits for a spare send."""
        for outgoing, _, own in reversed(self.messages):
            if own.get("route", Route.CHAT) is route:
                outgoing.notice = f"{outgoing.notice}\n{text}".strip()
                return
        self.add(text, MessageKind.NOTICE, route=route, urgency=Urgency.SPARE, **how)

    def send(self, answers: tuple[str, ...] = (), *, hotline_owed: bool = False) -> None:
        cause = self.tx.cause
        events = [
            write_outgoing(self.tx, cause, outgoing, kind, **how) for outgoing, kind, how in self.messages
        ]
        if answers and not events:
            events.append(Outbound(cause=cause, letter=new_id(), kind=MessageKind.SILENCE))
        if events:
            # The most urgent, or a hotline held for the answer would wait for a notice.
            last = min(reversed(events), key=lambda event: event.rank)
            events[events.index(last)] = last.model_copy(
                update={"answers": answers, "hotline_owed": hotline_owed}
            )
        for event in events:
            self.tx.publish(event)


def paginate(lines: list[str]) -> list[str]:
    """Joins lines into as few messages as QQ will carry."""
    pages = [""]
    for line in lines:
        if pages[-1] and len(pages[-1]) + len(line) >= MAX_MESSAGE_CHARS:
            pages.append("")
        pages[-1] += line + "\n"
    return [page.rstrip() for page in pages]
