"""A student's case: a log of what happened, and the phase that it is in. It holds no words, so it outlives
an erasure. Only decide.py changes one."""

from enum import StrEnum, auto
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, Field, model_validator

from owl_core.contracts.events import Origin
from owl_core.contracts.levels import Kind, Urgency
from owl_core.contracts.records import Record
from owl_safety.cases import migration
from owl_safety.cases.file import CaseFile, Words
from owl_safety.student.state import CRISIS_SECONDS
from owl_safety.student.ways import Help

MAX_LOG = 200
"""Past this, what OWL does again by itself is only counted. What staff do is always written down."""


class CaseOutcome(StrEnum):
    FALSE_ALARM = auto()
    TALKED = auto()
    TEACHER_TOLD = auto()
    GUARDIAN_TOLD = auto()
    REFERRED = auto()
    REPORTED = auto()
    WATCHING = auto()


_JUDGEMENTS = (CaseOutcome.FALSE_ALARM, CaseOutcome.WATCHING)
"""A later closing replaces these. The other outcomes are things that were done, and stay true."""


class Guardian(StrEnum):
    """Whether the student's guardian or emergency contact was told, or why not."""

    TOLD = auto()
    NO_ANSWER = auto()
    """They were tried, and could not be reached."""
    UNSAFE = auto()
    """The danger may come from them."""
    NOT_NEEDED = auto()
    OTHER = auto()
    """A note gives the reason."""


class LogEntry(BaseModel):
    role: ClassVar[str] = "event"

    at: float
    what: str
    by: str = ""
    outcomes: tuple[CaseOutcome, ...] = ()
    remind_at: float = 0
    guardian: Guardian | None = None
    skipped: int = 0
    """For `left_out`, how many entries it stands for."""


class Paging(BaseModel):
    """A page that nobody has answered."""

    since: float
    repeats: int = 0
    running: bool = True
    """Its next repeat is on a timer."""
    failed: bool = False
    """It could not be sent, and everyone has been paged instead."""


class Listed(BaseModel):
    """The case waits for the digest."""

    name: Literal["listed"] = "listed"
    suspected: Kind = Kind.NONE
    """Set only in a case that was stored while it awaited a second opinion. Its timer pages it."""


class Paged(BaseModel):
    name: Literal["paged"] = "paged"
    paging: Paging
    student_told: bool = False
    """That nobody has answered yet."""


class Holding(BaseModel):
    holder: str
    acted_at: float
    """When the holder last did anything."""
    paging: Paging | None = None
    """Something new that the holder must answer, or lose the case."""
    waiting_since: float = 0
    """When the student wrote the first message that no teacher has answered."""


class Held(Holding):
    name: Literal["held"] = "held"


class Talking(Holding):
    """The student's messages go to the holder, and she is silent."""

    name: Literal["talking"] = "talking"
    since: float
    wrote_at: float
    writer: str = ""
    """The teacher whom the student knows to be there."""


class Closed(BaseModel):
    name: Literal["closed"] = "closed"
    by: str


OpenPhase = Listed | Paged | Held | Talking


class Watch(BaseModel):
    """What she keeps up until a person has reached the student, and what is left of that afterwards."""

    kind: Kind = Kind.NONE
    """The student's own gravest danger."""
    emergency: bool = False
    """It is `now`."""
    until: float = 0
    """Otherwise the watch ends by itself at this time."""
    friend: bool = False
    """Someone else's danger is `now`."""
    since: float = 0
    """When it last grew worse. A teacher's message from before that is no answer to it."""
    silent_since: float = 0
    """When the student last wrote, or she last wrote first."""
    heard_at: float = 0
    paged_at: float = 0
    """When staff last heard of something new."""
    check_ins: int = 0
    """How often she has written first in this silence."""
    written: int = 0
    """And in all, so that she does not repeat herself."""
    stopped: bool = False
    """They have asked her not to write."""
    undeliverable: bool = False
    """Staff have been told that she cannot write first."""
    rang_at: list[float] = Field(default_factory=list)
    """The last few rings for something new."""
    unconfirmed: Kind = Kind.NONE
    """An emergency whose ringing a teacher's message has stopped, though nobody has said how it ended."""
    answer_awaited_since: float = 0
    """When that message arrived, until the student writes or the holder is told that they have not."""
    parted_at: float = 0
    """When the student wrote a possible farewell that the teacher who is there has yet to answer."""
    unread: dict[str, float] = Field(default_factory=dict)
    """Possible farewells that the small model may clear, by message, each with when it rings."""


