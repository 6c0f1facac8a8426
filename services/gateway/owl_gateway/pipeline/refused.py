"""Messages that Redis did not take, held until it does."""

from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

MAX_MESSAGES = 4000
MAX_PER_ACCOUNT = 40
MAX_CHARS = 2_000_000
MAX_CHARS_PER_ACCOUNT = 50_000

T = TypeVar("T")


class RefusedMessages(Generic[T]):
    """In each person's order. A flood displaces only its own oldest; past the total, none are added.

    One that is `promised` to the student is displaced last.
    """

    def __init__(
        self, on_removal: Callable[[T], None], promised: Callable[[T], bool] = lambda _: False
    ) -> None:
        self._on_removal, self._promised = on_removal, promised
        self._accounts: dict[str, deque[tuple[T, int]]] = {}
        self._messages = self._chars = 0

    def __len__(self) -> int:
        return self._messages

    def accounts(self) -> list[str]:
        return list(self._accounts)

    def keep(self, account: str, message: T, chars: int) -> bool:
        own = self._accounts.get(account, deque())
        while own and (
            len(own) >= MAX_PER_ACCOUNT or sum(size for _, size in own) + chars > MAX_CHARS_PER_ACCOUNT
        ):
            self._drop(account, min(range(len(own)), key=lambda place: self._promised(own[place][0])))
        if self._messages >= MAX_MESSAGES or self._chars + chars > MAX_CHARS:
            return False
        self._accounts.setdefault(account, deque()).append((message, chars))
        self._messages += 1
        self._chars += chars
        return True

    def of(self, account: str) -> list[T]:
        return [message for message, _ in self._accounts.get(account, ())]

    def oldest(self, account: str) -> T | None:
        return self._accounts[account][0][0] if account in self._accounts else None

    def remove(self, account: str, oldest: T) -> None:
        if self.oldest(account) is oldest:
            self._drop(account, 0)

    def _drop(self, account: str, place: int) -> None:
        own = self._accounts[account]
        message, chars = own[place]
        self._on_removal(message)
        del own[place]
        self._messages -= 1
        self._chars -= chars
        if not own:
            del self._accounts[account]
