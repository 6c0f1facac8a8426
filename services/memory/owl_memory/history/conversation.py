"""One conversation's state, and the rules that change it. Nothing here touches Redis."""

from itertools import takewhile
from typing import Self

from pydantic import BaseModel, Field, model_validator

from owl_core.clock import MINUTE
from owl_core.contracts.events import Failure, Handling, Origin, Position, Purpose
from owl_core.contracts.levels import Kind
from owl_core.contracts.payloads import STALE_SECONDS, Answer, Exchange, Fragment
from owl_core.contracts.records import Record
from owl_memory.history.compact import Wrapper, encode_without_defaults, wrapper_of
from owl_memory.lines import say

CUT_AT_TURNS = 16
CUT_TO_TURNS = 8
SHORTENED_REPLY_CHARS = 120
MAX_TURN_FRAGMENTS = 20
MAX_WAITING = 200
MAX_CLOSING = 20
MAX_RECALLED = 10
MAX_RAISED = 20
CALM_TURNS = 4
OPINION_WAIT_SECONDS = 15 * MINUTE


def _graver(one: Kind, other: Kind) -> Kind:
    return max(one, other, key=lambda kind: kind.gravity)


def awaiting_opinions(*causes: Origin) -> dict[str, float]:
    return {cause.id: round(cause.at + OPINION_WAIT_SECONDS) for cause in causes}


class PendingMessage(BaseModel):
    cause: Origin
    fragment: Fragment
    care: Handling
    at_once: bool = False
    """No longer used. It is kept so that conversations stored by older releases open whole."""
    not_before: float = 0

    def raise_to(self, kind: Kind) -> None:
        self.care = self.care.model_copy(update={"kind": _graver(self.care.kind, kind)})


class OpenTurn(BaseModel):
    id: str
    messages: list[PendingMessage]
    profile: str = ""
    """A digest of the profile that this turn shows the model; "" if it shows none."""
    slot: str = ""
    supersessions: int = 0
    keep_rendered: bool = True
    """False once something in the rendered message has been withdrawn."""

    @property
    def cause(self) -> Origin:
        return self.messages[-1].cause

    @property
    def care(self) -> Handling:
        care = self.messages[0].care
        for message in self.messages[1:]:
            care = care.joined(message.care)
        return care

    @property
    def deadline(self) -> float:
        return self.cause.at + STALE_SECONDS


class Words(BaseModel):
    ref: str
    text: str


class PastTurn(BaseModel):
    words: list[Words]
    reply: str
    at: int = 0
    """When it was said, until extraction has read it."""
    rendered: str = ""
    wrapper: int | None = None
    """Only in storage, in place of `rendered`: which of the conversation's wrappers goes round the words."""
    kind: Kind = Kind.NONE
    asked: str = ""
    """The slot that the reply was allowed to ask about."""
    read: bool = False
    """Already given to extraction, or never to be."""
    pending: dict[str, float] = Field(default_factory=dict)
    """Its messages that a second opinion may yet find to be a crisis, each with the time to stop waiting."""

    @property
    def text(self) -> str:
        return "\n".join(words.text for words in self.words)

    def for_model(self) -> Exchange:
        return Exchange(
            words=tuple(words.text for words in self.words), reply=self.reply, rendered=self.rendered
        )


class RunningJob(BaseModel):
    purpose: Purpose
    at: float
    turns: int
    said: tuple[int, ...] = ()
    """When each of its lines was said."""


