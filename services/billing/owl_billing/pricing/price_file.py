"""The shape of a price file, bundled or the operator's."""

import re
from collections import Counter
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

from owl_core.clock import BEIJING
from owl_core.text import fold, narrow

ALWAYS = datetime(1970, 1, 2, tzinfo=BEIJING)
MAX_PRICE = 10_000
PRICE_PLACES = 6
"""Per million tokens, this makes every cost a whole number of the ledger's units."""

_YEAR_FIRST = re.compile(r"^(\d{4})[-/.年](\d{1,2})[-/.月](\d{1,2})日?")


def _narrow(value: Any) -> Any:
    return narrow(value).strip() if isinstance(value, str) else value


def _model_name(name: str) -> str:
    return fold(name).strip()


def _moment(value: Any) -> datetime:
    text = _YEAR_FIRST.sub(lambda day: f"{day[1]}-{day[2]:0>2}-{day[3]:0>2}", _narrow(str(value)))
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError("write it as 2027-01-31, or as 2027-01-31 12:00 in Beijing time") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=BEIJING)


Amount = Annotated[Decimal, Field(ge=0, le=MAX_PRICE, decimal_places=PRICE_PLACES), BeforeValidator(_narrow)]
Moment = Annotated[datetime, BeforeValidator(_moment)]
ModelName = Annotated[str, Field(min_length=1), AfterValidator(_model_name)]


class _Shape(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Rates(_Shape):
    hit: Amount | None = None
    """The price of a miss, if the provider has no cache discount."""
    miss: Amount = Decimal(0)
    output: Amount = Decimal(0)
    per_request: Amount = Decimal(0)

    @model_validator(mode="after")
    def _nothing_is_free_by_omission(self) -> Self:
        given = self.model_fields_set & set(Rates.model_fields)
        if given != {"per_request"} and not given >= {"miss", "output"}:
            raise ValueError("give both miss and output (0 if free), or per_request alone")
        return self


class Period(Rates):
    start: Moment = Field(ALWAYS, alias="from")
    peak: Rates | None = None

    @model_validator(mode="after")
    def _peak_is_whole(self) -> Self:
        for name in ("miss", "output", "per_request"):
            if self.peak and getattr(self, name) and name not in self.peak.model_fields_set:
                raise ValueError(f"peak needs its own {name}")
        return self


def _in_order(periods: list[Period]) -> list[Period]:
    if len({period.start for period in periods}) < len(periods):
        raise ValueError("two prices start at the same time; give each its own `from`")
    return sorted(periods, key=lambda period: period.start)


class PriceFile(_Shape):
    models: dict[ModelName, Annotated[list[Period], Field(min_length=1), AfterValidator(_in_order)]] = {}
    aliases: dict[ModelName, ModelName] = {}
    holidays: list[Moment] = []

    @field_validator("models", "aliases", mode="before")
    @classmethod
    def _no_name_twice(cls, listed: Any) -> Any:
        names = Counter(_model_name(str(name)) for name in listed) if isinstance(listed, dict) else {}
        if twice := [name for name, count in names.items() if count > 1]:
            raise ValueError(f"{twice[0]} appears twice; capital letters make no difference")
        return listed
