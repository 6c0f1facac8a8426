"""Who the staff are: those in the settings, and those who have bound an account with a code."""

import time
from typing import get_args

from pydantic import BaseModel, Field

from owl_core.clock import DAY
from owl_core.contracts.records import Key, Record
from owl_core.store import Store
from owl_safety.settings import Role, SafetySettings

ROLES: tuple[Role, ...] = get_args(Role)
REFRESH_SECONDS = 0.5


class Member(BaseModel):
    name: str
    roles: list[Role]
    since: float = Field(default_factory=time.time)


class BoundStaff(Record):
    members: dict[str, Member] = Field(default_factory=dict)
    """By account."""


KEY = Key("owl:safety:staff", BoundStaff, 3650 * DAY)


class Staff:
    """The settings, with those who have bound their accounts added to the roles and names."""

    def __init__(self, store: Store, settings: SafetySettings) -> None:
        self._store, self._settings, self._current = store, settings, settings
        self._read_at = -REFRESH_SECONDS

    async def current(self) -> SafetySettings:
        if time.monotonic() - self._read_at >= REFRESH_SECONDS:
            bound, settings = await members(self._store), self._settings
            roles: dict[str, list[str]] = {
                role: [*getattr(settings, role), *(who for who, each in bound.items() if role in each.roles)]
                for role in ROLES
            }
            names = {who: each.name for who, each in bound.items()} | settings.staff_names
            self._current = settings.model_copy(update={**roles, "staff_names": names})
            self._read_at = time.monotonic()
        return self._current

    def forget(self) -> None:
        self._read_at = -REFRESH_SECONDS


async def members(store: Store) -> dict[str, Member]:
    return (await store.read(KEY) or BoundStaff()).members
