"""Who is paged first."""

from pydantic import Field

from owl_core.clock import DAY
from owl_core.contracts.channels import Address
from owl_core.contracts.records import Key, Record
from owl_core.store import Store, Transaction
from owl_safety import audit
from owl_safety.settings import SafetySettings

SHIFT_SECONDS = DAY
"""A forgotten /值班 must not leave one person as the first to be paged for ever."""


class Duty(Record):
    on: dict[str, float] = Field(default_factory=dict)
    """By account, until when."""

    def accounts(self, now: float) -> set[str]:
        return {account for account, until in self.on.items() if now < until}


KEY = Key("owl:safety:duty", Duty, 400 * DAY)


async def on_duty(store: Store, settings: SafetySettings, now: float) -> list[Address]:
    return _listed(await store.read(KEY) or Duty(), settings, now)


async def paged_first(store: Store, settings: SafetySettings, now: float) -> list[Address]:
    return await on_duty(store, settings, now) or settings.staff("on_call")


async def change(
    tx: Transaction, settings: SafetySettings, who: Address, now: float, *, on: bool
) -> list[Address]:
    """Returns who is on duty afterwards."""
    duty = await tx.load(KEY) or Duty()
    duty.on = {account: until for account, until in duty.on.items() if now < until and account != who.account}
    if on:
        duty.on[who.account] = now + SHIFT_SECONDS
    tx.put(KEY, duty)
    audit.record(tx, who.signature, "duty.on" if on else "duty.off")
    return _listed(duty, settings, now)


def _listed(duty: Duty, settings: SafetySettings, now: float) -> list[Address]:
    accounts = duty.accounts(now)
    return [each for each in settings.staff("on_call", "backup") if each.account in accounts]
