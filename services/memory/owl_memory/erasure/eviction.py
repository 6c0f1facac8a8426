"""Frees Redis's memory by dropping ordinary history, oldest first."""

import asyncio
import contextlib
from collections import deque
from functools import partial

from pydantic import ValidationError

from owl_core import clock
from owl_core.clock import DAY, HOUR
from owl_core.contracts.events import Origin
from owl_core.store import Contention, Store, Transaction
from owl_core.store.redis_memory import HISTORY_GIVES_WAY, memory_use
from owl_memory.facts import jobs
from owl_memory.history.conversation import Conversation
from owl_memory.metrics import EVICTED
from owl_memory.settings import MemorySettings
from owl_memory.storage import conversation_key, conversations_by_age
from owl_memory.turns.session import KEEP_PLACE_SECONDS

TARGET_RATIO = HISTORY_GIVES_WAY - 0.03
BATCH = 20
LIST_AT_MOST_EVERY_SECONDS = 5
"""Listing walks every key, and may find nothing that can go."""
RECEIPT_SECONDS = HOUR
RECENT_CRISIS_SECONDS = DAY


class Evictor:
    def __init__(self, store: Store, settings: MemorySettings) -> None:
        self._store, self._settings = store, settings
        self._oldest: deque[Origin] = deque()
        self._listed_at = 0.0

    async def make_room(self) -> None:
        if clock.now() - self._listed_at >= LIST_AT_MOST_EVERY_SECONDS:
            self._listed_at = clock.now()
            self._oldest = deque(await conversations_by_age(self._store))
        while self._oldest and (await memory_use(self._store.redis)).ratio > TARGET_RATIO:
            batch = [self._oldest.popleft() for _ in range(min(BATCH, len(self._oldest)))]
            await asyncio.gather(*map(self._evict, batch))

    async def _evict(self, cause: Origin) -> None:
        with contextlib.suppress(ValidationError, Contention):  # One record must not stop the rest.
            await self._store.transact(cause, partial(_drop_history, self._settings, self._listed_at))


async def _drop_history(settings: MemorySettings, listed_at: float, tx: Transaction) -> None:
    person, group, now = tx.cause.person, tx.cause.group, clock.now()
    chat = await tx.load(conversation_key(person, group))
    if chat is None or not (chat.history or chat.summary) or chat.last_at > listed_at:
        return
    if _in_flight(settings, chat, now) or _in_crisis(chat, now):
        return
    chat.forget_history()
    # Its place in the numbering stays, or the next message would wait for ones already answered.
    tx.put(conversation_key(person, group, KEEP_PLACE_SECONDS), chat)
    tx.after(EVICTED.inc)


def _in_flight(settings: MemorySettings, chat: Conversation, now: float) -> bool:
    """Whether work on the chat is under way. Work that has been awaited for an hour no longer counts."""
    return (
        bool(chat.waiting or chat.open)
        or chat.gap_until > now
        or any(now - turn.deadline < RECEIPT_SECONDS for turn in chat.closing)
        or any(now - job.at < jobs.JOB_SECONDS for job in chat.jobs.values())
        or (settings.facts and jobs.can_extract(chat) and now - chat.last_at < jobs.JOB_SECONDS)
    )


def _in_crisis(chat: Conversation, now: float) -> bool:
    recent = now - chat.crisis_at < RECENT_CRISIS_SECONDS
    return recent or any(past.kind.level.is_crisis for past in chat.history)