class Conversation(Record):
    group: str = ""
    account: str = ""
    nickname: str = ""
    last_at: float = 0
    crisis_at: float = 0
    position: Position | None = None
    gap_until: float = 0
    gap_timers: dict[str, str] = Field(default_factory=dict)
    """The timer of each message that is waiting for an earlier one to arrive."""
    raised: dict[str, Kind] = Field(default_factory=dict)
    """The kind of each crisis that was reported before its message arrived."""
    waiting: list[PendingMessage] = Field(default_factory=list)
    typing_until: float = 0
    open: OpenTurn | None = None
    closing: list[OpenTurn] = Field(default_factory=list)
    """Turns that no longer hold up the next, but whose replies may yet be delivered."""
    history: list[PastTurn] = Field(default_factory=list)
    wrappers: list[Wrapper] = Field(default_factory=list)
    """Only in storage: the text round the student's words, kept once since many turns share it."""
    summary: str = ""
    shown_profile: str = ""
    jobs: dict[str, RunningJob] = Field(default_factory=dict)
    refusals: int = 0
    local_only: bool = False
    recalled: list[str] = Field(default_factory=list)
    """Recalled messages, since a recall can arrive while its message still waits for an earlier one."""
    listed: list[str] = Field(default_factory=list)
    """What /记忆 last numbered, so that a number still means what the student saw."""

    def encode(self) -> str:
        wrappers: dict[Wrapper, int] = {}
        history = [
            past.model_copy(update={"rendered": "", "wrapper": wrappers.setdefault(wrapper, len(wrappers))})
            if (wrapper := wrapper_of(past.rendered, past.text))
            else past
            for past in self.history
        ]
        return encode_without_defaults(
            self.model_copy(update={"history": history, "wrappers": list(wrappers)})
        )

    @model_validator(mode="after")
    def _restore_rendered(self) -> Self:
        wrappers, self.wrappers = dict(enumerate(self.wrappers)), []
        for past in self.history:
            if past.wrapper in wrappers:
                before, after = wrappers[past.wrapper]
                past.rendered = before + past.text + after
            past.wrapper = None
        return self

    def at_rest(self) -> "Conversation":
        """Without the work in flight, for a backup: restoring that would answer old messages again."""
        in_flight = {
            "position",
            "gap_until",
            "gap_timers",
            "raised",
            "waiting",
            "typing_until",
            "open",
            "closing",
            "jobs",
        }
        return Conversation.model_validate(self.model_dump(exclude=in_flight))

    def is_ahead(self, position: Position) -> bool:
        """True when an earlier message has not arrived yet."""
        last = self.position
        if last is None or position.run > last.run:
            return position.seq > 1
        return position.run == last.run and position.seq > last.seq + 1

    def reach(self, position: Position) -> None:
        if self.position is None or (position.run, position.seq) > (self.position.run, self.position.seq):
            self.position = position

    def enqueue(self, *messages: PendingMessage) -> int:
        """Returns how many of the oldest had to make room."""
        queue = sorted([*self.waiting, *messages], key=lambda message: message.cause.at)
        self.waiting, self.typing_until = queue[-MAX_WAITING:], 0
        return len(queue) - len(self.waiting)

    def is_waiting(self, message_id: str) -> bool:
        return any(message.cause.id == message_id for message in self.waiting)

    @property
    def in_hand(self) -> list[Origin]:
        """The messages that are waiting, or are being answered."""
        return [message.cause for message in (*self.waiting, *(self.open.messages if self.open else ()))]

    def has_in_hand(self, message_id: str) -> bool:
        return any(cause.id == message_id for cause in self.in_hand)

    @property
    def next_turn_at(self) -> float:
        if self.crisis_waits:
            return 0
        return max(self.typing_until, *(message.not_before for message in self.waiting[:MAX_TURN_FRAGMENTS]))

    def note_crisis(self, now: float) -> None:
        """Notes a crisis, after which no message in this chat waits for typing or a rate limit."""
        self.crisis_at, self.typing_until = now, 0
        for message in self.waiting:
            message.not_before = 0

    def raise_message(self, message_id: str, kind: Kind) -> None:
        """Marks a message as a crisis, whether it is waiting, being answered, in history or yet to come."""
        unanswered = [*self.waiting, *(each for turn in self._unfinished() for each in turn.messages)]
        messages = [message for message in unanswered if message.cause.id == message_id]
        answered = [past for past in self.history if message_id in past.pending]
        for message in messages:
            message.raise_to(kind)
        for past in answered:
            past.kind, past.read = _graver(past.kind, kind), True
        if not messages and not answered:
            early = self.raised | {message_id: _graver(self.raised.get(message_id, kind), kind)}
            self.raised = dict(list(early.items())[-MAX_RAISED:])

    def take_burst(self) -> list[PendingMessage]:
        """Takes the next turn's messages, as far as any crisis, but never across a change of consent."""
        crises = [place for place, message in enumerate(self.waiting, 1) if message.care.level.is_crisis]
        size = max([MAX_TURN_FRAGMENTS, *crises[:1]])
        withheld = self.waiting[0].care.withheld
        burst = list(takewhile(lambda message: message.care.withheld == withheld, self.waiting[:size]))
        self.waiting = self.waiting[len(burst) :]
        return burst

    @property
    def crisis_waits(self) -> bool:
        return any(message.care.level.is_crisis for message in self.waiting)

    def stop_waiting_for_reply(self) -> None:
        if self.open:
            self.closing, self.open = [*self.closing, self.open][-MAX_CLOSING:], None

    def finish(self, turn_id: str) -> OpenTurn | None:
        if self.open and self.open.id == turn_id:
            turn, self.open = self.open, None
            return turn
        found = next((turn for turn in self.closing if turn.id == turn_id), None)
        self.closing = [turn for turn in self.closing if turn is not found]
        return found

    def remember(self, turn: OpenTurn, answer: Answer) -> PastTurn | None:
        failure = answer.trace.failure
        words = [
            Words(ref=each.fragment.ref, text=each.fragment.text)
            for each in turn.messages
            if each.fragment.text
        ]
        if turn.care.local_only or not words:  # These may be words that have no consent to reach a provider.
            return None
        rendered = answer.rendered if turn.keep_rendered else ""
        self.refusals = self.refusals + 1 if failure is Failure.REFUSED else 0
        if self.refusals:  # Text that the provider flags would get every later turn refused as well.
            words, rendered = [Words(ref="", text=say("refused_words"))], ""
        if self.refusals > 1:
            self.forget_history()
        if rendered and turn.profile:
            self.shown_profile = turn.profile
        kind = _graver(turn.care.kind, answer.kind)
        unread = not (kind.level.is_crisis or self.refusals or self.group)
        asked = turn.slot if answer.asked else ""
        past = PastTurn(
            words=words, reply=answer.text, rendered=rendered, kind=kind, asked=asked, read=not unread
        )
        past.at = int(turn.messages[0].cause.at) if unread else 0
        past.pending = awaiting_opinions(*(message.cause for message in turn.messages))
        self.history.append(past)
        return past

    def cut(self) -> list[PastTurn]:
        """Drops and returns the oldest turns, many at once, since each change costs the cached prefix."""
        if len(self.history) < CUT_AT_TURNS:
            return []
        dropped, self.history = self.history[:-CUT_TO_TURNS], self.history[-CUT_TO_TURNS:]
        self.drop_notes()
        for past in self.history:
            if len(past.reply) > SHORTENED_REPLY_CHARS:
                past.reply = past.reply[:SHORTENED_REPLY_CHARS] + "…"
        return dropped

    def drop_notes(self) -> None:
        self.shown_profile = ""
        for past in self.history:
            past.rendered = ""
        for turn in self._unfinished():
            turn.keep_rendered = False

    def forget_history(self) -> None:
        self.history, self.summary, self.shown_profile, self.jobs = [], "", "", {}

    def withdraw(self, ref: str) -> None:
        """Removes a recalled message. A reply to that message alone goes too, since it may quote it."""
        self.recalled = [*self.recalled, ref][-MAX_RECALLED:]
        self.waiting = [message for message in self.waiting if message.fragment.ref != ref]
        for turn in self._unfinished():
            for message in turn.messages:
                if message.fragment.ref == ref:
                    message.fragment, turn.keep_rendered = Fragment(id=message.fragment.id, text=""), False
        for past in self.history:
            if any(words.ref == ref for words in past.words):
                past.words = [words for words in past.words if words.ref != ref]
                past.rendered, self.shown_profile, self.jobs = "", "", {}
        self.history = [past for past in self.history if past.words]

    @property
    def unread(self) -> list[PastTurn]:
        return [past for past in self.history if not past.read]

    def is_light(self, care: Handling) -> bool:
        """Whether she may ask for a fact: the chat is calm, and extraction has read all that was said."""
        calm = all(past.kind is Kind.NONE for past in self.history[-CALM_TURNS:])
        return calm and care == Handling() and not self.unread and not self.jobs

    def _unfinished(self) -> list[OpenTurn]:
        return [*self.closing, self.open] if self.open else self.closing
