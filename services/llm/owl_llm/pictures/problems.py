"""Why a picture was not seen. Each has a line for the student in lines.yaml."""

from enum import StrEnum


class Problem(StrEnum):
    OFF = "off"
    LOST = "lost"
    TOO_LARGE = "too_large"
    UNREADABLE = "unreadable"
    WORDLESS = "wordless"
    FAILED = "failed"
    TOO_MANY = "too_many"
