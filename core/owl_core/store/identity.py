"""Turns an account into the id used in keys, events and logs."""

import hmac
import secrets
import time

from owl_core.store.transaction import Store

SALT_KEY = "owl:salt"
RECHECK_SECONDS = 1.0


class Identities:
    """The salt lives in Redis, so every replica agrees and a log line cannot be traced to a QQ number."""

    def __init__(self, store: Store) -> None:
        self._redis = store.redis
        self._salt = secrets.token_hex(32)
        self._checked = -RECHECK_SECONDS

    async def person(self, channel: str, account: str) -> str:
        """The channel is part of the hash, so no web or terminal user can name a QQ account."""
        if time.monotonic() - self._checked >= RECHECK_SECONDS:
            # Asked again and again because Redis may have been emptied or restored meanwhile.
            if not (stored := await self._redis.get(SALT_KEY)):
                await self._redis.set(SALT_KEY, self._salt, nx=True)
                stored = await self._redis.get(SALT_KEY)
            self._salt, self._checked = str(stored), time.monotonic()
        name = f"{channel.partition(':')[0]}:{account}"
        return hmac.digest(self._salt.encode(), name.encode(), "sha256").hex()[:24]
