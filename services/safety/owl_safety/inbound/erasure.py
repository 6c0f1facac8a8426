"""/忘记 waits until every earlier message is screened, or it could erase a crisis that nobody has read."""

import time

from owl_core.contracts.events import UNNUMBERED, Origin, Received
from owl_core.contracts.payloads import IncomingMessage, incoming_key
from owl_core.contracts.records import index_key, stream_key
from owl_core.store import Store
from owl_safety.inbound import commands
from owl_safety.student.state import RecentChats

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


async def must_wait(store: Store, cause: Origin, incoming: IncomingMessage, recent: RecentChats) -> bool:
    if commands.parse(incoming.fragment.text) != commands.Parsed(commands.Command.FORGET):
        return False
    now = time.time()
    unread = [
        each
        for chat in recent.chats.values()
        for each in (*chat.opinions.values(), *chat.unread_pictures.values())
    ]
    if any(each.written <= cause.at and now - each.asked < MODEL_WAIT_SECONDS for each in unread):
        return True
    return await _has_overtaken(store, cause)


async def _has_overtaken(store: Store, cause: Origin) -> bool:
    """A message stays in its stream until it has been screened, or set aside as one that never can be."""
    prefix = incoming_key(cause).name.removesuffix(cause.id)
    keys = map(str, await store.redis.zrangebyscore(index_key(cause.person), "(0", f"({cause.at}"))
    if not (earlier := [key.removeprefix(prefix) for key in keys if key.startswith(prefix)]):
        return False
    queues = [Received(cause=cause, position=UNNUMBERED, long=long).destination for long in (False, True)]
    streams = list(map(stream_key, queues))
    return bool(await store.run_script(_IS_QUEUED, len(streams), *streams, *earlier))
