"""A student's case. It outlives an erasure; its file, which holds the words, does not."""

from enum import StrEnum, auto
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, Field, model_validator

from owl_core.contracts.events import Origin, Way
from owl_core.contracts.levels import Kind
from owl_core.contracts.records import Record
from owl_core.text import shorten

MAX_TEXT_CHARS = 1000
MAX_TRIGGERS, FIRST_KEPT, LAST_KEPT = 40, 5, 10
MAX_NOTES = 100
MAX_LINES = 150
MAX_LOG = 40


class Phase(StrEnum):
    NONE = auto()
    LISTED = auto()
    """It waits for the digest."""
    PAGED = auto()
    HELD = auto()
    TALKING = auto()
    """The student's messages go to whoever holds it."""


class CaseOutcome(StrEnum):
    FALSE_ALARM = auto()
    TALKED = auto()
    TEACHER_TOLD = auto()
    GUARDIAN_TOLD = auto()
    REFERRED = auto()
    REPORTED = auto()
    WATCHING = auto()


class LogEntry(BaseModel):
    """Something that OWL or staff did. It holds no words."""

    at: float
    what: str
    by: str = ""


class Case(Record):
    number: str
    """Empty until it is first saved."""
    person: str
    channel: str
    account: str
    group: str = ""
    """The last that they wrote from. Someone who is not her friend can only be reached through it."""
    unreachable: bool = False
    """They have spoken in a group, and no private message is known to reach them."""
    kind: Kind = Kind.NONE
    asked: bool = False
    """The student sent /求助."""
    abuse: bool = False
    """It was spoken of, though `kind` may be something graver."""
    contact: str = ""
    opened: float
    updated: float
    """When the student last added something alarming, or asked for a person; or when it was closed."""
    state: Literal["open", "acknowledged", "closed"] = "open"
    handler: str = ""
    awaiting_since: float = 0
    """When the first page that is still unanswered went out."""
    repeats: int = 0
    """Of that page."""
    seen: list[Kind] = Field(default_factory=list)
    """The alarming kinds since the last quiet half hour."""
    alarmed_at: float = 0
    paged_at: float = 0
    """This and the next two are first times."""
    taken_at: float = 0
    first_word_at: float = 0
    acted_at: float = 0
    """When the holder last did anything."""
    suspected: Kind = Kind.NONE
    """What would be paged, while the second opinion has yet to say."""
    told_unanswered: bool = False
    talking: bool = False
    talk_since: float = 0
    wrote_at: float = 0
    """When a teacher last wrote to the student."""
    introduced: str = ""
    """The teacher whom the student knows to be there."""
    waiting_since: float = 0
    """The student's first message that no teacher has answered."""
    outcomes: list[CaseOutcome] = Field(default_factory=list)
    remind_at: float = 0
    log: list[LogEntry] = Field(default_factory=list)

    @model_validator(mode="after")
    def _begin_episode(self) -> Self:
        """Format 1 began without episodes."""
        if "seen" not in self.model_fields_set:
            if self.kind.level.is_crisis:
                self.seen, self.alarmed_at = [self.kind], self.updated
            self.paged_at = self.opened if self.kind.pages or self.asked or self.awaiting_since else 0
        return self

    @classmethod
    def begin(cls, number: str, cause: Origin, account: str, now: float) -> Self:
        """In no phase yet: its first signal opens it."""
        who = cause.model_dump(include={"person", "channel", "group"})
        who["unreachable"] = bool(cause.group) and not cause.capabilities.reaches_members
        return cls(number=number, account=account, state="closed", opened=now, updated=now, seen=[], **who)

    @property
    def cause(self) -> Origin:
        """For something that staff do about this student now."""
        return Origin(channel=self.channel, person=self.person, group=self.group)

    @property
    def phase(self) -> Phase:
        if self.state == "acknowledged":
            return Phase.TALKING if self.talking else Phase.HELD
        if self.state == "open":
            return Phase.PAGED if self.paged_at else Phase.LISTED
        return Phase.NONE

    @property
    def holder(self) -> str:
        return self.handler if self.state == "acknowledged" else ""

    @property
    def needs_us(self) -> bool:
        return self.state == "open" or bool(self.holder and (self.awaiting_since or self.waiting_since))

    @property
    def owes_a_report(self) -> bool:
        """School staff must report suspected abuse to the police."""
        settled = {CaseOutcome.REPORTED, CaseOutcome.FALSE_ALARM} & set(self.outcomes)
        return (self.abuse or self.kind.is_abuse) and not settled

    def enter(self, phase: Phase, now: float) -> None:
        self.talk_since = self.talk_since if self.talking else now
        self.talking = phase is Phase.TALKING
        self.state = "closed" if phase is Phase.NONE else "acknowledged" if phase in HELD_PHASES else "open"
        if phase is Phase.PAGED:
            self.paged_at = self.paged_at or now

    def record(self, now: float, what: str, by: str = "") -> None:
        log = [*self.log, LogEntry(at=now, what=what, by=by)]
        self.log = log[:FIRST_KEPT] + log[FIRST_KEPT:][FIRST_KEPT - MAX_LOG :]


