"""Stands where safety does, for tests that run the memory service alone."""

import itertools
import time

from owl_core.contracts.events import (
    Action,
    Delivered,
    MessageKind,
    Origin,
    Outcome,
    Position,
    Screened,
    TurnReady,
)
from owl_core.contracts.payloads import Answer, Fragment, IncomingMessage, answer_key, incoming_key, turn_key
from owl_core.contracts.records import stream_key
from owl_core.store import Transaction
from owl_memory.storage import conversation_key
from tests.support.waiting import eventually


class Feed:
    def __init__(self, store, person="a" * 24):
        self.store, self.person, self.run, self.numbers = store, person, time.time(), itertools.count(1)

    def cause(self):
        return Origin(person=self.person)

    async def say(self, text, cause=None, action=Action.TURN, **fields):
        tx = Transaction(self.store, cause := cause or self.cause())
        tx.put(
            incoming_key(cause),
            IncomingMessage(account="1", fragment=Fragment(id=cause.id, text=text, ref=cause.id)),
        )
        position = Position(run=self.run, seq=next(self.numbers))
        tx.publish(Screened(cause=cause, position=position, action=action, **fields))
        await tx.commit()
        await self.handled()
        return cause

    async def handled(self):
        async def empty():
            return not any(
                [await self.store.redis.xlen(stream_key(each)) for each in ("screened", "to-memory")]
            )

        await eventually(empty)

    async def chat(self):
        return await self.store.read(conversation_key(self.person, ""))

    async def next_turn(self, timeout=5):
        """The event and the payload; no payload if the turn has been superseded."""
        [(entry, fields)] = await eventually(
            lambda: self.store.redis.xrange(stream_key("turns"), count=1), timeout=timeout
        )
        await self.store.redis.xdel(stream_key("turns"), entry)
        event = TurnReady.model_validate_json(fields["event"])
        return event, await self.store.read(turn_key(event.cause, event.turn))

    async def answer(self, event, text="嗯", **fields):
        tx = Transaction(self.store, event.cause)
        tx.delete(turn_key(event.cause, event.turn))
        tx.put(answer_key(event.cause, event.turn), Answer(text=text, **fields))
        tx.publish(
            Delivered(cause=event.cause, kind=MessageKind.REPLY, receipt=event.turn, outcome=Outcome.SENT)
        )
        await tx.commit()
        await self.handled()

    async def exchange(self, text, cause=None):
        cause = await self.say(text, cause)
        await self.answer((await self.next_turn())[0])
        return cause
