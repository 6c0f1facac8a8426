"""One row of the ledger, and how a usage event becomes one."""

from typing import NamedTuple

from owl_billing.money import to_units
from owl_billing.pricing.prices import Prices
from owl_core.clock import beijing_date
from owl_core.contracts.events import Tokens, Usage

MAX_NAME_CHARS = 100
MAX_TOKENS = 10_000_000
"""No call is this large. A call with a count above it, or below zero, is recorded as unknown."""


class Call(NamedTuple):
    attempt: str
    at: float
    date: str
    cause: str
    model: str
    purpose: str
    tariff: str
    known: bool
    priced: bool
    hit: int
    miss: int
    """For a call that is not known, this and `output` are its estimated size, or 0 if it has none."""
    output: int
    reasoning: int
    cost: int
    """In the units of money.py. For a call that is not known or not priced, a cautious estimate."""

    def priced_by(self, prices: Prices) -> "Call":
        tokens = Tokens(hit=self.hit, miss=self.miss, output=self.output)
        price = prices.price(self.model, self.at, tokens if self.known or self.miss else None)
        return self._replace(tariff=price.tariff.value, priced=price.priced, cost=to_units(price.cny))


def _if_possible(tokens: Tokens | None) -> Tokens | None:
    return tokens if tokens and all(0 <= count <= MAX_TOKENS for _, count in tokens) else None


def call_of(usage: Usage, prices: Prices) -> Call:
    reported = _if_possible(usage.tokens)
    tokens = reported or _if_possible(usage.at_most)
    model = "".join(filter(str.isprintable, usage.model[:MAX_NAME_CHARS]))
    price = prices.price(model, usage.at, tokens)
    counts = tokens or Tokens()
    return Call(
        attempt=usage.attempt,
        at=usage.at,
        date=beijing_date(usage.at),
        cause=usage.cause.id,
        model=model,
        purpose=usage.purpose.value,
        tariff=price.tariff.value,
        known=reported is not None,
        priced=price.priced,
        hit=counts.hit,
        miss=counts.miss,
        output=counts.output,
        reasoning=counts.reasoning,
        cost=to_units(price.cny),
    )
