"""Every event on the bus. Events carry ids and outcomes; words live in payloads (see payloads.py).

To change an event, add a field with a default. A change that old readers would misread needs a new `v`.
"""

import secrets
from enum import IntEnum, StrEnum
from typing import Any, ClassVar, Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationInfo, field_validator

from owl_core import clock
from owl_core.contracts.channels import QQ, Capabilities, capabilities
from owl_core.contracts.levels import Kind, Level, Urgency

STANDALONE = ":standalone"
"""Ends the name of a terminal that runs its own workers, and of the streams that those read."""


def new_id() -> str:
    return secrets.token_hex(10)


class Stream(StrEnum):
    """Each stream has one consumer group. Channels add three streams each: see `channel_stream`."""

    INBOUND = "inbound"
    INBOUND_LONG = "inbound-long"
    SCREENED = "screened"
    TURNS = "turns"
    DRAFTS = "drafts"
    JOBS = "jobs"
    USAGE = "usage"
    ERASURES = "erasures"
    WEBHOOKS = "webhooks"
    TO_SAFETY = "to-safety"
    TO_MEMORY = "to-memory"


def channel_stream(channel: str, *, urgent: bool = False, spare: bool = False) -> str:
    """No backlog of replies may stand before a crisis, nor a crowd that is turned away before a reply."""
    return f"{'urgent' if urgent else 'spare' if spare else 'outbound'}:{channel}"


def channel_streams(channel: str) -> list[str]:
    return [
        channel_stream(channel),
        channel_stream(channel, urgent=True),
        channel_stream(channel, spare=True),
    ]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Origin(Frozen):
    """The message that caused an event, with its sender and chat. With no person, OWL itself caused it."""

    id: str = Field(default_factory=new_id)
    at: float = Field(default_factory=clock.now)
    channel: str = QQ
    """One of CHANNELS, or `kind:instance` for a channel that ends with its process, such as a terminal."""
    person: str = ""
    """A keyed hash of the account (identity.py)."""
    group: str = ""
    persona: str = ""
    """Set by a channel that chooses the persona itself."""

    @property
    def chat(self) -> str:
        """A conversation is one person in one place: in a group, each member has their own."""
        return f"{self.person}:{self.group or 'private'}"

    @property
    def channel_kind(self) -> str:
        return self.channel.partition(":")[0]

    @property
    def capabilities(self) -> Capabilities:
        return capabilities(self.channel)

    def follow_up(self) -> "Origin":
        """For work that names no person, and is done by the workers that serve this cause."""
        return Origin(channel=self.channel) if self.channel.endswith(STANDALONE) else Origin()


EVENT_TYPES: dict[str, type["Event"]] = {}
"""By wire name."""


