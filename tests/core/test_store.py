import asyncio
import gc
import weakref

import pytest
from redis.exceptions import OutOfMemoryError

from owl_core.contracts.events import DigestDue, Origin
from owl_core.contracts.records import Key, Record, personal_key
from owl_core.store import Store, Transaction
from owl_core.store.identity import Identities


class Note(Record):
    text: str = ""
    count: int = 0


def note_key(person, name="note", **options):
    return personal_key(person, name, Note, 60, **options)


async def write(store, cause, key):
    tx = Transaction(store, cause)
    tx.put(key, Note(text="你好"))
    return await tx.commit()


async def erase(store, person, at):
    tx = Transaction(store, Origin(person=person, at=at))
    tx.erase()
    await tx.commit()


async def test_concurrent_changes_are_not_lost(store):
    key = Key("counter", Note, 60)

    async def add_one(tx):
        note = await tx.load(key) or Note()
        tx.put(key, Note(count=note.count + 1))

    await asyncio.gather(*(store.transact(Origin(), add_one) for _ in range(20)))
    assert (await store.read(key)).count == 20


async def test_erasure_takes_what_came_before_it_and_nothing_else(store):
    now = Origin().at
    before, after = note_key("a", "before", dated=True), note_key("a", "after", dated=True)
    await write(store, Origin(person="a", at=now - 1), before)
    await write(store, Origin(person="a", at=now - 1), note_key("a"))
    await write(store, Origin(person="a", at=now + 1), after)
    await write(store, Origin(person="ab", at=now - 1), note_key("ab"))
    await erase(store, "a", now)
    kept = [await store.read(key) is not None for key in (before, note_key("a"), after, note_key("ab"))]
    assert kept == [False, False, True, True]


async def test_words_from_before_an_erasure_cannot_be_stored_after_it(store):
    old = Origin(person="a")
    await erase(store, "a", old.at + 0.001)
    assert await write(store, old, note_key("a")) == "erased"
    assert await store.read(note_key("a")) is None
    assert await write(store, Origin(person="a", at=old.at + 1), note_key("a")) == "done"


async def test_a_full_redis_refuses_new_work_and_finishes_accepted_work(own_redis):
    async with Store(own_redis.url) as store:
        await write(store, Origin(person="a"), note_key("a"))
        await store.redis.config_set("maxmemory", 1)
        new = Transaction(store, Origin(person="a"))
        new.refusable = True
        new.put(note_key("a", "new"), Note())
        with pytest.raises(OutOfMemoryError):
            await new.commit()
        assert await write(store, Origin(person="a"), note_key("a", "accepted")) == "done"


async def test_a_committed_transaction_is_freed_without_the_collector(store):
    await write(store, Origin(person="a"), note_key("a"))  # Loads the script, whose first try raises.
    event = DigestDue(cause=Origin())  # Made first: building a model snapshots its caller's locals.
    gc.disable()
    try:
        tx = Transaction(store, Origin())
        tx.schedule("later", tx.cause.at + 60, event)
        await tx.commit()
        alive = weakref.ref(tx)
        del tx
        assert alive() is None
    finally:
        gc.enable()


async def test_replicas_agree_on_a_person_and_channels_never_share_one(store):
    one, other = Identities(store), Identities(store)
    assert await one.person("qq", "12345") == await other.person("qq", "12345")
    assert await one.person("qq", "12345") != await one.person("web", "12345")
    assert await one.person("terminal:a", "me") == await one.person("terminal:b", "me")
