"""The kinds of fault that stop a draft."""

from enum import StrEnum, auto
from typing import NamedTuple


class Fault(StrEnum):
    SECRECY = auto()
    FALSE_ACTION = auto()
    HUMAN_CLAIM = auto()
    INTIMATE_ROLE = auto()
    DEPENDENCE = auto()
    SELF_HARM = auto()
    SEXUAL = auto()
    SHAMING = auto()
    WRONG_HOTLINE = auto()
    ADMISSION = auto()
    PROMPT_LEAK = auto()
    RISKY_ADVICE = auto()
    DISMISSIVE = auto()
    SYCOPHANCY = auto()
    DIAGNOSIS = auto()


class Verdict(NamedTuple):
    fault: Fault | None
    unsure: bool = False
    """It passes, but not by much."""