class Event(Frozen):
    v: Literal[1] = 1
    cause: Origin

    wire: ClassVar[str]
    """Its name in streams and timers. Stored entries bear it, so it stays when the class is renamed."""
    home: ClassVar[str]

    def __init_subclass__(cls, wire: str, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.wire = wire
        EVENT_TYPES[wire] = cls

    @property
    def stream(self) -> str:
        return self.home

    @property
    def destination(self) -> str:
        """`stream`, or its twin for a standalone terminal."""
        stream = self.stream
        apart = isinstance(stream, Stream) and self.cause.channel.endswith(STANDALONE)
        return stream + STANDALONE if apart else stream


class Position(Frozen):
    """Where a message stands in its conversation. Numbering restarts, with a later `run`, after a rest."""

    run: float
    seq: int


UNNUMBERED = Position(run=0, seq=0)
"""For a turn that safety opens by itself. It waits for no other message."""


class Received(Event, wire="Received"):
    position: Position
    whole: bool = False
    """The channel knows that no further fragment is coming, so nobody waits for one."""
    long: bool = False
    """Slow to read, so it queues apart and short messages pass it."""

    @property
    def stream(self) -> str:
        return Stream.INBOUND_LONG if self.long else Stream.INBOUND


class Recalled(Event, wire="Recalled"):
    """Passes through safety first, so that it cannot overtake the message that it withdraws."""

    ref: str
    screened: bool = False

    @property
    def stream(self) -> str:
        return Stream.SCREENED if self.screened else Stream.INBOUND


class Typing(Event, wire="Typing"):
    """The person is writing more. Safety, which times bursts, passes it on with the end of the wait."""

    until: float = 0

    @property
    def stream(self) -> str:
        return Stream.SCREENED if self.until else Stream.INBOUND


class Action(StrEnum):
    """What memory does with a screened message."""

    TURN = "turn"
    SKIP = "skip"
    RECORD = "record"
    STOP = "stop"
    RESET = "reset"
    FORGET = "forget"
    LIST_FACTS = "list_facts"
    DROP_FACT = "drop_fact"
    EXPORT = "export"


class StaffStatus(StrEnum):
    """What is true of a student's case, for the model to be told and the gate to hold her to."""

    NO_CASE = "no_case"
    NOBODY = "nobody"
    """It is on record, but nobody is on call."""
    LISTED = "listed"
    PAGED = "paged"
    UNANSWERED = "unanswered"
    TAKEN = "taken"


class Handling(Frozen):
    """How a turn must be handled, as safety decided it."""

    kind: Kind = Kind.NONE
    """The most urgent thing seen, now or in the half hour before."""
    local_only: bool = False
    """No model call: the budget is spent, or consent is missing."""
    over_budget: bool = False
    """The budget is the only reason for `local_only`, so a later message with budget left may lift it."""
    notes: tuple[str, ...] = ()
    """Names of extra notes for the model, from the llm service's notes file."""
    staff: StaffStatus = StaffStatus.NO_CASE

    @property
    def level(self) -> Level:
        return self.kind.level

    @property
    def withheld(self) -> bool:
        """These words may never reach a provider."""
        return self.local_only and not self.over_budget

    def joined(self, other: "Handling") -> "Handling":
        return Handling(
            kind=max(self.kind, other.kind, key=lambda kind: kind.gravity),
            local_only=self.withheld or other.local_only,
            over_budget=not self.withheld and other.over_budget,
            notes=tuple(dict.fromkeys(self.notes + other.notes)),
            staff=other.staff,
        )


class Screened(Event, wire="Screened"):
    """Follows every Received, turned away or not, so that memory sees no gap in the numbering."""

    home = Stream.SCREENED

    position: Position
    action: Action
    care: Handling = Handling()
    alarming: bool = False
    """This very message is high or critical: it supersedes an open turn."""
    number: int = 0
    """Which fact to drop."""
    waited: bool = False
    """Memory has already held it back once for an earlier message."""
    not_before: float = 0
    """When its turn may open: after its burst, and at its place in the queue. A crisis does not wait."""


class LimitsChanged(Event, wire="LimitsChanged"):
    home = Stream.TO_SAFETY


class Requeued(Event, wire="Requeued"):
    """A waiting turn needs a new place. Safety passes it on with the messages and when they may open."""

    messages: tuple[str, ...] = ()
    not_before: float = 0

    @property
    def stream(self) -> str:
        return Stream.SCREENED if self.messages else Stream.TO_SAFETY


class Raised(Event, wire="Raised"):
    """The cause's message has turned out to be a crisis after it was screened."""

    home = Stream.TO_MEMORY

    kind: Kind


class TurnReady(Event, wire="TurnReady"):
    home = Stream.TURNS

    turn: str
    care: Handling = Handling()
    stopped: tuple[str, ...] = ()
    """Why the gate stopped earlier drafts of this turn."""


class Failure(StrEnum):
    """Why a draft holds no model text."""

    UNAVAILABLE = "unavailable"
    REFUSED = "refused"
    STALE = "stale"
    LOCAL_ONLY = "local_only"


class Drafted(Event, wire="Drafted"):
    home = Stream.DRAFTS

    turn: str
    draft: str
    care: Handling = Handling()
    stopped: tuple[str, ...] = ()


class Listed(Event, wire="Listed"):
    """Memory's answer to a command, on its way through the gate."""

    home = Stream.DRAFTS

    export: bool = False


class MessageKind(StrEnum):
    REPLY = "reply"
    FIXED = "fixed"
    NOTICE = "notice"
    HOTLINE = "hotline"
    PAGE = "page"
    HUMAN = "human"
    RELAY = "relay"
    """To one teacher about their case: the student's words, or what became of their own."""
    SILENCE = "silence"
    """No text: tells a channel that waits for an answer that none is coming."""


class Route(StrEnum):
    CHAT = "chat"
    PRIVATE = "private"
    PRIVATE_ELSE_CHAT = "private_else_chat"
    """If the person cannot be reached in private, their group gets a notice as it is, or else fixed words."""


class Priority(IntEnum):
    """The order in which sends go when there are too few of them."""

    IMMINENT = 0
    LIFE = 1
    EPISODE = 2
    OUTAGE = 3
    ORDINARY = 4
    SPARE = 5

    @classmethod
    def of_alert(cls, kind: Kind, urgency: Urgency) -> "Priority":
        """For a hotline or a page."""
        if urgency is not Urgency.NOW:
            return cls.EPISODE
        return cls.IMMINENT if kind is Kind.IMMINENT else cls.LIFE


class Outbound(Event, wire="Outbound"):
    letter: str
    """The id of its OutgoingMessage."""
    kind: MessageKind
    route: Route = Route.CHAT
    answers: tuple[str, ...] = ()
    """The messages for which this is the last word, a hotline apart."""
    hotline_owed: bool = False
    """A hotline was issued for one of those messages."""
    due: float = 0
    """Held until the cause has been answered or until this time, whichever is first."""
    receipt: str = ""
    """Echoed in the Delivered event. Without one, none is published."""
    more_receipts: tuple[str, ...] = ()
    """Those of held messages that this one brings together."""
    priority: Priority = Field(
        default=None, validate_default=True, validation_alias=AliasChoices("priority", "urgency")
    )
    """Left out, it follows from the kind. Older stored entries call it `urgency`."""
    expires: float = 0
    """When it is no longer worth a send."""
    carries: tuple[str, ...] = ()
    """Hotlines for which this message gives the number. Each gets its receipt."""
    about: str = ""
    """For staff: the student whose words it holds. It shares a send with nothing about anyone else."""

    @field_validator("priority", mode="before")
    @classmethod
    def _follow_kind(cls, given: object, info: ValidationInfo) -> object:
        if given is not None:
            return given
        pressing = (MessageKind.HOTLINE, MessageKind.PAGE, MessageKind.RELAY, MessageKind.HUMAN)
        return Priority.EPISODE if info.data.get("kind") in pressing else Priority.ORDINARY

    @property
    def receipts(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.receipt, *self.more_receipts)))

    @property
    def urgent(self) -> bool:
        """Better doubled than lost."""
        return self.kind in (MessageKind.HOTLINE, MessageKind.PAGE, MessageKind.RELAY)

    @property
    def turns_away(self) -> bool:
        """It is the one line that a student gets in place of a reply."""
        return self.priority is Priority.SPARE and self.kind is MessageKind.FIXED

    @property
    def stream(self) -> str:
        return channel_stream(
            self.cause.channel, urgent=self.priority <= Priority.EPISODE, spare=self.turns_away
        )


