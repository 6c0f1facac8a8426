"""Memory's keys."""

from owl_core.records import DAY, Key, index_key, personal_key, personal_prefix
from owl_core.store import Store
from owl_memory.conversation import Conversation
from owl_memory.facts import Facts

_CHAT = "chat:"


def conversation_key(person: str, group: str, ttl: float = DAY) -> Key[Conversation]:
    return personal_key(person, _CHAT + (group or "private"), Conversation, ttl)


def facts_key(person: str) -> Key[Facts]:
    return personal_key(person, "facts", Facts, 180 * DAY)


async def conversations(store: Store, person: str) -> list[Conversation]:
    """The private one first."""
    prefix = personal_prefix(person) + _CHAT
    names = [str(name) for name in await store.redis.zrange(index_key(person), 0, -1)]
    found = [
        await store.read(conversation_key(person, name.removeprefix(prefix)))
        for name in names
        if name.startswith(prefix)
    ]
    return sorted((conversation for conversation in found if conversation), key=lambda each: each.group)
