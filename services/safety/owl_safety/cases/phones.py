"""Whose phones can be rung, and how each one's last ring went.

An address lets anyone ring its phone, so the addresses have a key of their own, which only safety reads back.
Everything else names a phone by a digest of its address.
"""

import hashlib
from typing import NamedTuple

from pydantic import BaseModel, Field, SecretStr

from owl_core import clock
from owl_core.clock import DAY, MINUTE
from owl_core.contracts.events import Origin, RingDue
from owl_core.contracts.records import Key, Record
from owl_core.store import Store, Transaction
from owl_safety import audit
from owl_safety.cases.messages import address_of, one_line
from owl_safety.lines import staff_name
from owl_safety.pagers import aliyun, ring_providers
from owl_safety.pagers.ring_providers import BadRingAddress, Provider, RingAddress
from owl_safety.pagers.webhooks import Sender
from owl_safety.settings import SafetySettings

SHARED = ""
"""The owner of the entries of SAFETY__RING."""
MAX_EACH = 4
LABEL_CHARS = 20
TEST_SECONDS = 10 * MINUTE
"""A test that could not be made in this time is dropped, so that it startles nobody later."""
RINGS = "owl:safety:rings:"


class Phone(BaseModel):
    id: str
    owner: str
    """A signature."""
    provider: Provider
    label: str = ""
    """What its owner calls it."""


class Phones(Record):
    phones: list[Phone] = Field(default_factory=list)


class RingAddresses(Record):
    urls: dict[str, str] = Field(default_factory=dict, repr=False)
    """The teachers', by id."""


class Rung(BaseModel):
    id: str
    at: float
    case: str


class RingHistory(Record):
    """One phone's."""

    rings: list[Rung] = Field(default_factory=list)
    """The last day's, where the provider counts them."""
    tested_at: float = 0
    """When the provider last took a test."""
    test_asked_at: float = 0
    tried_at: float = 0
    problem: str = ""
    """Why the last ring failed."""


class PhoneState(NamedTuple):
    phone: Phone
    history: RingHistory

    @property
    def state(self) -> str:
        history = self.history
        if history.test_asked_at > max(history.tried_at, clock.now() - TEST_SECONDS):
            return "testing"
        return "failed" if history.problem else "tested" if history.tested_at else "untested"


PHONES = Key("owl:safety:phones", Phones, 3650 * DAY)
ADDRESSES = Key("owl:safety:ring-addresses", RingAddresses, 3650 * DAY)


def history_key(phone: str) -> Key[RingHistory]:
    return Key(RINGS + phone, RingHistory, 400 * DAY)


def id_of(address: RingAddress) -> str:
    """Whoever lists the same phone shares its id, and so its caps."""
    return hashlib.sha256(address.url.encode()).hexdigest()[:12]


def same_person(settings: SafetySettings, one: str, other: str) -> bool:
    """A teacher's QQ account and console login are known to be one person by the name that they share."""
    return staff_name(settings, one) == staff_name(settings, other)


def shared(settings: SafetySettings) -> dict[str, RingAddress]:
    addresses = (ring_providers.operators(url.get_secret_value()) for url in settings.ring)
    return {id_of(each): each for each in addresses}


async def announce_shared(settings: SafetySettings, tx: Transaction) -> None:
    """Only safety is given SAFETY__RING, so it lists those phones where the console can see them."""
    stored = await tx.load(PHONES) or Phones()
    if (phones := _with_shared(stored, settings)) != stored.phones:
        tx.put(PHONES, Phones(phones=phones))


def _with_shared(stored: Phones, settings: SafetySettings) -> list[Phone]:
    listed = [Phone(id=id_, owner=SHARED, provider=each.provider) for id_, each in shared(settings).items()]
    return listed + [each for each in stored.phones if each.owner != SHARED]


