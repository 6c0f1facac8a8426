"""Limits, budgets and blocks that change live, for everyone, one group or one person."""

from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter, ValidationError

from owl_core import clock
from owl_core.contracts.channels import Address, BadAccount
from owl_core.contracts.events import LimitsChanged, Origin
from owl_core.settings import QQAccount
from owl_core.store import Store, Transaction
from owl_core.store.identity import Identities
from owl_core.store.overrides import (
    EVERYONE,
    OVERRIDES,
    REFRESH_SECONDS,
    Overrides,
    field,
    group_scope,
    person_scope,
)
from owl_core.text import narrow
from owl_safety import audit
from owl_safety.settings import InForce, Limits

NAMES = tuple(Limits.model_fields)
TOTALS = ("global_per_minute", "daily_budget_cny", "monthly_budget_cny")
"""Set for a group or a person, these cap that scope's own total, beside the cap on everyone's."""
_LABEL = "label"


class BadLimit(ValueError):
    """The message says what is wrong and what would be right."""


@dataclass(frozen=True)
class Scope:
    id: str = EVERYONE
    label: str = EVERYONE
    """Shown to operators. A person's is masked, because a block outlives their erasure."""

    @classmethod
    async def of(cls, identities: Identities, *, group: str = "", person: str = "") -> "Scope":
        if group and person:
            raise BadLimit("Give a group or a person, not both.")
        if group:
            return cls(group_scope(_number(group)), f"group {_number(group)}")
        if person:
            try:
                address = Address.parse(person)
            except BadAccount as error:
                raise BadLimit(str(error)) from None
            person_id = await identities.person(address.channel, address.account)
            return cls(person_scope(person_id), f"person {audit.masked(address.account)}")
        return cls()


@dataclass(frozen=True)
class Override:
    scope: Scope
    name: str
    value: str


class LiveLimits:
    def __init__(self, store: Store, defaults: Limits) -> None:
        self._store, self.defaults = store, defaults
        self._overrides = Overrides(store)

    async def in_force(self, cause: Origin) -> InForce:
        values = await self._overrides.current()
        if not values:
            return InForce(self.defaults, {EVERYONE: self.defaults})
        merged: dict[str, Any] = dict(self.defaults)
        totals, blocked = {}, False
        for scope in scopes_of(cause):
            own = {name: values[field(scope, name)] for name in NAMES if field(scope, name) in values}
            merged |= own
            blocked |= own.get("blocked") == "true"
            unset = dict(self.defaults) if scope == EVERYONE else dict.fromkeys(TOTALS, 0)
            totals[scope] = Limits.model_validate(unset | own)
        return InForce(Limits.model_validate(merged | {"blocked": blocked}), totals)

    async def overrides(self) -> list[Override]:
        values = {
            str(name): str(value) for name, value in (await self._store.redis.hgetall(OVERRIDES)).items()
        }
        found = []
        for key, value in sorted(values.items()):
            scope, _, name = key.rpartition("/")
            if name in NAMES:
                found.append(Override(Scope(scope, values.get(field(scope, _LABEL), scope)), name, value))
        return found

    async def for_everyone(self) -> Limits:
        changed = {each.name: each.value for each in await self.overrides() if each.scope.id == EVERYONE}
        return Limits.model_validate(dict(self.defaults) | changed)

    async def change(self, tx: Transaction, by: str, scope: Scope, name: str, value: str) -> None:
        name = _name(name)
        try:
            parsed = getattr(Limits.model_validate({name: narrow(value).strip()}), name)
        except ValidationError as error:
            raise BadLimit(f"{name}: {error.errors()[0]['msg']}.") from None
        text = str(parsed).lower()
        tx.command("HSET", OVERRIDES, field(scope.id, name), text, field(scope.id, _LABEL), scope.label)
        audit.record(tx, by, "limit.set", scope.label, f"{name}={text}")
        _announce(tx)

    async def reset(self, tx: Transaction, by: str, scope: Scope, name: str = "") -> None:
        """Back to the settings: one name, or all of the scope's."""
        names = [_name(name)] if name else list(NAMES)
        if all(each.name in names for each in await self.overrides() if each.scope.id == scope.id):
            names.append(_LABEL)
        tx.command("HDEL", OVERRIDES, *(field(scope.id, each) for each in names))
        audit.record(tx, by, "limit.reset", scope.label, name)
        _announce(tx)


def _announce(tx: Transaction) -> None:
    """Once every replica has read the new limits."""
    tx.schedule("limits", clock.now() + REFRESH_SECONDS, LimitsChanged(cause=Origin()))


def scopes_of(cause: Origin) -> list[str]:
    """Widest first."""
    return [EVERYONE, *([group_scope(cause.group)] if cause.group else []), person_scope(cause.person)]


def _name(text: str) -> str:
    name = narrow(text).strip().lower().replace("-", "_")
    if name not in NAMES:
        raise BadLimit(f"{text} is not a limit. Choose from: {', '.join(NAMES)}.")
    return name


def _number(text: str) -> str:
    try:
        return TypeAdapter[str](QQAccount).validate_python(text)
    except ValidationError:
        raise BadLimit("A group number is digits only, unless it is an openid.") from None
