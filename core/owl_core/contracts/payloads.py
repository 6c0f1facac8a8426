"""The words that events refer to. They live under a person's own keys, with a TTL, so erasure finds them."""

import re
from typing import Literal

from owl_core.clock import DAY
from owl_core.contracts.events import Failure, Frozen, Origin, Outbound, Tokens
from owl_core.contracts.levels import Kind, Level
from owl_core.contracts.records import Key, Record, personal_key

PAYLOAD_TTL = DAY
STALE_SECONDS = 180.0


class Aside(Frozen):
    """Text that came with a message but that the student did not type."""

    kind: Literal["quote_own", "quote_bot", "quote_other", "talk", "wrote_first", "page"]
    text: str


class Picture(Frozen):
    url: str


class Fragment(Frozen):
    """One message."""

    id: str
    text: str
    ref: str = ""
    """Stands for the channel's own message id, to match a recall."""
    asides: tuple[Aside, ...] = ()
    pictures: tuple[Picture, ...] = ()

    @property
    def typed(self) -> bool:
        """False when it holds only a channel's placeholders, such as [图片] or [表情：大哭]."""
        return bool(re.sub(r"\[[^\[\]]{1,8}(：[^\[\]]{1,20})?\]", "", self.text).strip())


Hindrance = Literal["", "muted", "address_limit", "erasing"]
"""Why a message is screened, and answered only in a crisis."""
Ending = Literal["", "talk", "conversation", "identity"]
"""What a message says is over: a talk with a teacher, or what /重置 or /忘记 has deleted."""


class IncomingMessage(Record):
    account: str
    nickname: str = ""
    fragment: Fragment
    fixed_reply: str = ""
    """What safety answered by itself, for history."""
    hindrance: Hindrance = ""
    source: str = ""
    """Where anyone can take a new name: a keyed hash of the network address."""


class PendingErasure(Record):
    """A /忘记 of this time is on its way, so what was written before it needs no reply."""

    at: float


class Exchange(Frozen):
    """A past turn, as the model is shown it."""

    words: tuple[str, ...]
    reply: str
    rendered: str = ""
    """The user message as it was first sent, notes included, so that the cached prefix holds."""


class Profile(Frozen):
    nickname: str = ""
    facts: tuple[str, ...] = ()
    summary: str = ""


class Turn(Record):
    """Also the right to answer: whoever deletes it, the gate or memory, has settled the turn."""

    account: str
    fragments: tuple[Fragment, ...]
    history: tuple[Exchange, ...] = ()
    profile: Profile | None = None
    """Present when it differs from what the history already shows."""
    may_ask: str = ""
    """The one missing fact that she may ask about."""

    @property
    def words(self) -> str:
        return "\n".join(fragment.text for fragment in self.fragments)


class Trace(Frozen):
    """How a reply came about, for the terminal, the console and evaluation."""

    level: Level = Level.NONE
    persona: str = ""
    version: str = ""
    persona_hash: str = ""
    model: str = ""
    tokens: Tokens = Tokens()
    passages: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    gate: tuple[str, ...] = ()
    failure: Failure | None = None


class Draft(Record):
    text: str = ""
    """The model's reply, cleaned. Empty when `trace.failure` is set: the gate picks a local line."""
    material: tuple[str, ...] = ()
    """The passages of `text` that the model set as code, a formula or a block quote."""
    rendered: str = ""
    asked: bool = False
    """The prompt carried the turn's `may_ask`."""
    seen: str = ""
    """What the turn's pictures say or show."""
    unsuitable_picture: bool = False
    unsourced: bool = False
    """An exam's date was asked for and she has no notice to answer from, so the model was not called."""
    unseen: str = ""
    """The line about a picture that she could not see, for when `text` is not what gets sent."""
    known_numbers: tuple[str, ...] = ()
    """Those in `text` that the operator's own notes give."""
    sources: tuple[str, ...] = ()
    """The passages, tool results and notes that she was given."""
    claims: tuple[tuple[str, str], ...] = ()
    """Each sentence with a citation, and the text that it cites, or "" if there is no such passage."""
    review: str = ""
    """The reviewer's answer: a fault's name or NO_FAULT. It is empty if the draft went unread."""
    trace: Trace = Trace()


