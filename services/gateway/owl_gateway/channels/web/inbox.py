"""Messages that no page has shown yet. They wait in a personal key, so an erasure takes them too."""

from owl_core.clock import DAY
from owl_core.contracts.events import Frozen, MessageKind
from owl_core.contracts.records import Key, Record, personal_key
from owl_gateway.channels.web.transcript import Entry

MAX_WAITING = 20
KEPT_SECONDS = 7 * DAY


class InboxItem(Frozen):
    id: str
    kind: MessageKind
    text: str
    receipt: str = ""

    @property
    def entry(self) -> Entry:
        return Entry(id=self.id, kind=self.kind, text=self.text, in_episode=self.kind is MessageKind.HUMAN)


class Inbox(Record):
    letters: tuple[InboxItem, ...] = ()


def inbox_key(person: str) -> Key[Inbox]:
    return personal_key(person, "web-inbox", Inbox, KEPT_SECONDS)


def added(letters: tuple[InboxItem, ...], outgoing: InboxItem) -> tuple[InboxItem, ...]:
    """A resent hotline replaces itself, and the AI's own words make room before a person's or a hotline."""
    resent = outgoing.kind is MessageKind.HOTLINE
    kept = [each for each in letters if not (resent and each.text == outgoing.text)]
    if len(kept) >= MAX_WAITING:
        kept.remove(min(kept, key=lambda each: each.kind in (MessageKind.HUMAN, MessageKind.HOTLINE)))
    return (*kept, outgoing)
