"""Counts the replies that each message allows. Only ids are kept, so an erasure can still be confirmed."""

import contextlib
import hashlib
from typing import Literal, NamedTuple

from cachetools import TTLCache
from pydantic import BaseModel, Field
from redis.exceptions import RedisError

from owl_core import clock
from owl_core.clock import HOUR, MINUTE
from owl_core.contracts.events import Origin
from owl_core.contracts.records import Key, Record
from owl_core.store import Store, Transaction
from owl_gateway.pipeline.deadline import within

PRIVATE_REPLIES, PRIVATE_SECONDS = 4, HOUR
GROUP_REPLIES, GROUP_SECONDS = 5, 5 * MINUTE
MAX_SLOTS = 6
"""The most messages of one chat that are kept to reply to."""
MAX_CHATS = 5000
REDIS_SECONDS = 1.0
UNCOUNTED_SEQ = range(1000, 61_000)


class Chat(NamedTuple):
    account: str
    group: str = ""


class Slot(BaseModel):
    """A message, or another event, that may be answered."""

    field: Literal["msg_id", "event_id"] = "msg_id"
    id: str
    heard: float = Field(default_factory=clock.now)
    sends: dict[str, int] = Field(default_factory=dict)
    """The `msg_seq` that each was given."""
    hotline_sent: bool = False


class ReplySlots(Record):
    slots: list[Slot] = Field(default_factory=list)
    """Newest first."""


class Claim(NamedTuple):
    field: str
    id: str
    seq: int
    again: bool
    """An earlier try had this pair, so "duplicate" means that it arrived."""


def slots_key(chat: Chat) -> Key[ReplySlots]:
    seconds = GROUP_SECONDS if chat.group else PRIVATE_SECONDS
    return Key(f"owl:gateway:official:slots:{_digest(':'.join(chat), 24)}", ReplySlots, seconds)


class Slots:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._newest: TTLCache[Chat, Slot] = TTLCache(MAX_CHATS, PRIVATE_SECONDS)
        """For the outage line and a hotline, which must go while Redis is away."""

    def remember(self, chat: Chat, slot: Slot) -> None:
        self._newest[chat] = slot

    async def add(self, tx: Transaction, chat: Chat, slot: Slot) -> None:
        slots = await _load(tx, chat)
        if all(each.id != slot.id for each in slots):
            tx.put(slots_key(chat), ReplySlots(slots=[slot, *slots][:MAX_SLOTS]))

    async def heard_since(self, tx: Transaction, chat: Chat, since: float) -> bool:
        return any(slot.heard > since for slot in await _load(tx, chat))

    async def claim(self, chat: Chat, send: str, hotline: bool, tried: set[str]) -> Claim | None:
        """Reserves a message id and number to reply with. A retry gets the same pair, so it shows once."""

        async def claim(tx: Transaction) -> Claim | None:
            slots = await _load(tx, chat)
            usable = [slot for slot in slots if slot.id not in tried]
            if earlier := next((slot for slot in usable if name in slot.sends), None):
                return Claim(earlier.field, earlier.id, earlier.sends[name], again=True)
            most = GROUP_REPLIES if chat.group else PRIVATE_REPLIES
            free = [slot for slot in usable if len(slot.sends) < most - (not (hotline or slot.hotline_sent))]
            # A refused send may not have counted with the platform, which has the last word on a hotline.
            if (slot := next(iter(free or (usable if hotline else [])), None)) is None:
                return None if slots else uncounted()  # A full Redis has refused the message.
            slot.sends[name], slot.hotline_sent = len(slot.sends) + 1, slot.hotline_sent or hotline
            tx.put(slots_key(chat), ReplySlots(slots=slots))
            return Claim(slot.field, slot.id, slot.sends[name], again=False)

        def uncounted() -> Claim | None:
            seq = UNCOUNTED_SEQ[int(name, 16) % len(UNCOUNTED_SEQ)]
            return (
                Claim(newest.field, newest.id, seq, again=True) if newest and newest.id not in tried else None
            )

        name, newest = _digest(send, 8), self._newest.get(chat)
        try:
            return await within(REDIS_SECONDS, lambda: self._store.transact(Origin(), claim))
        except (RedisError, TimeoutError):
            return uncounted()

    async def drop(self, chat: Chat, id_: str) -> None:
        """Forgets a message that takes no more replies. If Redis is away, QQ will refuse it again."""

        async def drop(tx: Transaction) -> None:
            left = [slot for slot in await _load(tx, chat) if slot.id != id_]
            tx.put(slots_key(chat), ReplySlots(slots=left))

        if (newest := self._newest.get(chat)) and newest.id == id_:
            del self._newest[chat]
        with contextlib.suppress(RedisError, TimeoutError):
            await within(REDIS_SECONDS, lambda: self._store.transact(Origin(), drop))


async def _load(tx: Transaction, chat: Chat) -> list[Slot]:
    stored = await tx.load(key := slots_key(chat)) or ReplySlots()
    return [slot for slot in stored.slots if clock.now() - slot.heard < key.ttl]


def _digest(text: str, chars: int) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:chars]
