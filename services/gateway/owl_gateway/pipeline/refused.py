"""Messages that Redis did not take, kept in this process until it does."""

from collections import deque
from typing import Generic, TypeVar

MAX_MESSAGES = 4000
MAX_PER_CHAT = 40
MAX_CHARS = 2_000_000
MAX_CHARS_PER_CHAT = 50_000

T = TypeVar("T")


class RefusedMessages(Generic[T]):
    """In each chat's order. A flood displaces only its own chat's oldest; past the total, none are added."""

    def __init__(self) -> None:
        self._chats: dict[str, deque[tuple[T, int]]] = {}
        self._messages = self._chars = 0

    def __len__(self) -> int:
        return self._messages

    def chats(self) -> list[str]:
        return list(self._chats)

    def keep(self, chat: str, message: T, chars: int) -> bool:
        own = self._chats.get(chat, deque())
        while own and (len(own) >= MAX_PER_CHAT or sum(size for _, size in own) + chars > MAX_CHARS_PER_CHAT):
            self.remove(chat, own[0][0])
        if self._messages >= MAX_MESSAGES or self._chars + chars > MAX_CHARS:
            return False
        self._chats.setdefault(chat, deque()).append((message, chars))
        self._messages += 1
        self._chars += chars
        return True

    def oldest(self, chat: str) -> T | None:
        return self._chats[chat][0][0] if chat in self._chats else None

    def remove(self, chat: str, oldest: T) -> None:
        if self.oldest(chat) is oldest:
            self._messages -= 1
            self._chars -= self._chats[chat].popleft()[1]
            if not self._chats[chat]:
                del self._chats[chat]
