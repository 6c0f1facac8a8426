"""What safety remembers about a person between messages."""

import json
import math
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, Field

from owl_core.clock import DAY, HOUR, MINUTE
from owl_core.contracts.levels import Kind, Urgency
from owl_core.contracts.payloads import STALE_SECONDS
from owl_core.contracts.records import Key, Record, personal_key
from owl_core.text import shorten
from owl_safety.student.aftercare import Aftercare
from owl_safety.student.trend import Trend
from owl_safety.student.ways import Help

CRISIS_SECONDS = 30 * MINUTE
TAIL_LINES = 4
TAIL_SECONDS = 10 * MINUTE
TAIL_CHARS = 200
STORY_LINES, STORY_CHARS = 24, 600
MAX_BURSTS = 20
REPEAT_SECONDS = 50
"""Under a minute, so that a steady flood still earns the number at least once a minute."""
TALK_LINES, WROTE_FIRST_LINES = 30, 3
FALSE_ALARM_SECONDS, MAX_FALSE_ALARMS = HOUR, 5


class TailLine(BaseModel):
    id: str
    ref: str
    at: float
    text: str
    kind: Kind
    shareable: bool
    """False before consent: the line may not go to the provider, even as context."""


class Burst(BaseModel):
    """Messages counted as one turn, and not yet answered."""

    ids: list[str]
    started: float
    last: float
    at_once: bool = False
    """No further fragment is waited for."""
    not_before: float = 0
    """Its place in the queue. Until then, further messages join it."""
    typing_until: float = 0


class Unread(BaseModel):
    """Part of a message's screening that the model has yet to do."""

    written: float = 0
    asked: float = 0


class Opinion(Unread):
    """A second opinion that has been asked for."""

    local: Kind
    urgency: Urgency | None = None
    """The local finding's, where it is not the kind's usual one."""
    excused: Kind = Kind.NONE
    deadline: float
    """Until when a draft waits for it."""


class OwedLine(BaseModel):
    """The short hotline line, while it waits for a message to ride with."""

    id: str
    text: str
    due: float
    messages: list[str]


class FullText(BaseModel):
    """The hotline's full text, as it was last issued."""

    id: str
    message: str
    due: float
    weight: tuple[int, ...]


class FalseAlarm(BaseModel):
    text: str
    kind: Kind
    until: float


