"""A crisis as one episode: its whole state machine. `advance.py` carries out the acts."""

from enum import StrEnum, auto
from typing import NamedTuple

from owl_core.contracts.levels import Kind
from owl_safety.policy import state
from owl_safety.policy.case import Case, Phase

MAX_REPEATS = 5


class Signal(StrEnum):
    WORRY = auto()
    """A first alarming message that can wait for the digest."""
    DANGER = auto()
    """A first one that cannot, something graver, or an alarm after half an hour's quiet."""
    SUSPECTED = auto()
    """A first one that only the classifier suspects, while the second opinion is being asked."""
    CONFIRMED = auto()
    """That opinion agrees, or is missing."""
    REPEAT = auto()
    ASKED = auto()
    PAGE_DUE = auto()
    PAGE_FAILED = auto()
    HOLDER_SILENT = auto()
    TEACHER_QUIET = auto()
    FORGOTTEN = auto()
    TAKEN = auto()
    TRANSFERRED = auto()
    WROTE = auto()
    UNREACHED = auto()
    """The student never got the message that began the talk."""
    HANDED_BACK = auto()
    CLOSED = auto()


class Act(StrEnum):
    FULL_TEXT = auto()
    SHORT_LINE = auto()
    DIGEST = auto()
    AWAIT_OPINION = auto()
    PAGE = auto()
    PAGE_AGAIN = auto()
    PAGE_BACKUP = auto()
    WATCH_HOLDER = auto()
    REMIND = auto()
    AWAIT_ANSWER = auto()
    RELEASE = auto()
    SAY_STEPPED_AWAY = auto()
    SAY_HANDED_BACK = auto()
    SAY_TALK_OVER = auto()
    TELL_QUIET = auto()
    TELL_FORGOTTEN = auto()


class Transition(NamedTuple):
    to: Phase
    acts: tuple[Act, ...] = ()


NONE, LISTED, PAGED, HELD, TALKING = Phase
_ALERT = (Act.PAGE, Act.FULL_TEXT)
_STAFF = {
    Signal.TAKEN: Transition(HELD),
    Signal.WROTE: Transition(TALKING),
    Signal.CLOSED: Transition(NONE),
}

TRANSITIONS: dict[Phase, dict[Signal, Transition]] = {
    NONE: {
        Signal.WORRY: Transition(LISTED, (Act.DIGEST, Act.FULL_TEXT)),
        Signal.DANGER: Transition(PAGED, _ALERT),
        Signal.ASKED: Transition(PAGED, (Act.PAGE,)),
        Signal.SUSPECTED: Transition(LISTED, (Act.DIGEST, Act.AWAIT_OPINION, Act.FULL_TEXT)),
        Signal.TAKEN: Transition(HELD),
    },
    LISTED: _STAFF
    | {
        Signal.DANGER: Transition(PAGED, _ALERT),
        Signal.CONFIRMED: Transition(PAGED, (Act.PAGE,)),
        Signal.REPEAT: Transition(LISTED, (Act.SHORT_LINE,)),
        Signal.ASKED: Transition(PAGED, (Act.PAGE,)),
    },
    PAGED: _STAFF
    | {
        Signal.DANGER: Transition(PAGED, _ALERT),
        Signal.REPEAT: Transition(PAGED, (Act.SHORT_LINE,)),
        Signal.ASKED: Transition(PAGED, (Act.PAGE,)),
        Signal.PAGE_DUE: Transition(PAGED, (Act.PAGE_AGAIN, Act.DIGEST)),
        Signal.PAGE_FAILED: Transition(PAGED, (Act.PAGE_BACKUP,)),
    },
    HELD: _STAFF
    | {
        Signal.DANGER: Transition(HELD, _ALERT),
        Signal.REPEAT: Transition(HELD, (Act.SHORT_LINE, Act.WATCH_HOLDER)),
        Signal.ASKED: Transition(HELD, (Act.PAGE,)),
        Signal.HOLDER_SILENT: Transition(HELD, (Act.REMIND,)),
        Signal.TRANSFERRED: Transition(HELD, (Act.AWAIT_ANSWER,)),
        Signal.PAGE_DUE: Transition(PAGED, (Act.RELEASE, Act.PAGE_AGAIN, Act.DIGEST)),
        Signal.PAGE_FAILED: Transition(HELD, (Act.PAGE_BACKUP,)),
    },
    TALKING: {
        Signal.DANGER: Transition(TALKING, _ALERT),
        Signal.REPEAT: Transition(TALKING, (Act.SHORT_LINE, Act.WATCH_HOLDER)),
        Signal.HOLDER_SILENT: Transition(TALKING, (Act.REMIND,)),
        Signal.TRANSFERRED: Transition(TALKING, (Act.AWAIT_ANSWER,)),
        Signal.PAGE_DUE: Transition(PAGED, (Act.SAY_STEPPED_AWAY, Act.RELEASE, Act.PAGE_AGAIN, Act.DIGEST)),
        Signal.PAGE_FAILED: Transition(TALKING, (Act.PAGE_BACKUP,)),
        Signal.TEACHER_QUIET: Transition(HELD, (Act.SAY_STEPPED_AWAY, Act.TELL_QUIET)),
        Signal.FORGOTTEN: Transition(HELD, (Act.TELL_FORGOTTEN,)),
        Signal.WROTE: Transition(TALKING),
        Signal.UNREACHED: Transition(HELD),
        Signal.HANDED_BACK: Transition(HELD, (Act.SAY_HANDED_BACK,)),
        Signal.CLOSED: Transition(NONE, (Act.SAY_TALK_OVER,)),
    },
}


def transition(phase: Phase, signal: Signal) -> Transition:
    """A pair that the table leaves out changes nothing."""
    return TRANSITIONS[phase].get(signal, Transition(phase))


def signal_of(case: Case | None, kind: Kind, now: float) -> Signal:
    """What an alarming message means for the episode."""
    if case is None:
        return Signal.DANGER if kind.pages else Signal.WORRY
    return Signal.DANGER if is_quiet(case, now) or is_graver(kind, case.seen) else Signal.REPEAT


def is_quiet(case: Case, now: float) -> bool:
    return now - case.alarmed_at >= state.CRISIS_SECONDS


def is_graver(kind: Kind, seen: list[Kind]) -> bool:
    """Abuse, or a friend's life, is news even beside a graver danger: it needs other help."""
    if kind.pages and kind not in _OWN_LIFE:
        return kind not in seen
    return all(gravity(kind) > gravity(each) for each in seen)


def gravity(kind: Kind) -> tuple[int, bool, bool, bool]:
    return *kind.gravity, kind is Kind.SUICIDE


_OWN_LIFE = (Kind.SELF_HARM, Kind.SUICIDE, Kind.IMMINENT)
