"""What a visitor's page shows. It is kept in a personal key, so an erasure takes it too."""

from collections.abc import Iterable, Sequence

from owl_core.contracts.events import Frozen, MessageKind
from owl_core.contracts.records import Key, Record, personal_key

MAX_ENTRIES = 100
MAX_CHARS = 12_000
STUDENT = "student"


class Entry(Frozen):
    id: str
    kind: str
    """A MessageKind, or STUDENT."""
    text: str
    cause: str = ""
    """The gateway's own id for the student's message that this is, or answers."""
    at: float = 0
    in_episode: bool = False
    ends_talk: bool = False
    choices: tuple[str, ...] = ()

    @property
    def author(self) -> str:
        return {STUDENT: STUDENT, MessageKind.HUMAN: "person"}.get(self.kind, "owl")


class Transcript(Record):
    entries: tuple[Entry, ...] = ()

    def find(self, entry_id: str) -> Entry | None:
        return next((each for each in self.entries if each.id == entry_id), None)

    def add(self, new: Iterable[Entry]) -> None:
        """One that is there already, such as a resent hotline, keeps its place."""
        entries = [*self.entries, *(each for each in new if not self.find(each.id))][-MAX_ENTRIES:]
        while len(entries) > 1 and sum(len(each.text) for each in entries) > MAX_CHARS:
            del entries[0]
        self.entries = tuple(entries)


def transcript_key(person: str, seconds: float) -> Key[Transcript]:
    return personal_key(person, "web-transcript", Transcript, seconds)


def is_talking(entries: Sequence[Entry]) -> bool:
    """A person wrote, and she has not said since that they have gone."""
    turns = [each for each in entries if each.kind == MessageKind.HUMAN or each.ends_talk]
    return bool(turns) and not turns[-1].ends_talk
