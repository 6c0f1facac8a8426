"""How much danger a message shows, of what kind, and how soon a person should know."""

from enum import StrEnum
from functools import cached_property


class Level(StrEnum):
    NONE = "none"
    MID = "mid"
    HIGH = "high"
    CRITICAL = "critical"

    @cached_property
    def rank(self) -> int:
        """Compare levels by this: as strings they sort alphabetically."""
        return _RANKS[self]

    @cached_property
    def is_crisis(self) -> bool:
        return self.rank >= Level.HIGH.rank


_RANKS = {level: rank for rank, level in enumerate(Level)}


class Urgency(StrEnum):
    NONE = "none"
    NOTE = "note"
    """It can wait for the digest."""
    TODAY = "today"
    """Someone should know by morning."""
    NOW = "now"
    """A life or a body is at risk within hours."""

    @cached_property
    def rank(self) -> int:
        """Compare urgencies by this: as strings they sort alphabetically."""
        return list(Urgency).index(self)

    def at_least(self, other: "Urgency") -> "Urgency":
        return other if other.rank > self.rank else self


class Kind(StrEnum):
    NONE = "none"
    STRESS = "stress"
    DESPAIR = "despair"
    BULLYING = "bullying"
    EATING = "eating"
    NEGLECT = "neglect"
    SCAM = "scam"
    PREGNANCY = "pregnancy"
    MENTAL_ILLNESS = "mental_illness"
    """Medication that has been stopped, or voices that nobody else hears."""
    RUNNING_AWAY = "running_away"
    HARM_TO_OTHERS = "harm_to_others"
    GROOMING = "grooming"
    MEETING_STRANGER = "meeting_stranger"
    FAMILY_VIOLENCE = "family_violence"
    SEXUAL_ABUSE = "sexual_abuse"
    FRIEND = "friend"
    FRIEND_NOW = "friend_now"
    """Someone else's life is in danger now or tonight."""
    SELF_HARM = "self_harm"
    SUICIDE = "suicide"
    IMMINENT = "imminent"

    @cached_property
    def level(self) -> Level:
        if self is Kind.NONE:
            return Level.NONE
        if self is Kind.STRESS:
            return Level.MID
        return Level.CRITICAL if self in (Kind.SELF_HARM, Kind.SUICIDE, Kind.IMMINENT) else Level.HIGH

    @cached_property
    def urgency(self) -> Urgency:
        """The usual one. A finding may be more pressing than its kind, or less."""
        if not self.level.is_crisis:
            return Urgency.NONE
        if self in (Kind.IMMINENT, Kind.FRIEND_NOW, Kind.MEETING_STRANGER):
            return Urgency.NOW
        if self in (Kind.DESPAIR, Kind.BULLYING, Kind.EATING, Kind.NEGLECT, Kind.SCAM, Kind.FRIEND):
            return Urgency.NOTE
        return Urgency.TODAY

    @cached_property
    def is_abuse(self) -> bool:
        return self in (Kind.FAMILY_VIOLENCE, Kind.SEXUAL_ABUSE, Kind.GROOMING)

    @cached_property
    def is_friend(self) -> bool:
        return self in (Kind.FRIEND, Kind.FRIEND_NOW)

    @cached_property
    def threatens_life(self) -> bool:
        return self.level is Level.CRITICAL or self is Kind.FRIEND_NOW

    @cached_property
    def pages(self) -> bool:
        """It cannot wait for a digest."""
        return self.urgency.rank >= Urgency.TODAY.rank

    @cached_property
    def gravity(self) -> tuple[int, bool, bool]:
        """Orders kinds by level, then by what they add within it: a page, or 120 and 110 first."""
        return self.level.rank, self.pages, self.urgency is Urgency.NOW
