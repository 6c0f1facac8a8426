"""Export and erasure by account. Both go straight to Redis, so they work with every service down."""

import json
from typing import Any

from owl_core import clock
from owl_core.clock import beijing_time
from owl_core.contracts.channels import Address
from owl_core.contracts.events import Origin
from owl_core.contracts.records import index_key, personal_prefix
from owl_core.errors import StartupError
from owl_core.store import Store, Transaction, trace
from owl_core.store.erasure_log import ErasureLog
from owl_core.store.identity import Identities
from owl_core.store.overrides import OVERRIDES, field, person_scope
from owl_core.store.scrubbing import scrub
from owl_gateway.admin import HeldFiles
from owl_memory.admin import say
from owl_ops.config.settings import Settings
from owl_ops.privacy import keyspace
from owl_ops.privacy.search import search_keys
from owl_ops.privacy.survivors import SURVIVORS
from owl_ops.storage.keys import LISTINGS
from owl_safety.admin import audit, finish_screening, masked

EXPORT_FORMAT = 1


class Unscreened(StartupError):
    pass


async def identify(store: Store, account: str) -> tuple[str, str]:
    """The account as its channel writes it, and the person's hashed id. Raises BadAccount."""
    address = Address.parse(account)
    return address.account, await Identities(store).person(address.channel, address.account)


async def is_known(store: Store, account: str) -> bool:
    """Someone who has been erased still is, so that an erasure can be run again. Raises BadAccount."""
    return bool(await keyspace.names(store.redis, f"owl:*{(await identify(store, account))[1]}*"))


async def export_person(settings: Settings, store: Store, account: str, by: str) -> dict[str, Any]:
    """Every key that bears the person's id, so a new kind of record is exported without being listed here."""
    number, person = await identify(store, account)
    names = [
        name for name in await keyspace.names(store.redis, f"owl:*{person}*") if name != index_key(person)
    ]
    held = {
        _label(stored.name, person): {"expires": _date(stored.expires), "value": _readable(stored.value)}
        async for stored in keyspace.read(store.redis, names)
    }
    for path, content in _held_files(settings, account).read(number):
        held[f"held:{path.stem}"] = {"expires": None, "value": content.decode(errors="replace")}
    scope = field(person_scope(person), "")
    overrides = {str(name): value for name, value in (await store.redis.hgetall(OVERRIDES)).items()}
    tx = Transaction(store, Origin())
    audit(tx, by, "privacy.export", masked(number))
    await tx.commit()
    return {
        "format": EXPORT_FORMAT,
        "notice": say("export_head"),
        "contains_ai_generated_text": True,
        "account": number,
        "exported": _date(clock.now()),
        "history_hours": settings.memory.history_hours,
        "records": held,
        "limits": {name.removeprefix(scope): value for name, value in overrides.items() if scope in name},
    }


async def trace_person(store: Store, account: str, by: str) -> list[trace.TracedMessage]:
    """Raises BadAccount."""
    number, person = await identify(store, account)
    tx = Transaction(store, Origin())
    audit(tx, by, "privacy.trace", masked(number))
    await tx.commit()
    return await trace.read(store, person)


async def erase_person(settings: Settings, store: Store, account: str, by: str) -> dict[str, Any]:
    """`files` is done, forbidden or failed; `survivors` maps names in SURVIVORS to their meanings."""
    number, person = await identify(store, account)
    if not await finish_screening(store, person):
        raise Unscreened(
            "Nothing was erased: this person has messages that nobody has screened for danger yet. "
            "Start the safety service, and try again."
        )

    async def erase(tx: Transaction) -> int:
        names = await keyspace.names(store.redis, personal_prefix(person) + "*")
        indexed = {index_key(person), *await store.redis.zrange(index_key(person), 0, -1)}
        tx.erase()
        for name in set(names) - indexed:
            tx.command("DEL", name)
        for listing in LISTINGS:
            async for member, _ in store.redis.zscan_iter(listing, f"{person}.*"):
                tx.command("ZREM", listing, member)
        audit(tx, by, "privacy.erase", masked(number))
        return len(set(names) - {index_key(person)})

    erased = await store.transact(Origin(person=person), erase)
    erased += _held_files(settings, account).erase(number)
    await ErasureLog(settings.data_dir).copy_from(store, person)
    files = await scrub(store.redis, settings.data_dir)
    left = (await search_keys(store, number, person)).survivors
    return {
        "account": masked(number),
        "erased": erased,
        "files": files,
        "survivors": {name: meaning for name, meaning in SURVIVORS.items() if name in left},
    }


def _held_files(settings: Settings, account: str) -> HeldFiles:
    return HeldFiles(settings.data_dir, Address.parse(account).channel)


def _label(name: str, person: str) -> str:
    return name.removeprefix(personal_prefix(person)).removeprefix("owl:").replace(f":{person}", "")


def _readable(value: Any) -> Any:
    if not (isinstance(value, str) and value.startswith("{")):
        return value
    return {name: part for name, part in json.loads(value).items() if name != "rev"}


def _date(at: float | None) -> str | None:
    return beijing_time(at).isoformat(timespec="seconds") if at else None
