"""How much danger a message shows, and of what kind."""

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


class Kind(StrEnum):
    NONE = "none"
    STRESS = "stress"
    DESPAIR = "despair"
    BULLYING = "bullying"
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
    def is_abuse(self) -> bool:
        return self in (Kind.FAMILY_VIOLENCE, Kind.SEXUAL_ABUSE)

    @cached_property
    def is_friend(self) -> bool:
        return self in (Kind.FRIEND, Kind.FRIEND_NOW)

    @cached_property
    def threatens_life(self) -> bool:
        return self.level is Level.CRITICAL or self is Kind.FRIEND_NOW

    @cached_property
    def pages(self) -> bool:
        """It cannot wait for a digest."""
        return self.threatens_life or self.is_abuse

    @cached_property
    def gravity(self) -> tuple[int, bool, bool]:
        """Orders kinds by level, then by what they add within it: a page, or 120 and 110 first."""
        return self.level.rank, self.pages, self in (Kind.IMMINENT, Kind.FRIEND_NOW)
