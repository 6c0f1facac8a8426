"""Matches a backup's people with those here, when the two hash accounts with different salts."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field
from typing import Any

from owl_core.contracts.channels import Address, BadAccount
from owl_core.contracts.events import Origin
from owl_core.contracts.records import Record, personal_prefix
from owl_core.store import Store, Transaction, erased_at
from owl_core.store.identity import RECHECK_SECONDS, SALT_KEY, Identities, hashed, kept_id_key
from owl_core.store.overrides import OVERRIDES
from owl_ops.backup.archive import ID, TOMBSTONES, Backup, Entry
from owl_ops.privacy import keyspace
from owl_safety.admin import ROSTER, CaseRestore

_ACCOUNT = re.compile(r'"account":"([\w-]+)"')
_BY_PERSON = (personal_prefix("*") + "*", TOMBSTONES, CaseRestore.KEYS)


@dataclass
class Matches:
    ids: dict[str, str] = field(default_factory=dict)
    """From the backup's id to the one in use here, where they differ."""
    doubtful: set[str] = field(default_factory=set)
    """The backup's people who may be someone who was erased here: neither's account is known."""


async def join_salts(store: Store, theirs: str) -> bool:
    """Makes the backup's salt the one in use. Returns whether it was another.

    Those who are known here keep their ids, since messages and pages about them may be on their way.
    """
    redis = store.redis
    if not theirs or await redis.set(SALT_KEY, theirs, nx=True):
        return False
    own, (first, *others) = str(await redis.get(SALT_KEY)).split(), theirs.split()
    if own[0] == first:
        await redis.set(SALT_KEY, " ".join(dict.fromkeys(own + others)))
        return False
    anyone = await _keep_ids(store)
    await redis.set(SALT_KEY, " ".join(dict.fromkeys([first, *(own if anyone else ()), *others])))
    if anyone:
        await asyncio.sleep(RECHECK_SECONDS)  # Until then a service may meet someone under the old salt.
        await _keep_ids(store)
    return True


async def _keep_ids(store: Store) -> bool:
    people = {each for name in await store.redis.hkeys(OVERRIDES) for each in ID.findall(str(name))}
    for shape in _BY_PERSON:
        people |= {each for name in await keyspace.names(store.redis, shape) for each in ID.findall(name)[:1]}
    for person in people:
        tx = Transaction(store, Origin())
        tx.put(kept_id_key(person), Record())
        await tx.commit()
    return bool(people)


async def match(store: Store, backup: Backup) -> Matches:
    """An id is a one-way hash, so only an account that one side still holds can link two."""
    salts, own = backup.salt().split(), str(await store.redis.get(SALT_KEY) or "").split()
    matches, identities = Matches(), Identities(store)
    if not salts or set(own) <= set(salts):
        return matches
    theirs, accounts = set[str](), set[str]()
    for entry in backup.entries():
        theirs.update(ID.findall(" ".join([entry.name, *(entry.value if entry.name == OVERRIDES else ())])))
        accounts.update(_accounts(entry))
    async for account in _live_accounts(store):
        accounts.add(account)
    named = set[str]()
    for account in accounts:
        try:
            address = Address.parse(account)
        except BadAccount:
            continue
        named.update(hashed(salt, address.channel, address.account) for salt in own + salts)
        for old in theirs & {hashed(salt, address.channel, address.account) for salt in salts}:
            if (new := await identities.person(address.channel, address.account)) != old:
                matches.ids[old] = new
    kept = (ID.findall(name)[0] for name in await keyspace.names(store.redis, kept_id_key("*").name))
    if any([await erased_at(store, each) for each in kept if each not in named and each not in theirs]):
        matches.doubtful = theirs - named
    return matches


def _accounts(entry: Entry | keyspace.Stored) -> Iterator[str]:
    value: Any = entry.value
    if entry.name == ROSTER:
        yield from value
    elif entry.type == "string":
        yield from _ACCOUNT.findall(value)


async def _live_accounts(store: Store) -> AsyncIterator[str]:
    for shape in (*_BY_PERSON, ROSTER):
        async for stored in keyspace.read(store.redis, await keyspace.names(store.redis, shape)):
            for account in _accounts(stored):
                yield account