class Question(BaseModel):
    """Whether the student might end their life tonight."""

    state: Literal["owed", "asked", "answered"] = "owed"
    at: float
    """When it came to be owed, or was asked."""
    messages: int = 0
    """How many they have written since."""
    cleared: bool = False
    """The small model found nothing wrong, so only a plain yes counts, and silence does not."""
    denied_at: float = 0
    """When they last said no, plainly or with more."""
    hedged: str = ""
    """The message in which a no came with more that no phrase could read."""


class Reader(BaseModel):
    """How far a teacher has read, over QQ or the command line."""

    place: int = 0
    looked_at: float = 0
    warned_of: str = ""
    """What this teacher was warned of when they tried to close the case."""


class Case(Record):
    v: Literal[2] = 2  # type: ignore[assignment]
    number: str
    """Empty until it is first saved."""
    person: str
    channel: str
    account: str
    group: str = ""
    """The last that they wrote from. Someone who is not her friend can only be reached through it."""
    unreachable: bool = False
    """They have spoken in a group, and no private message is known to reach them."""
    contact: str = ""

    kind: Kind = Kind.NONE
    """The gravest so far."""
    urgency: Urgency = Urgency.NOTE
    """The highest so far."""
    abuse: bool = False
    """It was spoken of, though `kind` may be something graver."""
    lately: list[Kind] = Field(default_factory=list)
    """The kinds that have been acted on since the last quiet half hour."""
    pressing: Urgency = Urgency.NONE
    """The highest urgency among them."""
    opened: float
    updated: float
    """When the student last added something alarming or asked for a person, or when it was closed."""
    alarmed_at: float = 0
    asked_at: float = 0
    appointment: bool = False
    """The student has sent /预约."""
    reached_at: float = 0
    """When a teacher's message arrived, or a teacher recorded a talk. A new emergency sets it back to 0."""
    watch: Watch = Field(default_factory=Watch)
    question: Question | None = None
    friend_safe: bool = False
    ruled_out: list[Help] = Field(default_factory=list)
    """What no fixed line offers again, because of the danger or of what the student has said."""
    lowered_at: float = 0
    """When the small model last lowered a sure finding about the student's own life."""

    heard: int = 0
    """The place of the student's newest message in the file."""
    announced: int = 0
    """The place of the newest that a page or the digest told staff of."""
    readers: dict[str, Reader] = Field(default_factory=dict)

    phase: Annotated[OpenPhase | Closed, Field(discriminator="name")] = Field(default_factory=Listed)
    log: list[LogEntry] = Field(default_factory=list)
    file: CaseFile = Field(default_factory=CaseFile, exclude=True)
    """Empty in a list of cases, which never shows words."""

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, stored: Any) -> Any:
        stored = migration.case_from_1(stored) if migration.is_format_1(stored) else stored
        return migration.with_watch(migration.with_urgency(stored))

    @classmethod
    def begin(cls, number: str, cause: Origin, account: str, now: float) -> Self:
        who = cause.model_dump(include={"person", "channel", "group"})
        who["unreachable"] = bool(cause.group) and not cause.capabilities.reaches_members
        return cls(number=number, account=account, opened=now, updated=now, **who)

    def record(self, now: float, what: str, by: str = "", **facts: Any) -> None:
        if by or len(self.log) < MAX_LOG or not self._first(what):
            self.log.append(LogEntry(at=now, what=what, by=by, **facts))
        elif self.log[-1].what == "left_out":
            self.log[-1].skipped += 1
        else:
            self.log.append(LogEntry(at=now, what="left_out", skipped=1))

    def hear(self, words: Words) -> None:
        """Files something that the student said."""
        self.heard = words.place = self.heard + 1
        self.file.add(words)

    @property
    def cause(self) -> Origin:
        """For something that is done about this student now, and answers no message of theirs."""
        return Origin(channel=self.channel, person=self.person, group=self.group)

    @property
    def state(self) -> Literal["open", "acknowledged", "closed"]:
        """The phase as lists, metrics and `owl cases` name it."""
        return "closed" if isinstance(self.phase, Closed) else "acknowledged" if self.holder else "open"

    @property
    def holder(self) -> str:
        return self.phase.holder if isinstance(self.phase, Holding) else ""

    @property
    def handler(self) -> str:
        """Whoever holds it, or closed it."""
        return self.phase.by if isinstance(self.phase, Closed) else self.holder

    @property
    def talking(self) -> bool:
        return isinstance(self.phase, Talking)

    @property
    def asked(self) -> bool:
        """Whether the student has sent /求助."""
        return bool(self.asked_at)

    @property
    def only_appointment(self) -> bool:
        """The student has asked for a talk with no hurry, and for nothing more."""
        return self.appointment and not (self.asked or self.alarmed_at)

    @property
    def awaiting_since(self) -> float:
        """When the page that is still being repeated first went out."""
        paging = self.phase.paging if isinstance(self.phase, Paged | Holding) else None
        return paging.since if paging and paging.running else 0

    @property
    def waiting_since(self) -> float:
        return self.phase.waiting_since if isinstance(self.phase, Holding) else 0

    @property
    def needs_us(self) -> bool:
        return self.state == "open" or self.ringing or bool(self.awaiting_since or self.waiting_since)

    @property
    def ringing(self) -> bool:
        """Someone is at risk within hours, and no person has reached the student."""
        return self.watch.emergency or self.watch.friend

    def is_watched(self, now: float) -> bool:
        return self.ringing or now < self.watch.until

    def standing_question(self, now: float) -> Question | None:
        """The question, for as long as an answer to it can count."""
        question = self.question
        if question and question.cleared and not self.reached_at:
            return question if now - question.at < CRISIS_SECONDS else None
        return question if self.is_watched(now) else None

    def watched_for(self, now: float) -> Kind:
        """The danger that sets her manner."""
        watch = self.watch
        if watch.friend and not watch.emergency:
            return Kind.FRIEND_NOW
        return max(watch.kind, watch.unconfirmed, key=gravity) if self.is_watched(now) else Kind.NONE

    def unconfirmed(self, now: float) -> Kind:
        """The emergency that she still watches over, without ringing, for a day after a teacher's message."""
        return self.watch.unconfirmed if now < self.watch.until and not self.watch.emergency else Kind.NONE

    def is_news(self, kind: Kind, urgency: Urgency, now: float) -> bool:
        """Whether an alarm is the first, is graver or more urgent, or follows half an hour's quiet."""
        quiet = now - self.alarmed_at >= CRISIS_SECONDS
        return quiet or is_graver(kind, self.lately) or urgency.rank > self.pressing.rank

    def unseen(self, place: int) -> list[Words]:
        return [each for each in self.file.entries if each.place > place]

    # What follows is read from the log, for the record and the reports.

    @property
    def paged_at(self) -> float:
        return self._first("paged", "nobody_to_page")

    @property
    def rings(self) -> int:
        return sum(each.what == "rang" for each in self.log)

    @property
    def pages(self) -> int:
        return sum(each.what in ("paged", "paged_again") for each in self.log)

    @property
    def taken_at(self) -> float:
        return self._first("taken")

    @property
    def first_word_at(self) -> float:
        return self._first("first_word")

    @property
    def first_reached_at(self) -> float:
        return self._first("first_word", "reached")

    @property
    def guardian(self) -> Guardian | None:
        """None until someone has answered. Once they have been told, no later answer undoes that."""
        answers = [each.guardian for each in self.log if each.guardian]
        if Guardian.TOLD in answers or CaseOutcome.GUARDIAN_TOLD in self.outcomes:
            return Guardian.TOLD
        return answers[-1] if answers else None

    @property
    def asks_about_guardian(self) -> bool:
        """The danger is the student's own, and nobody has said whether their guardian knows."""
        grave = self.kind is Kind.SCAM or (self.kind.pages and not self.kind.is_friend)
        return grave and not self.guardian and CaseOutcome.FALSE_ALARM not in self.outcomes

    @property
    def outcomes(self) -> list[CaseOutcome]:
        closings = [each.outcomes for each in self.log if each.what == "closed"]
        done = [outcome for each in closings[:-1] for outcome in each if outcome not in _JUDGEMENTS]
        last = (
            [each for each in closings[-1] if self.state == "closed" or each not in _JUDGEMENTS]
            if closings
            else []
        )
        return list(dict.fromkeys(done + last))

    @property
    def remind_at(self) -> float:
        """The date of a follow-up that has yet to be made."""
        dates = [each.remind_at for each in self.log if each.remind_at or each.what == "followed_up"]
        return dates[-1] if dates else 0

    @property
    def owes_a_report(self) -> bool:
        """School staff must report suspected abuse to the police."""
        return self.abuse and not {CaseOutcome.REPORTED, CaseOutcome.FALSE_ALARM} & set(self.outcomes)

    def timeline(self) -> list[Words | LogEntry]:
        """Oldest first."""
        entries: list[Words | LogEntry] = [*self.file.entries, *self.log]
        return sorted(entries, key=lambda entry: entry.at)

    def _first(self, *names: str) -> float:
        return next((each.at for each in self.log if each.what in names), 0)


def is_graver(kind: Kind, others: list[Kind]) -> bool:
    """Abuse, or a friend's life, is news even beside a graver danger, because it needs other help."""
    if kind.pages and kind not in (Kind.SELF_HARM, Kind.SUICIDE, Kind.IMMINENT):
        return kind not in others
    return all(gravity(kind) > gravity(each) for each in others)


def gravity(kind: Kind) -> tuple[int, bool, bool, bool]:
    """Within an episode, suicide is graver than self-harm."""
    return *kind.gravity, kind is Kind.SUICIDE
