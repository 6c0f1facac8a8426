"""A stream's entries as typed values.

An entry has two fields in Redis: `type`, which is the event's wire name, and `event`, which is its JSON.
"""

import operator
from collections.abc import Iterable
from functools import reduce
from typing import Annotated, Any, Literal

from pydantic import Field, Json, create_model

from owl_core.contracts.events import Event, Frozen


class Entry(Frozen):
    """An entry as such. One that is no more than this could not be read, and becomes a dead letter."""

    id: str
    type: str = ""

    @property
    def person(self) -> str | None:
        return None


class EventEntry(Entry):
    event: Event

    @property
    def person(self) -> str:
        return self.event.cause.person


def entries_of(events: Iterable[type[Event]]) -> Any:
    """The type of one read from a stream that carries these events.

    It falls back on a plain `Entry`, so that one bad entry cannot fail those that were read with it.
    """
    known = Annotated[reduce(operator.or_, map(_entry_of, events)), Field(discriminator="type")]  # type: ignore[valid-type]
    return list[Annotated[known | Entry, Field(union_mode="left_to_right")]]  # type: ignore[valid-type]


def _entry_of(event: type[Event]) -> type[EventEntry]:
    fields: dict[str, Any] = {"type": Literal[event.wire], "event": Annotated[event, Json]}
    return create_model(f"{event.wire}Entry", __base__=EventEntry, **fields)
