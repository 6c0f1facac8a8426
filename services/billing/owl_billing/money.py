"""Exact amounts. The ledger adds up whole units of 10⁻¹² CNY; everything else is Decimal."""

from decimal import ROUND_HALF_UP, Decimal

UNIT_PLACES = 12


def to_units(cny: Decimal) -> int:
    return int(cny.scaleb(UNIT_PLACES))


def from_units(units: int) -> Decimal:
    return Decimal(units).scaleb(-UNIT_PLACES)


def exact(cny: Decimal) -> str:
    """Every digit, with no exponent and no trailing zeros."""
    return f"{cny.normalize():f}"


def rounded(cny: Decimal) -> str:
    """For people: to the fen, or to two significant digits where that would hide a small amount."""
    places = max(2, 1 - cny.adjusted()) if cny else 2
    return f"{cny.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP):,f}"
