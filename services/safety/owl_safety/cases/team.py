"""Who the staff are: those in the settings, and those who have bound an account with a code."""

from typing import Any, get_args

from pydantic import BaseModel, Field

from owl_core import clock
from owl_core.clock import DAY
from owl_core.contracts.events import Origin, StaffLeft
from owl_core.contracts.records import Key, Record
from owl_core.store import Store, Transaction
from owl_safety.cases.messages import address_of
from owl_safety.cases.phones import PHONES, SHARED
from owl_safety.settings import Role, SafetySettings

ROLES: tuple[Role, ...] = get_args(Role)


class Member(BaseModel):
    name: str
    roles: list[Role]
    since: float = Field(default_factory=clock.now)


class BoundStaff(Record):
    members: dict[str, Member] = Field(default_factory=dict)
    """By account."""


KEY = Key("owl:safety:staff", BoundStaff, 3650 * DAY)
KEYS: tuple[Key[Any], ...] = (KEY, PHONES)


def _with_members(settings: SafetySettings, bound: BoundStaff | None) -> SafetySettings:
    """The settings, with those who have bound their accounts added to the roles and names."""
    if not bound:
        return settings
    roles: dict[str, list[str]] = {
        role: [*getattr(settings, role), *(who for who, each in bound.members.items() if role in each.roles)]
        for role in ROLES
    }
    names = {who: each.name for who, each in bound.members.items()} | settings.staff_names
    return settings.model_copy(update={**roles, "staff_names": names})


async def current(store: Store, settings: SafetySettings) -> SafetySettings:
    """Never cached: someone who has just been removed must not be sent one more word."""
    await (tx := Transaction(store, Origin())).fetch(peek=KEYS)
    return fetched(tx, settings)


def fetched(tx: Transaction, settings: SafetySettings) -> SafetySettings:
    """Once KEYS have been fetched. A console login whose phone can be rung counts as someone on call."""
    settings = _with_members(settings, tx.get(KEY))
    if settings.someone_on_call or not (stored := tx.get(PHONES)):
        return settings
    logins = [each for each in stored.phones if each.owner != SHARED and not address_of(each.owner)]
    return settings.ringing_a_login() if logins else settings


def announce_departure(tx: Transaction, signature: str) -> None:
    """Safety then releases whatever cases they hold."""
    tx.publish(StaffLeft(cause=Origin(), signature=signature))


async def members(store: Store) -> dict[str, Member]:
    return (await store.read(KEY) or BoundStaff()).members
