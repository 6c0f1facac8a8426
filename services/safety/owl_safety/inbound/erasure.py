"""An erasure waits until earlier messages are screened, or it could take a crisis that nobody has read."""

import asyncio
from typing import Any

from owl_core import clock
from owl_core.contracts.events import UNNUMBERED, Origin, Received
from owl_core.contracts.payloads import incoming_key
from owl_core.contracts.records import Key, index_key, stream_key
from owl_core.store import Store, Transaction
from owl_safety.risk import doubts
from owl_safety.student.state import RecentChats, recent_key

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


async def _written_before(store: Store, cause: Origin, like: Key[Any]) -> list[str]:
    """The person's earlier messages that have a key of the same sort as the cause's."""
    prefix = like.name.removesuffix(cause.id)
    keys = map(str, await store.redis.zrangebyscore(index_key(cause.person), "(0", f"({cause.at}"))
    return [key.removeprefix(prefix) for key in keys if key.startswith(prefix)]


async def _is_queued(store: Store, cause: Origin) -> bool:
    """A message stays in its stream until it has been screened, or set aside as one that never can be."""
    if not (earlier := await _written_before(store, cause, incoming_key(cause))):
        return False
    queues = [Received(cause=cause, position=UNNUMBERED, long=long).destination for long in (False, True)]
    streams = list(map(stream_key, queues))
    return bool(await store.run_script(_IS_QUEUED, len(streams), *streams, *earlier))