async def address(store: Store, settings: SafetySettings, phone: str) -> RingAddress | None:
    if found := shared(settings).get(phone):
        return found
    url = (await store.read(ADDRESSES) or RingAddresses()).urls.get(phone)
    return ring_providers.operators(url) if url else None


async def states(store: Store, settings: SafetySettings) -> list[PhoneState]:
    return await _with_histories(store, settings, (await store.read(PHONES) or Phones()).phones)


async def _with_histories(store: Store, settings: SafetySettings, phones: list[Phone]) -> list[PhoneState]:
    """Without the phones of anyone whose QQ account has left the staff."""
    staff = (None, *settings.staff("on_call", "backup"))
    phones = [each for each in phones if address_of(each.owner) in staff]
    await (tx := Transaction(store, Origin())).fetch(*(history_key(each.id) for each in phones))
    return [PhoneState(each, tx.get(history_key(each.id)) or RingHistory()) for each in phones]


async def check(store: Store | None, settings: SafetySettings) -> list[PhoneState]:
    """As `states`, with the problems that show without ringing. `settings` must hold safety's secrets."""
    phones = _with_shared((await store.read(PHONES) if store else None) or Phones(), settings)
    found = [PhoneState(each, RingHistory()) for each in phones]
    found, sender = await _with_histories(store, settings, phones) if store else found, Sender()
    try:
        for phone, history in found:
            if phone.provider is Provider.TELEPHONE:
                history.problem = aliyun.unset(settings) or history.problem
            elif phone.owner == SHARED:
                url = SecretStr(shared(settings)[phone.id].url)
                history.problem = await sender.send(url, "") or history.problem
    finally:
        await sender.close()
    return found


async def add(
    tx: Transaction, settings: SafetySettings, by: str, owner: str, pasted: str, label: str = ""
) -> Phone:
    """Raises BadRingAddress."""
    given = ring_providers.teachers(pasted, settings)
    stored, label = await _load(tx), one_line(label)[:LABEL_CHARS]
    known = next((each for each in stored.phones if (each.id, each.owner) == (id_of(given), owner)), None)
    phone = known or Phone(id=id_of(given), owner=owner, provider=given.provider, label=label)
    if not known:
        if sum(each.owner == owner for each in stored.phones) >= MAX_EACH:
            raise BadRingAddress("too_many", f"One person may have {MAX_EACH} phones. Remove one first.")
        addresses = await tx.load(ADDRESSES) or RingAddresses()
        tx.put(ADDRESSES, RingAddresses(urls=addresses.urls | {phone.id: given.url}))
        tx.put(PHONES, Phones(phones=[*stored.phones, phone]))
        audit.record(tx, by, "phone.add", owner, phone.provider)
    return phone


async def remove(tx: Transaction, by: str, owner: str, phone: str = "") -> bool:
    """With no `phone`, all of theirs."""
    phones = (await _load(tx)).phones
    kept = [each for each in phones if each.owner != owner or phone not in ("", each.id)]
    if owner == SHARED or kept == phones:
        return False
    urls = (await tx.load(ADDRESSES) or RingAddresses()).urls
    tx.put(ADDRESSES, RingAddresses(urls={each.id: urls[each.id] for each in kept if each.id in urls}))
    tx.put(PHONES, Phones(phones=kept))
    audit.record(tx, by, "phone.remove", owner)
    return True


async def ask_for_test(tx: Transaction, by: str, phone: Phone) -> None:
    """Safety rings it as it would for a case, and `PhoneState.state` says what came of it."""
    history = await tx.load(history_key(phone.id)) or RingHistory()
    history.test_asked_at = clock.now()
    tx.put(history_key(phone.id), history)
    tx.publish(RingDue(cause=Origin(at=history.test_asked_at), phone=phone.id))
    audit.record(tx, by, "phone.test", phone.owner, phone.provider)


async def _load(tx: Transaction) -> Phones:
    return await tx.load(PHONES) or Phones()
