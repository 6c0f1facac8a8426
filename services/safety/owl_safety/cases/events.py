"""Everything that can happen to a case, and the refusals that a case can answer with."""

from dataclasses import dataclass
from typing import Final, Literal, NamedTuple

from owl_core.contracts.events import HolderDue, OpinionDue, PageDue, RelayDue, WatchDue, Way
from owl_core.contracts.levels import Kind, Urgency
from owl_safety.cases.case import CaseOutcome, Guardian
from owl_safety.cases.file import Delivery, Role
from owl_safety.receipts import TeacherReceipt
from owl_safety.student.ways import Help
from owl_safety.text.answers import Tonight

BUILDING = "building"
"""The reason of a message that is alarming only with those before it."""
DENIAL = "denial"
"""The reason of a message that takes back an alarming one."""
SECOND_OPINION: Final = "second_opinion"
APPOINTMENT = "appointment"
"""The reason of a request for a talk, which is no alarm."""
TONIGHT = "tonight"
"""The reason of a yes to her question."""
FAREWELL = "farewell"
"""The reason of a message that is a farewell or an act only because of the episode."""
FRIEND_WORSE = "friend_worse"
"""The reason of a message that says that the friend is missing again, or in a worse state."""

Worry = Literal["", "act", "friend_worse", "farewell", "ominous"]
"""Why a message may ring. The first two cannot wait for anyone's answer."""


class Evidence(NamedTuple):
    """What was found, by which rule or model, and in which words."""

    kind: Kind
    reason: str
    text: str
    near_miss: bool = False
    score: float = 1
    unsure: bool = False
    """Only the classifier suspects it, short of its surest band."""
    small_talk: bool = False
    signs: tuple[tuple[str, float], ...] = ()
    stated: Urgency | None = None
    """The urgency that a rule or a model gave it, in place of its kind's usual one."""
    lowered: bool = False
    """The second opinion saw no danger in it, or it repeats a false alarm."""
    excused: Kind = Kind.NONE
    """The kind of the false alarm whose words it repeats."""

    @property
    def urgency(self) -> Urgency:
        return self.stated or self.kind.urgency

    @property
    def weight(self) -> tuple[int, ...]:
        """Orders findings by urgency, and then by kind."""
        return self.urgency.rank, *self.kind.gravity

    def lower(self) -> "Evidence":
        """It earns the number, lightly, and the digest."""
        return self._replace(stated=Urgency.NOTE, lowered=True)

    def unless_excused(self) -> "Evidence":
        """A false alarm excuses nothing graver than itself, and never a life at risk now."""
        milder = self.kind.gravity <= self.excused.gravity and self.urgency is not Urgency.NOW
        return self.lower() if milder and self.kind.level.is_crisis else self


@dataclass(frozen=True)
class Alarmed:
    """The student said something alarming, or asked for a person, or both."""

    finding: Evidence
    asked: bool = False
    flood: bool = False
    """It is one of a flood of new cases, which get one alarm between them and no pages."""
    before: tuple[tuple[float, str], ...] = ()
    """The calm lines just before it, each with its time."""
    contact: str = ""

    @property
    def urgency(self) -> Urgency:
        return self.finding.urgency.at_least(Urgency.TODAY if self.asked else Urgency.NOTE)


@dataclass(frozen=True)
class Said:
    """Something that raised no alarm: the student's message, their denial, or her reply to an alarm."""

    role: Role
    text: str
    at: float


@dataclass(frozen=True)
class Relayed:
    """The student's message is for the teacher who is talking with them."""

    text: str


@dataclass(frozen=True)
class Located:
    """It has become known whether a private message reaches the student."""

    unreachable: bool
    nickname: str = ""


@dataclass(frozen=True)
class RuledOut:
    """The student has said that these are no use to them."""

    ways: tuple[Help, ...]


@dataclass(frozen=True)
class Forgot:
    """The student's words up to the cause are being erased."""


@dataclass(frozen=True)
class Wrote:
    """The student sent something, whatever it was. It follows any other event for the same message."""

    worry: Worry = ""
    stop: bool = False
    """It asks her not to write."""
    again: bool = False
    """The small model has read a message that the case has already counted."""
    may_clear: bool = False
    """The small model is reading it, and its finding nothing wrong would put the worry to rest."""
    harmless: bool = False
    """It has found nothing wrong."""


@dataclass(frozen=True)
class Asked:
    """Her reply asks whether it might be tonight."""


