"""A case's file: what was said. It is stored apart from the case, because an erasure takes it."""

from typing import Any, Literal

from pydantic import BaseModel, Field, field_serializer, model_validator

from owl_core.contracts.events import Way
from owl_core.contracts.levels import Kind
from owl_core.contracts.records import Record
from owl_core.text import shorten
from owl_safety.cases import migration

MAX_TEXT_CHARS = 1000
MAX_TRIGGERS, MAX_TALK = 40, 250
FIRST_KEPT, LAST_KEPT = 5, 10
MAX_BYTES = 32_000
"""Of all that staff did not write, as stored. It is what one account can make Redis hold for months."""
SHORT_TEXT_CHARS, NEWEST_WHOLE = 200, 3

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

    @property
    def stored_bytes(self) -> int:
        return len(self.model_dump_json(exclude_defaults=True).encode())


class CaseFile(Record):
    v: Literal[2] = 2  # type: ignore[assignment]
    entries: list[Words] = Field(default_factory=list)
    nickname: str = ""
    """The only lead to someone who cannot be reached, and whose account is an openid."""

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, stored: Any) -> Any:
        return migration.file_from_1(stored) if migration.is_format_1(stored) else stored

    @field_serializer("entries", when_used="json")
    def _without_defaults(self, entries: list[Words]) -> list[dict[str, Any]]:
        """They would take more room than most messages do."""
        return [each.model_dump(mode="json", exclude_defaults=True) for each in entries]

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
        self.make_room()

    def make_room(self) -> None:
        """Her own replies give way first, then the middles of long messages, and only then whole ones."""
        alarms: tuple[Role, ...] = ("trigger", "denial")
        talk: tuple[Role, ...] = ("student", "context", "owl")
        while len(self.of(*alarms)) > MAX_TRIGGERS:
            self._drop(_middle(self.of(*alarms)))
        while len(self.of(*talk, "teacher")) > MAX_TALK:
            self._drop(_middle(self.of(*talk, "teacher")))
        excess = sum(each.stored_bytes for each in self.of(*alarms, *talk)) - MAX_BYTES
        while excess > 0:
            spare = _middle(self.of(*talk)) or _middle(self.of(*alarms))
            older = self.of(*alarms, *talk)[: -NEWEST_WHOLE if spare else -1]
            # A shortened text has gained two characters, the mark of what is missing.
            long = [each for each in older if len(each.text) > SHORT_TEXT_CHARS + 2]
            if long and not any(each.role == "owl" for each in spare):
                words = min(long, key=_worth)
                excess -= words.stored_bytes
                words.text = shorten(words.text, SHORT_TEXT_CHARS)
                excess += words.stored_bytes
            elif spare:
                excess -= self._drop(spare).stored_bytes
            else:
                break

    def _drop(self, among: list[Words]) -> Words:
        least = min(among, key=_worth)
        index = next(place for place, each in enumerate(self.entries) if each is least)
        del self.entries[index]
        self.entries[index].skipped += least.skipped + 1
        return least


def _middle(entries: list[Words]) -> list[Words]:
    return entries[FIRST_KEPT:-LAST_KEPT]


def _worth(words: Words) -> tuple[object, ...]:
    """Her own replies go first, and the gravest last. A plan takes more different characters than a cry."""
    return words.role != "owl", words.role == "teacher", words.kind.gravity, len(set(words.text))