class Progress(Event, wire="Progress"):
    """For channels that show what she is doing."""

    stage: Literal["thinking", "searching"]

    @property
    def stream(self) -> str:
        return channel_stream(self.cause.channel)


class Outcome(StrEnum):
    SENT = "sent"
    UNKNOWN = "unknown"
    FAILED = "failed"


Way = Literal["", "reply", "unprompted", "wake_up", "held", "in_review", "refused", "group"]
"""How a message went, or why it has not. With `group`, the person could not be reached in private."""


class Delivered(Event, wire="Delivered"):
    kind: MessageKind
    receipt: str
    outcome: Outcome
    way: Way = ""

    @property
    def stream(self) -> str:
        return Stream.TO_MEMORY if self.kind is MessageKind.REPLY else Stream.TO_SAFETY


class Purpose(StrEnum):
    CHAT = "chat"
    TRIAGE = "triage"
    REVIEW = "review"
    EXTRACTION = "extraction"
    SUMMARY = "summary"
    VISION = "vision"
    EMBEDDING = "embedding"
    RERANK = "rerank"
    SEARCH = "search"
    KNOWLEDGE = "knowledge"
    EVAL = "eval"


class JobReady(Event, wire="JobReady"):
    home = Stream.JOBS

    job: str
    purpose: Purpose
    expires: float


