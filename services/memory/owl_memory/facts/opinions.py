"""Finds out which past turns a second opinion could still show to be a crisis."""

from owl_core.contracts.events import Raised
from owl_core.contracts.payloads import job_key
from owl_core.contracts.records import stream_key
from owl_core.store import Transaction
from owl_memory.history.conversation import PastTurn

MAX_BACKLOG = 500
"""If this many entries wait for memory, any opinion is presumed to be among those not looked at."""


async def settle(tx: Transaction, turns: list[PastTurn], now: float) -> None:
    """Takes finished opinions out of each turn's `pending`. A turn with an overdue one gives no facts."""
    keys = {message: job_key(tx.cause, message) for past in turns for message in past.pending}
    if not keys:
        return
    # In this order: the commit that deletes a job publishes its Raised, and the one that
    # takes that off the stream changes the conversation, which makes ours start again.
    await tx.fetch(peek=tuple(keys.values()))
    out = {message for message, key in keys.items() if tx.get(key)}
    backlog = await tx.store.redis.xrange(stream_key(Raised.home), count=MAX_BACKLOG) or []
    raised = [
        str(fields.get("event")) for _, fields in backlog if fields and fields.get("type") == Raised.wire
    ]
    out |= {each for each in keys if len(backlog) == MAX_BACKLOG or any(each in event for event in raised)}
    for past in turns:
        past.pending = {message: until for message, until in past.pending.items() if message in out}
        if any(until <= now for until in past.pending.values()):
            past.read = True
