"""Turns an account into the id used in keys, events and logs."""

import hmac
import secrets
import time

from owl_core.contracts.records import Key, Record
from owl_core.store.transaction import TOMBSTONE_TTL, Store

SALT_KEY = "owl:salt"
"""The salt in use. Once a restore has joined two installations, earlier ones follow, each after a space."""
RECHECK_SECONDS = 1.0


def kept_id_key(person: str) -> Key[Record]:
    """Marks someone who was first met under an earlier salt, and who keeps that id."""
    return Key(f"owl:kept-id:{person}", Record, TOMBSTONE_TTL)


def hashed(salt: str, channel: str, account: str) -> str:
    return hmac.digest(salt.encode(), f"{channel.partition(':')[0]}:{account}".encode(), "sha256").hex()[:24]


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
        usual, *earlier = (hashed(salt, channel, account) for salt in self._salt.split())
        for person in earlier:
            if await self._redis.expire(kept_id_key(person).name, int(TOMBSTONE_TTL)):
                return person
        return usual
