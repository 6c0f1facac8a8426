"""Who is paged first: the weekly rota, its overrides, and /值班."""

from datetime import timedelta
from itertools import pairwise
from typing import Annotated

from pydantic import BaseModel, Field

from owl_core.clock import DAY, MINUTE, beijing_time, time_of
from owl_core.contracts.channels import Address
from owl_core.contracts.records import Key, Record
from owl_core.store import Store, Transaction
from owl_safety import audit
from owl_safety.settings import SafetySettings

SHIFT_SECONDS = DAY
"""A forgotten /值班 must not leave one person as the first to be paged for ever."""
WEEK = 7 * DAY
MAX_ENTRIES = 200

Minute = Annotated[int, Field(ge=0, lt=24 * 60)]


class Span(BaseModel):
    account: str
    start: float
    end: float


class Shift(BaseModel):
    """Every week, in Beijing time. One that ends no later than it starts ends on the next day."""

    account: str
    weekday: Annotated[int, Field(ge=0, le=6)]
    start: Minute
    end: Minute

    def spans(self, around: float) -> list[Span]:
        """Last week's, this week's and next week's."""
        today = beijing_time(around).replace(hour=0, minute=0, second=0, microsecond=0)
        start = time_of(today + timedelta(days=self.weekday - today.weekday(), minutes=self.start))
        length = (self.end - self.start) * MINUTE % DAY or DAY
        starts = (start - WEEK, start, start + WEEK)
        return [Span(account=self.account, start=each, end=each + length) for each in starts]


class Duty(Record):
    on: dict[str, float] = Field(default_factory=dict)
    """By account, until when."""
    off: dict[str, float] = Field(default_factory=dict)
    """Those who have left a shift early."""
    shifts: list[Shift] = Field(default_factory=list)
    overrides: list[Span] = Field(default_factory=list)
    """While one lasts, the weekly shifts do not apply."""

    def scheduled(self, at: float) -> list[Span]:
        weekly = [span for shift in self.shifts for span in shift.spans(at)]
        return _holding(self.overrides, at) or _holding(weekly, at)

    def people(self, settings: SafetySettings, at: float) -> list[Address]:
        accounts = {span.account for span in self.scheduled(at) if at >= self.off.get(span.account, 0)}
        accounts |= {account for account, until in self.on.items() if at < until}
        return [each for each in settings.staff("on_call", "backup") if each.account in accounts]

    def gaps(self, settings: SafetySettings, now: float) -> list[tuple[float, float]]:
        """When nobody is on duty in the coming week."""
        spans = [*self.overrides, *(span for shift in self.shifts for span in shift.spans(now))]
        edges = {
            *self.on.values(),
            *self.off.values(),
            *(at for each in spans for at in (each.start, each.end)),
        }
        gaps: list[tuple[float, float]] = []
        for start, end in pairwise(sorted({now, now + WEEK, *(at for at in edges if now < at < now + WEEK)})):
            if not self.people(settings, start):
                gaps.append((gaps.pop()[0] if gaps and gaps[-1][1] == start else start, end))
        return gaps


def _holding(spans: list[Span], at: float) -> list[Span]:
    return [span for span in spans if span.start <= at < span.end]


KEY = Key("owl:safety:duty", Duty, 3650 * DAY)


async def read(store: Store) -> Duty:
    return await store.read(KEY) or Duty()


async def paged_first(store: Store, settings: SafetySettings, now: float) -> list[Address]:
    return (await read(store)).people(settings, now) or settings.staff("on_call")


async def edit(tx: Transaction, now: float) -> Duty:
    """Without what is over, for `save`."""
    duty = await tx.load(KEY) or Duty()
    duty.on, duty.off = (
        {who: until for who, until in each.items() if now < until} for each in (duty.on, duty.off)
    )
    duty.overrides = [span for span in duty.overrides if now < span.end]
    return duty


def save(tx: Transaction, by: str, duty: Duty, action: str) -> None:
    tx.put(KEY, duty)
    audit.record(tx, by, f"duty.{action}")


async def change(
    tx: Transaction, settings: SafetySettings, who: Address, now: float, *, on: bool
) -> list[Address]:
    """Returns who is on duty afterwards."""
    duty, account = await edit(tx, now), who.account
    duty.on.pop(account, None)
    duty.off.pop(account, None)
    if on:
        duty.on[account] = now + SHIFT_SECONDS
    elif ends := [span.end for span in duty.scheduled(now) if span.account == account]:
        duty.off[account] = max(ends)
    save(tx, who.signature, duty, "on" if on else "off")
    return duty.people(settings, now)
