"""A case's file: what was said. It is stored apart from the case, because an erasure takes it."""

from typing import Any, Literal

from pydantic import BaseModel, Field, model_validator

from owl_core.contracts.events import Way
from owl_core.contracts.levels import Kind
from owl_core.contracts.records import Record
from owl_core.text import shorten
from owl_safety.cases import migration

MAX_TEXT_CHARS = 1000
MAX_TRIGGERS, MAX_TALK = 40, 250
FIRST_KEPT, LAST_KEPT = 5, 10

Role = Literal["trigger", "denial", "student", "context", "owl", "teacher", "note"]
"""`trigger` is what raised an alarm, `context` came just before one, and `note` is for colleagues only."""
Delivery = Literal["", "waiting", "sent", "unconfirmed", "failed"]
_STUDENTS: tuple[Role, ...] = ("trigger", "denial", "student", "context")


class Words(BaseModel):
    at: float
    role: Role
    text: str
    place: int = 0
    """Counts the student's messages in the order that they were filed, to tell which a teacher has seen."""
    kind: Kind = Kind.NONE
    reason: str = ""
    by: str = ""
    id: str = ""
    delivery: Delivery = ""
    way: Way = ""
    skipped: int = 0
    """How many just before it were left out for lack of room."""

    @property
    def from_student(self) -> bool:
        return self.role in _STUDENTS


class CaseFile(Record):
    v: Literal[2] = 2  # type: ignore[assignment]
    entries: list[Words] = Field(default_factory=list)
    nickname: str = ""
    """The only lead to someone who cannot be reached, and whose account is an openid."""

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, stored: Any) -> Any:
        return migration.file_from_1(stored) if migration.is_format_1(stored) else stored

    def of(self, *roles: Role) -> list[Words]:
        return [each for each in self.entries if each.role in roles]

    def find(self, id_: str) -> Words | None:
        return next((each for each in self.entries if id_ and each.id == id_), None)

    def add(self, words: Words) -> None:
        """Staff's notes are all kept. Alarms and talk have separate room, so neither ousts the other."""
        if words.from_student:
            same_message = [each for each in self.entries if each.from_student and each.at == words.at]
            if words.role != "trigger" and any(words.text in each.text for each in same_message):
                return
            # A message is filed again, in place of itself, when a second opinion finds danger in it.
            for each in same_message:
                if each.text in words.text and each.kind.gravity <= words.kind.gravity:
                    self.entries.remove(each)
                    words.skipped += each.skipped
        words.text = shorten(words.text, MAX_TEXT_CHARS)
        self.entries.append(words)
        self._make_room(self.of("trigger", "denial"), MAX_TRIGGERS)
        self._make_room(self.of("student", "context", "owl", "teacher"), MAX_TALK)

    def _make_room(self, entries: list[Words], most: int) -> None:
        if len(entries) > most:
            index = self.entries.index(min(entries[FIRST_KEPT:-LAST_KEPT], key=_worth))
            dropped = self.entries.pop(index)
            self.entries[index].skipped += dropped.skipped + 1


def _worth(words: Words) -> tuple[object, ...]:
    """Her own replies go first, and the gravest last. A plan takes more different characters than a cry."""
    return words.role != "owl", words.role == "teacher", words.kind.gravity, len(set(words.text))
