"""Acts on the platform's events, keeping each chat in the order in which it arrived."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from owl_core.concurrency import KeyedLocks
from owl_core.contracts.channels import OFFICIAL
from owl_core.contracts.events import Origin
from owl_core.runtime import Runtime
from owl_core.store import Transaction
from owl_gateway.channels.json_values import as_text
from owl_gateway.channels.official import events, held
from owl_gateway.channels.official.slots import Chat, Slot, Slots
from owl_gateway.metrics import BAD_FRAMES, MESSAGES
from owl_gateway.pipeline.intake import Arrival, Intake
from owl_gateway.pipeline.tasks import Tasks

MAX_IN_FLIGHT = 4000
OPENINGS = ("FRIEND_ADD", "C2C_MSG_RECEIVE")
"""Events that may be answered as a private message is."""


class Receiver:
    def __init__(
        self, runtime: Runtime, intake: Intake, slots: Slots, is_hers: Callable[[str, str], bool]
    ) -> None:
        self._store, self._identities = runtime.store, runtime.identities
        self._intake, self._slots, self._is_hers = intake, slots, is_hers
        self._chats, self._tasks = KeyedLocks(), Tasks(MAX_IN_FLIGHT)
        self._unstored: list[int] = []
        self._stored = 0
        intake.also = self._keep_slot
        runtime.resources.push_async_callback(self._tasks.close)

    def stored_up_to(self, seq: int) -> int:
        """The last event, up to `seq`, that is safely stored. A restart asks for those after it again."""
        if not self._intake.holds_refused:
            self._stored = min(self._unstored, default=seq + 1) - 1
        return min(self._stored, seq)

    def take(self, name: str, event_id: str, data: dict[str, Any], seq: int) -> None:
        if name in OPENINGS and event_id and events.OPENID.fullmatch(account := as_text(data.get("openid"))):
            chat = Chat(account)
            self._start(chat, seq, partial(self._open, chat, Slot(field="event_id", id=event_id)))
        elif name not in (events.PRIVATE, events.CALLED, events.OVERHEARD):
            return
        elif not events.is_for_her(name, data):
            MESSAGES.labels("unaddressed").inc()
        elif arrival := events.read(name, data, self._is_hers):
            chat, slot = Chat(arrival.account, arrival.group), Slot(id=arrival.native_id)
            self._slots.remember(chat, slot)
            if not self._start(chat, seq, partial(self._intake.accept, arrival)):
                self._intake.refuse(arrival)
        else:
            BAD_FRAMES.labels("malformed").inc()

    def _start(self, chat: Chat, seq: int, work: Callable[[], Awaitable[object]]) -> bool:
        async def in_order() -> None:
            try:
                async with self._chats.hold(":".join(chat)):
                    await work()
            finally:
                self._unstored.remove(seq)

        if started := self._tasks.start(in_order()):
            self._unstored.append(seq)
        return started

    async def _open(self, chat: Chat, slot: Slot) -> None:
        cause = Origin(channel=OFFICIAL, person=await self._identities.person(OFFICIAL, chat.account))
        await self._store.transact(cause, partial(self._add_slot, chat, slot))

    async def _keep_slot(self, arrival: Arrival, tx: Transaction) -> None:
        slot = Slot(id=arrival.native_id, heard=arrival.at)
        await self._add_slot(Chat(arrival.account, arrival.group), slot, tx)

    async def _add_slot(self, chat: Chat, slot: Slot, tx: Transaction) -> None:
        await self._slots.add(tx, chat, slot)
        if not chat.group:
            await held.release(tx, chat.account)
