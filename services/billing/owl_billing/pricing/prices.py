"""What a call costs. Needs neither Redis nor the ledger."""

from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from owl_billing.pricing.price_file import Period, PriceFile, Rates
from owl_billing.pricing.tariff import Tariff, is_announced, is_peak
from owl_core.clock import time_of
from owl_core.contracts.events import Tokens
from owl_core.files.reloading import Reloading
from owl_core.files.yamlfile import YamlFile, read_good_entries, read_yaml

BUNDLED = Path(__file__).with_name("prices.yaml")
MILLION = 1_000_000
ASSUMED_TOKENS = Tokens(miss=8000, output=1000)
"""Stands in for a call whose usage never arrived: a long prompt, none of it cached, and a long answer."""


@dataclass(frozen=True, slots=True)
class Price:
    cny: Decimal
    tariff: Tariff
    priced: bool
    """False when the model had no price at that time, and `cny` is at the dearest rates known."""


class Prices:
    def __init__(self, bundled: PriceFile, own: PriceFile) -> None:
        self._periods = dict(bundled.models)
        for model, periods in own.models.items():
            self._periods[model] = _overlay(self._periods.get(model, []), periods)
        for alias, model in (bundled.aliases | own.aliases).items():
            self._periods[alias] = _overlay(self._periods[model], own.models.get(alias, []))
        self._holidays = frozenset(moment.date() for moment in bundled.holidays + own.holidays)
        self._dearest = _dearest([bundled, own])

    def price(self, model: str, at: float, tokens: Tokens | None) -> Price:
        """`at` is when the request started. Reasoning is inside `output`, so it adds nothing."""
        tokens = ASSUMED_TOKENS if tokens is None else tokens
        periods = reversed(self._periods.get(model.casefold(), []))
        period = next((period for period in periods if time_of(period.start) <= at), None)
        if period is None:
            return Price(_for_tokens(self._dearest, tokens) or self._dearest.per_request, Tariff.FLAT, False)
        rates: Rates = period
        tariff = Tariff.OFF_PEAK if period.peak else Tariff.FLAT
        if period.peak and is_peak(at, self._holidays):
            rates, tariff = period.peak, Tariff.PEAK
        return Price(_for_tokens(rates, tokens) + rates.per_request, tariff, True)

    def knows_holidays(self, year: int) -> bool:
        return any(day.year == year for day in self._holidays) or is_announced(year)


def load_prices(prices_file: Path | None = None) -> Prices:
    """The bundled prices with the operator's on top. Raises FileFault."""
    if prices_file is None:
        return Prices(read_yaml(BUNDLED, PriceFile), PriceFile())
    return _with_own(YamlFile(prices_file))


def watch_prices(path: Path | None) -> Reloading[Prices]:
    def good_entries() -> Prices:
        return (path and read_good_entries(path, _with_own, depth=2)) or load_prices()

    return Reloading("prices", [path] if path else [], lambda: load_prices(path), good_entries)


def _with_own(source: YamlFile) -> Prices:
    bundled = read_yaml(BUNDLED, PriceFile)
    own = source.parse(PriceFile)
    for alias, model in own.aliases.items():
        if model not in bundled.models and model not in own.models:
            raise source.fault(["aliases", alias], f"aliases.{alias}: no price is listed under {model}")
    return Prices(bundled, own)


def _overlay(under: list[Period], over: list[Period]) -> list[Period]:
    """From the operator's first date on, only the operator's prices apply."""
    return [period for period in under if not over or period.start < over[0].start] + over


def _hit(rates: Rates) -> Decimal:
    return rates.miss if rates.hit is None else rates.hit


def _for_tokens(rates: Rates, tokens: Tokens) -> Decimal:
    return (tokens.hit * _hit(rates) + tokens.miss * rates.miss + tokens.output * rates.output) / MILLION


def _dearest(files: list[PriceFile]) -> Rates:
    every = [period.peak or period for file in files for listed in file.models.values() for period in listed]
    return Rates(
        hit=max(_hit(rates) for rates in every),
        miss=max(rates.miss for rates in every),
        output=max(rates.output for rates in every),
        per_request=max(rates.per_request for rates in every),
    )
