"""The parts in which a backup can be restored."""

from enum import StrEnum, auto


class Part(StrEnum):
    CASES = auto()
    STUDENTS = auto()
    STAFF = auto()
    ROSTER = auto()
    LEDGER = auto()
    SETTINGS = auto()
    FILES = auto()
