"""Which messages share a turn, and when it opens. Each turn counts once against the limits."""

from owl_safety.settings import Merging
from owl_safety.student.state import Burst, Chat

MAX_BURST_MESSAGES = 10
TYPING_SECONDS = 4.0
LONGEST_TYPING_SECONDS = 12.0
"""From a burst's first message."""


def unanswered(chat: Chat) -> list[str]:
    """Oldest first."""
    return [message for burst in chat.bursts for message in burst.ids]


def begin(chat: Chat, message: str, at: float, *, at_once: bool, not_before: float = 0) -> None:
    chat.bursts.append(Burst(ids=[message], started=at, last=at, at_once=at_once, not_before=not_before))


def join(chat: Chat, message: str, at: float, merging: Merging) -> bool:
    """Whether the message joined a burst: one still gathering or queueing, or one behind an open turn."""
    if not chat.bursts or len((last := chat.bursts[-1]).ids) >= MAX_BURST_MESSAGES:
        return False
    in_time = at - last.last < merging.quiet_seconds and at - last.started < merging.longest_seconds
    if (
        len(chat.bursts) == 1
        and at >= max(last.not_before, last.typing_until)
        and (last.at_once or not in_time)
    ):
        return False
    last.ids.append(message)
    last.last, last.typing_until = at, 0
    return True


def wait_for_typing(chat: Chat, at: float, merging: Merging) -> float:
    """Until when the newest burst now waits. 0 if it is past waiting, as a crisis always is."""
    if not chat.bursts or (last := chat.bursts[-1]).at_once or not merging.quiet_seconds:
        return 0
    if len(chat.bursts) == 1 and at >= max(opens_at(chat, merging), last.typing_until):
        return 0
    last.typing_until = min(at + TYPING_SECONDS, last.started + LONGEST_TYPING_SECONDS)
    return last.typing_until if last.typing_until > at else 0


def opens_at(chat: Chat, merging: Merging) -> float:
    """For the newest burst. One that follows a full burst shares its turn, and so its deadline."""
    last = first = chat.bursts[-1]
    for earlier in reversed(chat.bursts[:-1]):
        if len(earlier.ids) < MAX_BURST_MESSAGES or last.last - earlier.started >= merging.longest_seconds:
            break
        first = earlier
    return max(last.not_before, gathered_at(first, last, merging))


def gathered_at(first: Burst, last: Burst, merging: Merging) -> float:
    gathered = min(last.last + merging.quiet_seconds, first.started + merging.longest_seconds)
    return 0 if last.at_once else gathered


def settle(chat: Chat, answered: tuple[str, ...]) -> None:
    """Turns are answered in order. Anything older was dropped, and would pass for an open turn."""
    waiting = unanswered(chat)
    end = max((place for place, message in enumerate(waiting, 1) if message in answered), default=0)
    remove(chat, waiting[:end])
    chat.answered_at = chat.at


def withdraw(chat: Chat, message: str) -> None:
    """A recalled message. Alone at the front it stays, since its turn may already be open."""
    if chat.bursts and chat.bursts[0].ids != [message]:
        remove(chat, [message])
        chat.given_up.append(message)


def abandon(chat: Chat) -> list[str]:
    """Returns the messages that will now get no answer."""
    dropped, chat.bursts = unanswered(chat), []
    chat.given_up += dropped
    return dropped


def remove(chat: Chat, messages: list[str]) -> None:
    for burst in chat.bursts:
        burst.ids = [message for message in burst.ids if message not in messages]
    chat.bursts = [burst for burst in chat.bursts if burst.ids]
