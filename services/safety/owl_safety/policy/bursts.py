"""Follows memory's rule for which messages share a turn, so that each turn is counted exactly once."""

from owl_safety.policy.state import Burst, Chat
from owl_safety.policy.visit import Merging

MAX_BURST_MESSAGES = 10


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
    if len(chat.bursts) == 1 and at >= last.not_before and (last.at_once or not in_time):
        return False
    last.ids.append(message)
    last.last = at
    return True


def settle(chat: Chat, answered: tuple[str, ...]) -> None:
    """Turns are answered in order. Anything older was dropped, and would pass for an open turn."""
    waiting = unanswered(chat)
    end = max((place for place, message in enumerate(waiting, 1) if message in answered), default=0)
    _remove(chat, waiting[:end])
    chat.answered_at = chat.at


def withdraw(chat: Chat, message: str) -> None:
    """A recalled message. Alone at the front it stays, since its turn may already be open."""
    if chat.bursts and chat.bursts[0].ids != [message]:
        _remove(chat, [message])


def abandon(chat: Chat) -> list[str]:
    """Returns the messages that will now get no answer."""
    dropped, chat.bursts = unanswered(chat), []
    return dropped


def _remove(chat: Chat, messages: list[str]) -> None:
    for burst in chat.bursts:
        burst.ids = [message for message in burst.ids if message not in messages]
    chat.bursts = [burst for burst in chat.bursts if burst.ids]
