"""Memory's keys."""

from owl_core.clock import DAY, HOUR
from owl_core.contracts.events import Origin
from owl_core.contracts.records import Key, Record, index_key, personal_key, personal_prefix
from owl_core.store import Store
from owl_memory.facts.slots import Facts
from owl_memory.facts.worries import KEPT_SECONDS, Worries
from owl_memory.history.conversation import Conversation

_CHAT = "chat:"
_PRIVATE = "private"
_SCAN_KEYS = 2000


def conversation_key(person: str, group: str, ttl: float = DAY) -> Key[Conversation]:
    return personal_key(person, _CHAT + (group or _PRIVATE), Conversation, ttl)


def facts_key(person: str) -> Key[Facts]:
    return personal_key(person, "facts", Facts, 180 * DAY)


def worries_key(person: str, ttl: float = KEPT_SECONDS) -> Key[Worries]:
    return personal_key(person, "worries", Worries, ttl)


def alarm_key(name: str) -> Key[Record]:
    """Exists for an hour after that alarm, so that it is raised no more often."""
    return Key(f"owl:memory:alarm:{name}", Record, HOUR)


async def was_short_of_memory(store: Store) -> bool:
    return bool(await store.redis.exists(alarm_key("redis_filling").name, alarm_key("redis_full").name))


async def conversations_by_age(store: Store) -> list[Origin]:
    """Every conversation, oldest first. Its age shows in its expiry, which counts from the last message."""
    head, _, tail = (personal_prefix("*") + _CHAT).partition("*")
    names = list({str(name) async for name in store.redis.scan_iter(f"{head}*{tail}*", count=_SCAN_KEYS)})
    async with store.redis.pipeline(transaction=False) as pipe:
        for name in names:
            pipe.pttl(name)
        lifetimes = await pipe.execute()
    owners = (
        name.removeprefix(head).partition(tail) for _, name in sorted(zip(lifetimes, names, strict=True))
    )
    return [Origin(person=person, group="" if place == _PRIVATE else place) for person, _, place in owners]


async def conversations(store: Store, person: str) -> list[Conversation]:
    """All of a person's conversations, with the private one first."""
    prefix = personal_prefix(person) + _CHAT
    names = [str(name) for name in await store.redis.zrange(index_key(person), 0, -1)]
    found = [
        await store.read(conversation_key(person, name.removeprefix(prefix)))
        for name in names
        if name.startswith(prefix)
    ]
    return sorted((conversation for conversation in found if conversation), key=lambda each: each.group)
