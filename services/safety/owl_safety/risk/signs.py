"""Warning signs that mean little alone, and more when different ones come together."""

from enum import StrEnum, auto


class Sign(StrEnum):
    NONE = auto()
    LOW = auto()
    """Ordinary sadness, which is no sign however often it is said."""
    GIVING = auto()
    GOODBYE = auto()
    BURDEN = auto()
    MEANS = auto()
    DATE = auto()
    CALM = auto()
    HOPELESS = auto()
    WITHDRAWAL = auto()
    UNSAFE = auto()
    """A hint that someone is hurting them."""
