"""A visitor's transcript and inbox in Redis. A person's unread message outlives the transcript."""

from collections.abc import Sequence
from functools import partial

from owl_core.contracts.channels import WEB
from owl_core.contracts.events import Delivered, MessageKind, Origin, Outcome
from owl_core.store import Store, Transaction
from owl_gateway.channels.web.inbox import Inbox, InboxItem, added, inbox_key
from owl_gateway.channels.web.transcript import Entry, Transcript, transcript_key


class History:
    def __init__(self, store: Store, seconds: float) -> None:
        self._store, self._key = store, partial(transcript_key, seconds=seconds)

    async def transcript(self, person: str) -> Transcript:
        return await self._store.read(self._key(person)) or Transcript()

    async def add(self, entries: Sequence[Entry], tx: Transaction) -> None:
        transcript = await tx.load(key := self._key(tx.cause.person)) or Transcript()
        transcript.add(entries)
        tx.put(key, transcript)

    async def restart(self, confirmation: Entry, tx: Transaction) -> None:
        """For /重置. What a person has written is not lost before it is read."""
        transcript, inbox = await self._load(tx)
        later = (each for each in transcript.entries if each.at > tx.cause.at)
        tx.put(self._key(tx.cause.person), Transcript(entries=(confirmation, *later)))
        self._keep(tx, [each for each in inbox.letters if each.kind is MessageKind.HUMAN])

    async def leave(self, item: InboxItem, entry: Entry, tx: Transaction) -> None:
        await self.add([entry], tx)
        inbox = await tx.load(inbox_key(tx.cause.person)) or Inbox()
        self._keep(tx, added(inbox.letters, item))

    async def read(self, person: str, after: str) -> tuple[list[Entry], list[InboxItem]]:
        """Everything, and what has left the inbox because a page has shown all up to `after`."""

        async def read(tx: Transaction) -> tuple[list[Entry], list[InboxItem]]:
            transcript, inbox = await self._load(tx)
            entries = _with_unread(transcript, inbox.letters)
            ids = [each.id for each in entries]
            shown = ids[: ids.index(after) + 1] if after in ids else []
            return entries, self._deliver(tx, transcript, inbox, shown)

        return await self._store.transact(Origin(channel=WEB, person=person), read)

    async def empty_inbox(self, person: str) -> list[InboxItem]:
        async def empty(tx: Transaction) -> list[InboxItem]:
            transcript, inbox = await self._load(tx)
            return self._deliver(tx, transcript, inbox, [each.id for each in inbox.letters])

        return await self._store.transact(Origin(channel=WEB, person=person), empty)

    async def _load(self, tx: Transaction) -> tuple[Transcript, Inbox]:
        transcript, inbox = self._key(tx.cause.person), inbox_key(tx.cause.person)
        await tx.fetch(transcript, inbox)
        return tx.get(transcript) or Transcript(), tx.get(inbox) or Inbox()

    def _deliver(
        self, tx: Transaction, transcript: Transcript, inbox: Inbox, ids: Sequence[str]
    ) -> list[InboxItem]:
        if not (delivered := [each for each in inbox.letters if each.id in ids]):
            return []
        self._keep(tx, [each for each in inbox.letters if each not in delivered])
        if len(entries := _with_unread(transcript, delivered)) > len(transcript.entries):
            tx.put(self._key(tx.cause.person), Transcript(entries=tuple(entries)))
        for each in delivered:
            if each.receipt:
                tx.publish(
                    Delivered(cause=tx.cause, kind=each.kind, receipt=each.receipt, outcome=Outcome.SENT)
                )
        return delivered

    def _keep(self, tx: Transaction, letters: Sequence[InboxItem]) -> None:
        key = inbox_key(tx.cause.person)
        tx.put(key, Inbox(letters=tuple(letters))) if letters else tx.delete(key)


def _with_unread(transcript: Transcript, letters: Sequence[InboxItem]) -> list[Entry]:
    older = [
        each.entry for each in letters if each.kind is MessageKind.HUMAN and not transcript.find(each.id)
    ]
    return [*older, *transcript.entries]
