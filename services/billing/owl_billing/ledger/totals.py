"""Sums of calls, and the daily rows that they are made from."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple, TypeVar

from owl_billing.money import from_units

K = TypeVar("K", bound=Hashable)


class DailyRow(NamedTuple):
    date: str
    model: str
    purpose: str
    tariff: str
    known: bool
    priced: bool
    calls: int
    hit: int
    miss: int
    output: int
    reasoning: int
    cost: int


@dataclass(frozen=True)
class Totals:
    calls: int
    in_hit: int
    in_miss: int
    out: int
    """Reasoning included."""
    out_think: int
    cost_cny: Decimal
    """The price of the calls whose tokens are known."""
    unpriced_calls: int
    unpriced_cny: Decimal
    """The part of `cost_cny` that is at the dearest rates known, for want of a price."""
    unknown_calls: int
    unknown_cny: Decimal
    """An allowance for calls whose usage never arrived, on top of `cost_cny`."""

    @property
    def counted_cny(self) -> Decimal:
        """What the budget sees."""
        return self.cost_cny + self.unknown_cny


def total(rows: list[DailyRow]) -> Totals:
    return Totals(
        calls=sum(row.calls for row in rows),
        in_hit=sum(row.hit for row in rows),
        in_miss=sum(row.miss for row in rows if row.known),
        out=sum(row.output for row in rows if row.known),
        out_think=sum(row.reasoning for row in rows),
        cost_cny=from_units(sum(row.cost for row in rows if row.known)),
        unpriced_calls=sum(row.calls for row in rows if not row.priced),
        unpriced_cny=from_units(sum(row.cost for row in rows if row.known and not row.priced)),
        unknown_calls=sum(row.calls for row in rows if not row.known),
        unknown_cny=from_units(sum(row.cost for row in rows if not row.known)),
    )


def total_by(rows: Iterable[DailyRow], key: Callable[[DailyRow], K]) -> dict[K, Totals]:
    groups: dict[K, list[DailyRow]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return {name: total(group) for name, group in groups.items()}


def dearest_first(totals: dict[K, Totals]) -> dict[K, Totals]:
    return dict(sorted(totals.items(), key=lambda item: -item[1].counted_cny))