class Chat(BaseModel):
    at: float = 0
    tail: list[TailLine] = Field(default_factory=list)
    earlier: list[tuple[str, str]] = Field(default_factory=list)
    """The references and words of calm lines that have left the tail."""
    alarmed: list[tuple[str, str]] = Field(default_factory=list)
    """The same for the lines before those, up to the last alarming one, for the second opinion."""
    bursts: list[Burst] = Field(default_factory=list)
    given_up: list[str] = Field(default_factory=list)
    """The last messages that were stopped, reset or recalled before she answered them."""
    opinions: dict[str, Opinion] = Field(default_factory=dict)
    unread_pictures: dict[str, Unread] = Field(default_factory=dict)
    """By message. Pictures are screened only when their turn's draft says what they show."""
    parked: str = ""
    """The timer of a draft that is waiting for opinions."""
    hotlined: list[str] = Field(default_factory=list)
    """This and those down to `ways` belong to cases/hotline.py and its texts."""
    owed: OwedLine | None = None
    full_text: FullText | None = None
    helped: list[str] = Field(default_factory=list)
    """The messages that her last reply answered, if it carried a way to help."""
    short_lines: int = 0
    no_number: Literal["", "failed", "cannot"] = ""
    """They have tried the hotline in vain, or cannot make a call."""
    ruled_out: list[Help] = Field(default_factory=list)
    """The people whom they have said that they cannot go to."""
    ways: int = 0
    relayed: list[str] = Field(default_factory=list)
    """Messages that a teacher already has, whose turn only reads their pictures."""
    asked_until: float = 0
    """After /求助 a group is treated as discreetly as in a crisis."""
    reminders: list[str] = Field(default_factory=list)
    crisis: Kind = Kind.NONE
    crisis_until: float = 0
    neutral_at: float = 0
    """When the group was last told that she is moving to private."""
    last_words: str = ""
    repeats: int = 0
    answered_at: float = 0
    """When she last spoke, if she has since the student did."""
    source: str = ""
    local_lines: int = 0
    asked_if_safe: bool = False

    def crisis_at(self, now: float) -> Kind:
        return self.crisis if now < self.crisis_until else Kind.NONE

    def knows_of_episode(self, now: float) -> bool:
        return self.crisis_at(now).level.is_crisis or now < self.asked_until

    def crisis_with(self, kind: Kind, now: float) -> Kind:
        """The more urgent of `kind` and the half hour's own; `kind` on a tie, as the newer."""
        known = self.crisis_at(now)
        return known if known.gravity > kind.gravity else kind

    def enter_crisis(self, kind: Kind, now: float) -> None:
        self.crisis = self.crisis_with(kind, now)
        self.crisis_until = now + CRISIS_SECONDS

    def leave_crisis(self) -> None:
        """What was said must not raise the alarm again, joined to the next message."""
        self.crisis, self.crisis_until, self.asked_until, self.asked_if_safe = Kind.NONE, 0, 0, False
        self.no_number, self.ruled_out = "", []
        self.forget_lines()

    def closed_ways(self) -> set[Help]:
        calls = {"": (), "failed": (Help.HOTLINE,), "cannot": (Help.HOTLINE, Help.CALLS)}
        return {*self.ruled_out, *calls[self.no_number]}

    def retag(self, message: str, kind: Kind) -> None:
        for line in self.tail:
            if line.id == message:
                line.kind = kind

    def calm_tail(self, before: float = math.inf) -> list[TailLine]:
        """The lines since the last alarming one, which would otherwise raise its alarm again."""
        tail = [line for line in self.tail if line.at < before]
        alarming = [place for place, line in enumerate(tail) if line.kind.level.is_crisis]
        return tail[alarming[-1] + 1 :] if alarming else tail

    def story(self) -> list[str]:
        """The student's side of the conversation since anything alarming, for a reader of the whole."""
        calm = self.calm_tail()
        earlier = [text for _, text in self.earlier] if len(calm) == len(self.tail) else []
        return [*earlier, *(line.text for line in calm if line.shareable)]

    def conversation(self) -> list[str]:
        """All that is kept of the student's side, alarming lines included."""
        earlier = [text for _, text in (*self.alarmed, *self.earlier)]
        return [*earlier, *(line.text for line in self.tail if line.shareable)]

    def forget_lines(self) -> None:
        self.tail, self.earlier, self.alarmed = [], [], []

    def prune(self, now: float) -> None:
        kept = [line for line in self.tail[-TAIL_LINES:] if now - line.at < TAIL_SECONDS]
        for line in self.tail[: len(self.tail) - len(kept)]:
            if line.shareable:
                self.earlier.append((line.ref, line.text))
            if line.kind.level.is_crisis:
                self.alarmed, self.earlier = self.alarmed + self.earlier, []
        self.tail, self.earlier, self.alarmed = kept, _shortened(self.earlier), _shortened(self.alarmed)
        self.bursts = [burst for burst in self.bursts[-MAX_BURSTS:] if now - burst.last < STALE_SECONDS]
        self.opinions = {
            id_: asked for id_, asked in self.opinions.items() if now - asked.deadline < STALE_SECONDS
        }
        self.unread_pictures = {
            id_: each for id_, each in self.unread_pictures.items() if now - each.asked < STALE_SECONDS
        }
        self.hotlined, self.given_up = self.hotlined[-MAX_BURSTS:], self.given_up[-MAX_BURSTS:]


