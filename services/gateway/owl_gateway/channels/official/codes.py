"""What each of the platform's error codes and close codes calls for."""

from enum import StrEnum, auto


class Verdict(StrEnum):
    """What the platform's answer to one request means."""

    DONE = auto()
    BAD_TOKEN = auto()
    DUPLICATE = auto()
    SLOT_GONE = auto()
    """The reply has expired, or its message has had all that it may."""
    WAIT = auto()
    TEMPORARY = auto()
    IN_DOUBT = auto()
    """No answer, so it may have been sent."""
    NEXT_WAY = auto()
    UNREACHABLE = auto()
    """No way will do until the person adds the bot, or the group lets it speak."""
    CONTENT_REFUSED = auto()
    LINK_REFUSED = auto()
    TOO_LONG = auto()
    IN_REVIEW = auto()


class Trouble(StrEnum):
    """Why nothing can be sent. The alarm and `owl doctor` name it."""

    CREDENTIALS = auto()
    WHITELIST = auto()
    BANNED = auto()
    REJECTED = auto()
    """The platform will not have this connection, as when the bot lacks the right to its events."""
    OFFLINE = auto()

    @property
    def needs_a_person(self) -> bool:
        return self is not Trouble.OFFLINE


class Next(StrEnum):
    """What to do after the socket has closed."""

    RESUME = auto()
    IDENTIFY = auto()
    RENEW_TOKEN = auto()


_CODES: dict[Verdict | Trouble, tuple[int, ...]] = {
    Verdict.BAD_TOKEN: (11243, 11244),
    Verdict.DUPLICATE: (40054005,),
    Verdict.SLOT_GONE: (40034005, 40034128, 304103, *range(40034024, 40034028)),
    Verdict.WAIT: (40034100,),
    Verdict.TEMPORARY: (50055001, 50055002, 40054006),
    Verdict.NEXT_WAY: (40034105, 40034102, 40034122, 40034123),
    Verdict.UNREACHABLE: (40054013, 40054004, 40054002, 40054003, 40034101),
    Verdict.CONTENT_REFUSED: (40034006,),
    Verdict.LINK_REFUSED: (304003, 40054010),
    Verdict.TOO_LONG: (40054007, 40054018),
    Verdict.IN_REVIEW: (304023, 304024),
    Trouble.CREDENTIALS: (100007, 100016, 10004),
    Trouble.WHITELIST: (11298,),
    Trouble.BANNED: (11265,),
    Trouble.OFFLINE: (40054016, 304018),
}
ERRORS = {code: meaning for meaning, codes in _CODES.items() for code in codes}

CLOSINGS: dict[int, Next | Trouble] = {
    4004: Next.RENEW_TOKEN,
    **dict.fromkeys((4006, 4007, *range(4900, 4914)), Next.IDENTIFY),
    **dict.fromkeys((4001, 4002, *range(4010, 4015)), Trouble.REJECTED),
    **dict.fromkeys((4914, 4915), Trouble.BANNED),
}
"""Any other code resumes."""


def judge(status: int, codes: list[int]) -> Verdict | Trouble:
    """A code outranks the HTTP status, which is 200 for some failures and 401 for more than a bad token."""
    if known := next((ERRORS[code] for code in codes if code in ERRORS), None):
        return known
    if status == 401:
        return Verdict.BAD_TOKEN
    if status == 429:
        return Verdict.WAIT
    if status >= 500 and not codes:
        return Verdict.IN_DOUBT
    return Verdict.NEXT_WAY if codes or status >= 300 else Verdict.DONE
