"""A mapping that forgets, so that what a process remembers of its traffic is bounded."""

import time
from collections import OrderedDict
from typing import Generic, TypeVar

V = TypeVar("V")


class Recent(Generic[V]):
    """Holds at most `most` values, each for `seconds` after it was last put."""

    def __init__(self, seconds: float, most: int) -> None:
        self._seconds, self._most = seconds, most
        self._items: OrderedDict[str, tuple[float, V]] = OrderedDict()

    def put(self, key: str, value: V) -> None:
        self._items[key] = (time.monotonic() + self._seconds, value)
        self._items.move_to_end(key)
        self._forget()

    def get(self, key: str) -> V | None:
        self._forget()
        return self._items[key][1] if key in self._items else None

    def pop(self, key: str) -> V | None:
        value = self.get(key)
        self._items.pop(key, None)
        return value

    def pop_all(self) -> list[V]:
        self._forget()
        values = [value for _, value in self._items.values()]
        self._items.clear()
        return values

    def _forget(self) -> None:
        now, items = time.monotonic(), self._items
        while items and (len(items) > self._most or next(iter(items.values()))[0] <= now):
            items.popitem(last=False)
