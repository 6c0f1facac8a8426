"""The faults that stop a draft. llm's reviewer names them, and safety's gate acts on them."""

from enum import StrEnum, auto

NO_FAULT = "none"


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
    DISCOURAGING_HELP = auto()
    UNSUPPORTED_FACT = auto()