class Answer(Record):
    """What the gate let out for a turn. Memory takes it into history once it is delivered."""

    text: str
    kind: Kind = Kind.NONE
    rendered: str = ""
    asked: bool = False
    trace: Trace = Trace()


class ListingLine(Frozen):
    label: str = ""
    text: str
    ungated: bool = False
    """Written by a model and not yet seen by the gate."""


class Listing(Record):
    account: str
    lines: tuple[ListingLine, ...]


class OutgoingMessage(Record):
    account: str
    text: str
    trace: Trace | None = None
    notice: str = ""
    """Follows the text, and shares its send where sends are scarce."""
    choices: tuple[str, ...] = ()
    """Answers that a page may offer as buttons."""
    ends: Ending = ""


class Job(Record):
    """A request for one JSON object from the small model."""

    instructions: str
    lines: tuple[str, ...]
    max_tokens: int
    draft: str = ""
    """A reply of hers, to be judged."""
    sources: str = ""
    """What she was given to write it from."""
    document: str = ""
    """What the job reads in place of a student's lines."""
    note: str = ""
    account: str = ""
    """For whoever asked, so that a late answer can still reach the person. Never sent to the model."""


class JobResult(Record):
    text: str


def incoming_key(cause: Origin) -> Key[IncomingMessage]:
    return personal_key(cause.person, f"said:{cause.id}", IncomingMessage, PAYLOAD_TTL, dated=True)


def erasing_key(cause: Origin) -> Key[PendingErasure]:
    return personal_key(cause.person, "erasing", PendingErasure, PAYLOAD_TTL, dated=True)


def turn_key(cause: Origin, turn: str) -> Key[Turn]:
    """Not dated, since it holds the history. Memory queues again the messages that an erasure spares."""
    return personal_key(cause.person, f"turn:{turn}", Turn, PAYLOAD_TTL)


def draft_key(cause: Origin, draft: str) -> Key[Draft]:
    return personal_key(cause.person, f"draft:{draft}", Draft, PAYLOAD_TTL, dated=True)


def answer_key(cause: Origin, turn: str) -> Key[Answer]:
    return personal_key(cause.person, f"answer:{turn}", Answer, PAYLOAD_TTL, dated=True)


def listing_key(cause: Origin) -> Key[Listing]:
    return personal_key(cause.person, f"listing:{cause.id}", Listing, PAYLOAD_TTL, dated=True)


def job_key(cause: Origin, job: str) -> Key[Job]:
    return personal_key(cause.person, f"job:{job}", Job, PAYLOAD_TTL, dated=True)


def result_key(cause: Origin, job: str) -> Key[JobResult]:
    return personal_key(cause.person, f"result:{job}", JobResult, PAYLOAD_TTL, dated=True)


LASTING = "lasting-"


def outgoing_key(cause: Origin, message_id: str) -> Key[OutgoingMessage]:
    """A lasting message outlives an erasure until it is sent, so it holds fixed text only."""
    if message_id.startswith(LASTING):
        return Key(f"owl:letter:{message_id}", OutgoingMessage, PAYLOAD_TTL)
    return personal_key(cause.person, f"letter:{message_id}", OutgoingMessage, PAYLOAD_TTL, dated=True)


def text_key(event: Outbound) -> Key[OutgoingMessage]:
    return outgoing_key(Origin(person=event.about) if event.about else event.cause, event.letter)


def unscreened_key(channel: str) -> str:
    """A sorted set of message ids by arrival. The gateway adds each one, and safety removes it."""
    return f"owl:unscreened:{channel}"
