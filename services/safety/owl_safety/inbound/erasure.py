"""An erasure waits until earlier messages are screened, or it could take a crisis that nobody has read."""

import asyncio
from typing import Any

from owl_core import clock
from owl_core.contracts.events import UNNUMBERED, Origin, Received
from owl_core.contracts.payloads import incoming_key, job_key
from owl_core.contracts.records import Key, stream_key
from owl_core.store import Store, Transaction
from owl_core.store.transaction import written_between
from owl_safety.risk import doubts, near_misses
from owl_safety.student.state import RecentChats, recent_key, talk_key

RETRY_SECONDS = 0.25
MODEL_WAIT_SECONDS = 25
"""From when the model was asked. Past this it counts as missing, and the local verdict stands."""

_IS_QUEUED = """
for _, key in ipairs(KEYS) do
  for _, entry in ipairs(redis.call('XRANGE', key, '-', '+')) do
    local fields = table.concat(entry[2], ' ')
    for _, message in ipairs(ARGV) do
      if string.find(fields, message, 1, true) then return 1 end
    end
  end
end
return 0
"""


async def finish_screening(store: Store, person: str) -> bool:
    """Waits for what the person has written so far. False if it is still unscreened, as with safety down."""
    cause = Origin(person=person)
    while await is_screening(store, cause):
        if clock.now() - cause.at > MODEL_WAIT_SECONDS + 1:
            return False
        await asyncio.sleep(RETRY_SECONDS)
    return True


async def is_screening(store: Store, cause: Origin) -> bool:
    """Whether anything that the person wrote before the cause has yet to be read for danger."""
    # The queue comes first: a message that leaves it meanwhile has by then asked for its second opinion.
    if await _is_queued(store, cause):
        return True
    if await _written_before(store, cause, doubts.key(cause)):
        return True
    recent = await store.read(recent_key(cause.person)) or RecentChats()
    now = clock.now()
    unread = [
        each
        for chat in recent.chats.values()
        for each in (*chat.opinions.values(), *chat.unread_pictures.values())
    ]
    return any(each.written <= cause.at and now - each.asked < MODEL_WAIT_SECONDS for each in unread)


async def set_lines_aside(tx: Transaction, recent: RecentChats) -> None:
    """While /忘记 waits, a later message must not be read with earlier ones, and so file them again."""
    tx.delete(talk_key(tx.cause.person))
    chats = [
        chat
        for chat in recent.chats.values()
        if chat.earlier or chat.alarmed or any(line.at <= tx.cause.at for line in chat.tail)
    ]
    if chats and not await _is_queued(tx.store, tx.cause):  # A queued message needs them as its context.
        for chat in chats:
            later = [line for line in chat.tail if line.at > tx.cause.at]
            chat.forget_lines()
            chat.tail = later
        tx.put(recent_key(tx.cause.person), recent)


async def cut_from_later(tx: Transaction, recent: RecentChats) -> None:
    """Call it with the erasure. A later message that is still being read was joined to the earlier ones."""
    await near_misses.drop_later(tx)
    for chat in recent.chats.values():
        spared = {line.text for line in chat.tail if line.at > tx.cause.at}
        for message in (id_ for id_, asked in chat.opinions.items() if asked.written > tx.cause.at):
            later = tx.cause.model_copy(update={"id": message})
            await tx.fetch(job_at := job_key(later, message), doubt_at := doubts.key(later))
            if job := tx.get(job_at):
                *earlier, own = job.lines
                lines = (*(line for line in earlier if line in spared), own)
                tx.put(job_at, job.model_copy(update={"lines": lines}))
                if doubt := tx.get(doubt_at):
                    tx.put(doubt_at, doubt.model_copy(update={"text": own}))


async def _written_before(store: Store, cause: Origin, like: Key[Any]) -> list[str]:
    return await written_between(store, like, cause, 0, cause.at)


async def _is_queued(store: Store, cause: Origin) -> bool:
    """A message stays in its stream until it has been screened, or set aside as one that never can be."""
    if not (earlier := await _written_before(store, cause, incoming_key(cause))):
        return False
    queues = [Received(cause=cause, position=UNNUMBERED, long=long).destination for long in (False, True)]
    streams = list(map(stream_key, queues))
    return bool(await store.run_script(_IS_QUEUED, len(streams), *streams, *earlier))
