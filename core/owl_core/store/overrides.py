"""Live values that stand in for settings. Safety writes them; any service may read them."""

import time
from collections.abc import Mapping

from owl_core.store.transaction import Store

OVERRIDES = "owl:overrides"
REFRESH_SECONDS = 0.5
EVERYONE = "all"


def group_scope(group: str) -> str:
    return f"group:{group}"


def person_scope(person: str) -> str:
    return f"person:{person}"


def field(scope: str, name: str) -> str:
    return f"{scope}/{name}"


class Overrides:
    def __init__(self, store: Store) -> None:
        self._redis = store.redis
        self._values: Mapping[str, str] = {}
        self._read_at = -REFRESH_SECONDS

    async def current(self) -> Mapping[str, str]:
        """Values by `field(scope, name)`, at most half a second old."""
        if time.monotonic() - self._read_at >= REFRESH_SECONDS:
            values = await self._redis.hgetall(OVERRIDES)
            self._values = {str(name): str(value) for name, value in values.items()}
            self._read_at = time.monotonic()
        return self._values