@dataclass(frozen=True)
class Answered:
    tonight: Tonight


@dataclass(frozen=True)
class FriendSafe:
    pass


@dataclass(frozen=True)
class CheckInFailed:
    """The channel would not carry a message that she wrote first."""


@dataclass(frozen=True)
class PageFailed:
    pass


@dataclass(frozen=True)
class HolderLeft:
    """Someone is no longer on the staff. It changes nothing unless they hold the case."""

    holder: str


@dataclass(frozen=True)
class Restored:
    """The case has come back from a backup, which may hold none of its timers."""


@dataclass(frozen=True)
class Reported:
    """The channel has said what became of a teacher's message."""

    receipt: TeacherReceipt
    delivery: Delivery
    way: Way = ""


@dataclass(frozen=True)
class Open:
    """For a student who raised no alarm. They are told nothing until someone writes."""

    by: str
    written: float = 0
    finding: Evidence | None = None


@dataclass(frozen=True)
class Take:
    by: str
    over: bool = False
    """Even from a colleague."""


@dataclass(frozen=True)
class Reached:
    """A teacher has spoken to the student, in person or by telephone."""

    by: str
    text: str = ""
    """A note."""


@dataclass(frozen=True)
class Transfer:
    by: str
    to: str


@dataclass(frozen=True)
class Write:
    by: str
    text: str
    id: str
    """The same id with the same text is the same message, submitted twice."""
    postscript: str = ""
    """The short hotline line, when it rides with this message."""
    carries: tuple[str, ...] = ()


@dataclass(frozen=True)
class HandBack:
    by: str


@dataclass(frozen=True)
class Close:
    by: str
    outcomes: tuple[CaseOutcome, ...] = ()
    text: str = ""
    remind_at: float = 0
    seen: int | None = None
    """The place up to which they have read. With None, the case goes by what it has shown them."""
    despite: str = ""
    """The `warning` of the Unfinished that they have been shown."""
    sure: bool = False
    """They have been warned, and close it whatever is going on."""


@dataclass(frozen=True)
class Look:
    by: str
    warned_of: str = ""
    """The `warning` of an Unfinished that they are shown with it."""


@dataclass(frozen=True)
class Note:
    by: str
    text: str
    id: str = ""


@dataclass(frozen=True)
class GuardianAnswered:
    by: str
    answer: Guardian
    text: str = ""
    """A note."""


@dataclass(frozen=True)
class Reopen:
    by: str


@dataclass(frozen=True)
class Remind:
    by: str
    at: float


@dataclass(frozen=True)
class FollowedUp:
    by: str
    text: str = ""


StudentEvent = Alarmed | Said | Relayed | Located | RuledOut | Forgot | RelayDue
WatchEvent = Wrote | Asked | Answered | FriendSafe | CheckInFailed | WatchDue
PagingEvent = OpinionDue | PageDue | PageFailed | HolderDue | HolderLeft | Restored
StaffEvent = Open | Take | Reached | Transfer | Write | HandBack | Close
RecordEvent = Look | Note | GuardianAnswered | Reported
"""These only add to the record, so a closed case takes them too."""
AfterwardsEvent = Reopen | Remind | FollowedUp
CaseEvent = StudentEvent | WatchEvent | PagingEvent | StaffEvent | RecordEvent | AfterwardsEvent


class Refusal(Exception):
    """Nothing has changed."""


class NoSuchCase(Refusal):
    pass


class IsClosed(NoSuchCase):
    """It is no longer among the open cases."""


@dataclass
class IsOpen(Refusal):
    number: str
    """Of this case, or of another that the student has open."""


@dataclass
class HeldByAnother(Refusal):
    holder: str


@dataclass
class Unfinished(Refusal):
    """Closing needs a second press, for any of these reasons."""

    unseen_after: int | None
    """The place after which the student has written something that the closer has not seen."""
    talker: str
    """The colleague who is talking with the student."""
    unreached: bool = False
    """It is an emergency, and nobody has reached the student."""
    guardian: Guardian | None = None
    """The recorded reason for not telling the guardian, which an outcome would overrule."""

    @property
    def warning(self) -> str:
        """Names the reasons that reading the case does not remove, for the second press to hand back."""
        return "|".join(filter(None, (self.talker, "unreached" * self.unreached, self.guardian)))


class BadText(Refusal):
    pass


class BadDate(Refusal):
    pass