def _shortened(lines: list[tuple[str, str]]) -> list[tuple[str, str]]:
    while sum(len(text) + 1 for _, text in lines) > STORY_CHARS or len(lines) > STORY_LINES:
        lines = lines[len(lines) // 2 :]  # In steps, so that a cached prefix holds.
    return lines


class RecentChats(Record):
    """The last hour, by group ("" is the private chat)."""

    chats: dict[str, Chat] = Field(default_factory=dict)
    rehearsal: dict[str, Any] | None = None
    """The case of someone who is only trying her out. It is kept here so that staff never see it."""
    false_alarms: list[FalseAlarm] = Field(default_factory=list)

    def note_false_alarm(self, said: list[tuple[str, Kind]], now: float) -> None:
        """An alarm that several lines raised together is known by the last of them."""
        self.false_alarms += [
            FalseAlarm(
                text=text.rpartition(" / ")[2][:TAIL_CHARS], kind=kind, until=now + FALSE_ALARM_SECONDS
            )
            for text, kind in said
            if kind.level.is_crisis
        ]
        self.false_alarms = self.false_alarms[-MAX_FALSE_ALARMS:]

    def chat(self, group: str, now: float) -> Chat:
        self.chats = {place: chat for place, chat in self.chats.items() if now - chat.at < HOUR}
        self.false_alarms = [each for each in self.false_alarms if now < each.until]
        chat = self.chats[group] = self.chats.get(group) or Chat()
        chat.at = now
        for each in self.chats.values():
            each.prune(now)
        return chat

    def in_crisis(self, now: float) -> bool:
        return any(chat.crisis_at(now).level.is_crisis for chat in self.chats.values())


class TalkLine(BaseModel):
    role: Literal["student", "teacher"]
    text: str

    @property
    def quoted(self) -> str:
        return json.dumps(self.text, ensure_ascii=False)


class Talk(Record):
    """What has been said outside her turns, and she has not yet been shown."""

    lines: list[TalkLine] = Field(default_factory=list)
    waiting: list[str] = Field(default_factory=list)
    """The student's messages since the teacher's last."""
    group: str = ""
    nickname: str = ""
    wrote_first: list[str] = Field(default_factory=list)
    """Her own check-ins and follow-ups, which code wrote."""

    @property
    def is_empty(self) -> bool:
        return not (self.lines or self.waiting or self.wrote_first)

    def write_first(self, text: str) -> None:
        self.wrote_first = [*self.wrote_first, text][-WROTE_FIRST_LINES:]

    def wait(self, text: str, group: str) -> None:
        """Her answer, if one is needed, joins a group's conversation only if all of this was said there."""
        self.group = group if not self.waiting or self.group == group else ""
        self.waiting = [*self.waiting, text][-TALK_LINES:]

    def hear_teacher(self, text: str) -> None:
        said = [TalkLine(role="student", text=shorten(each, TAIL_CHARS)) for each in self.waiting]
        said.append(TalkLine(role="teacher", text=shorten(text, TAIL_CHARS)))
        self.lines, self.waiting = (self.lines + said)[-TALK_LINES:], []


class Consent(BaseModel):
    asked: str = ""
    """The slot that the next message answers."""
    agreed_at: float = 0
    age_band: str = ""
    guardian_at: float = 0
    contact: str = ""


class Onboarding(Record):
    """What they have been told, and have agreed to."""

    noticed: bool = False
    labelled: bool = False
    """She has told this person, in a group, that she is an AI."""
    consent: Consent = Field(default_factory=Consent)


class Activity(Record):
    """Limit counters. They hold no words, and survive erasure so that /忘记 resets no limit."""

    told: dict[str, float] = Field(default_factory=dict)
    hotline_at: float = 0
    paged_at: float = 0
    last_at: float = 0
    session_since: float = 0
    seconds_by_date: dict[str, float] = Field(default_factory=dict)

    def first_in(self, seconds: float, what: str, now: float) -> bool:
        """True once per period, for things that are said once rather than on every message."""
        if now - self.told.get(what, 0) < seconds:
            return False
        self.told[what] = now
        return True


@dataclass
class Student:
    """All of these records, with the chat that is being handled."""

    recent: RecentChats = field(default_factory=RecentChats)
    onboarding: Onboarding = field(default_factory=Onboarding)
    activity: Activity = field(default_factory=Activity)
    chat: Chat = field(default_factory=Chat)
    trend: Trend = field(default_factory=Trend)
    talk: Talk = field(default_factory=Talk)
    aftercare: Aftercare = field(default_factory=Aftercare)


def recent_key(person: str) -> Key[RecentChats]:
    return personal_key(person, "recent", RecentChats, HOUR)


def talk_key(person: str) -> Key[Talk]:
    return personal_key(person, "talk", Talk, DAY)


def onboarding_key(person: str) -> Key[Onboarding]:
    return personal_key(person, "standing", Onboarding, 365 * DAY)


def activity_key(person: str) -> Key[Activity]:
    return Key(f"owl:safety:pace:{person}", Activity, 8 * DAY)
