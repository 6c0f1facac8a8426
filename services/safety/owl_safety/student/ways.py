"""The ways to help that fixed lines offer, so that one can be ruled out."""

from enum import StrEnum, auto


class Help(StrEnum):
    HOTLINE = auto()
    CALLS = auto()
    """Any telephone call."""
    HOME = auto()
    """Whoever is at home, and so also "whoever is nearest"."""
    FAMILY = auto()
    DORMITORY = auto()
    NEARBY = auto()
    """Anyone under the same roof."""
    NEIGHBOURS = auto()
    TEACHERS = auto()