HELD_PHASES = (Phase.HELD, Phase.TALKING)


class Evidence(NamedTuple):
    """What was found, by which rule or model, and in which words."""

    kind: Kind
    reason: str
    text: str
    near_miss: bool = False
    score: float = 1
    unsure: bool = False
    small_talk: bool = False
    signs: tuple[tuple[str, float], ...] = ()


BUILDING = "building"
"""The reason of a message that is alarming only with those before it."""
DENIAL = "denial"
"""The reason of a message that takes back an alarming one."""


class Trigger(BaseModel):
    at: float
    kind: Kind
    reason: str
    text: str
    skipped: int = 0
    """How many just before it were dropped for lack of room."""


Delivery = Literal["", "waiting", "sent", "unconfirmed", "failed"]


class Note(BaseModel):
    at: float
    by: str
    text: str
    sent: bool = False
    """A message to the student, rather than a note for colleagues."""
    id: str = ""
    delivery: Delivery = ""
    way: Way = ""


class Line(BaseModel):
    at: float
    role: Literal["context", "student", "owl"]
    """What came just before an alarming message, an answer to a teacher, or her reply."""
    text: str


class CaseFile(Record):
    triggers: list[Trigger] = Field(default_factory=list)
    notes: list[Note] = Field(default_factory=list)
    lines: list[Line] = Field(default_factory=list)
    nickname: str = ""
    """The only lead to someone who cannot be reached, and whose account is an openid."""

    def add_trigger(self, at: float, finding: Evidence) -> None:
        """When it is full, the first, the last and the gravest stay. A plan takes more words than a cry."""
        text, kept = shorten(finding.text, MAX_TEXT_CHARS), self.triggers
        kept.append(Trigger(at=at, kind=finding.kind, reason=finding.reason, text=text))
        if len(kept) > MAX_TRIGGERS:
            middle = range(FIRST_KEPT, len(kept) - LAST_KEPT)
            place = min(middle, key=lambda each: (kept[each].kind.gravity, len(set(kept[each].text))))
            dropped = kept.pop(place)
            kept[place].skipped += dropped.skipped + 1

    def last_heard(self) -> float:
        return max((line.at for line in self.lines if line.role == "student"), default=0)

    def add_note(self, note: Note) -> None:
        self.notes = [*self.notes, note][-MAX_NOTES:]

    def add_line(self, at: float, role: Literal["context", "student", "owl"], text: str) -> None:
        """Her own replies make room first."""
        if role == "context" and at in [each.at for each in self.lines] + [each.at for each in self.triggers]:
            return
        self.lines.append(Line(at=at, role=role, text=shorten(text, MAX_TEXT_CHARS)))
        if len(self.lines) > MAX_LINES:
            self.lines.remove(min(self.lines[FIRST_KEPT:-LAST_KEPT], key=lambda line: line.role != "owl"))
