"""A student's case. It outlives an erasure; its file, which holds the words, does not."""

from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from owl_core.contracts.events import Origin
from owl_core.contracts.levels import Kind
from owl_core.contracts.records import Record


class Case(Record):
    number: str
    """Empty until it is first saved."""
    person: str
    channel: str
    account: str
    group: str = ""
    """The last that they wrote from. Someone who is not her friend can only be reached through it."""
    kind: Kind = Kind.NONE
    asked: bool = False
    """The student sent /求助."""
    contact: str = ""
    opened: float
    updated: float
    state: Literal["open", "acknowledged", "closed"] = "open"
    handler: str = ""
    awaiting_since: float = 0
    """When the first page that is still unacknowledged went out."""

    @property
    def cause(self) -> Origin:
        """For something that staff do about this student now."""
        return Origin(channel=self.channel, person=self.person, group=self.group)


class Evidence(NamedTuple):
    """What was found, by which rule or model, and in which words."""

    kind: Kind
    reason: str
    text: str
    near_miss: bool = False


class Trigger(BaseModel):
    at: float
    kind: Kind
    reason: str
    text: str


class Note(BaseModel):
    at: float
    by: str
    text: str
    sent: bool = False
    """A message to the student, rather than a note for colleagues."""


class CaseFile(Record):
    triggers: list[Trigger] = Field(default_factory=list)
    notes: list[Note] = Field(default_factory=list)