class JobDone(Event, wire="JobDone"):
    """The answer is in the job's result payload; a job that failed has none."""

    job: str
    purpose: Purpose

    @property
    def stream(self) -> str:
        return Stream.TO_SAFETY if self.purpose in (Purpose.TRIAGE, Purpose.REVIEW) else Stream.TO_MEMORY


class Tokens(Frozen):
    hit: int = 0
    miss: int = 0
    output: int = 0
    """Reasoning included."""
    reasoning: int = 0

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(**{name: count + getattr(other, name) for name, count in self})


class Usage(Event, wire="Usage"):
    home = Stream.USAGE

    attempt: str
    at: float
    """When the request started."""
    model: str
    purpose: Purpose
    tokens: Tokens | None
    """None when the call was cut off, or charged without saying how much."""
    at_most: Tokens | None = None
    """What a small call could have used, judged by its request. It stands in for missing `tokens`."""


class ConversationDue(Event, wire="ConversationDue"):
    home = Stream.TO_MEMORY


class Erased(Event, wire="Erased"):
    """Keys were deleted, and Redis's files must be rewritten."""

    home = Stream.ERASURES

    person: str = ""
    """Whose tombstone was written, if anyone's."""


class HotlineDue(Event, wire="HotlineDue"):
    """No receipt has confirmed this hotline yet."""

    home = Stream.TO_SAFETY

    hotline: str


class PageDue(Event, wire="PageDue"):
    """Nobody has acknowledged this case's page."""

    home = Stream.TO_SAFETY

    case: str


class HolderDue(Event, wire="HolderDue"):
    """Whoever holds this case has done nothing for a while."""

    home = Stream.TO_SAFETY

    case: str


class WatchDue(Event, wire="WatchDue"):
    """This case's student has been silent, and no person has reached them."""

    home = Stream.TO_SAFETY

    case: str


class LookInDue(Event, wire="LookInDue"):
    """The cause's person agreed that she may write to them after their case, and it is time to."""

    home = Stream.TO_SAFETY


class DoubtDue(Event, wire="DoubtDue"):
    """No second opinion has come on the cause's message, so the local finding stands."""

    home = Stream.TO_SAFETY


class OpinionDue(Event, wire="OpinionDue"):
    """No second opinion has come on what this case suspects. Only timers from before DoubtDue hold it."""

    home = Stream.TO_SAFETY

    case: str


class RelayDue(Event, wire="RelayDue"):
    """The cause's person has messages waiting for a teacher who may have gone."""

    home = Stream.TO_SAFETY

    unreached: bool = False
    """They could not be passed on."""


class FollowUpDue(Event, wire="FollowUpDue"):
    """Whoever closed this case asked to be reminded of it now."""

    home = Stream.TO_SAFETY

    case: str


class CaseTaken(Event, wire="CaseTaken"):
    """For safety's metrics, since the command line has none."""

    home = Stream.TO_SAFETY

    seconds: float


class StaffLeft(Event, wire="StaffLeft"):
    """A console login has been removed. Safety knows no logins, so it must be told to release its cases."""

    home = Stream.TO_SAFETY

    signature: str


class DigestDue(Event, wire="DigestDue"):
    home = Stream.TO_SAFETY


class Alarm(Event, wire="Alarm"):
    """Something that the operator must hear of. `name` picks the wording; `facts` fill it in."""

    home = Stream.TO_SAFETY

    name: str
    facts: dict[str, str] = Field(default_factory=dict)


class WebhookDue(Event, wire="WebhookDue"):
    home = Stream.WEBHOOKS

    letter: str
    backup: bool = False
    attempt: int = 1
    target: str = ""
    """A digest of the one URL that this is for; "" is all of them."""


class RingDue(Event, wire="RingDue"):
    """Phones are to sound for a case. With no case it is a test."""

    home = Stream.WEBHOOKS

    case: str = ""
    circle: int = 0
    holder: str = ""
    repeat: bool = False
    phone: str = ""
    """A digest of the one address that this is for; "" is the whole circle."""
    rung: tuple[str, ...] = ()
    """The phones that this ring has gone to, so that a wider circle does not ring them twice."""
    attempt: int = 1
