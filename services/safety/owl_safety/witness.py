"""Notices that Redis has lost its data, by a file in the data folder that remembers which Redis it was.

The file also holds what must not wait for a restore: who the staff are, and what has been closed or removed.
"""

import asyncio
import contextlib
from collections.abc import Sequence
from pathlib import Path

import structlog
from pydantic import BaseModel, Field, ValidationError

from owl_core import clock
from owl_core.clock import DAY, HOUR
from owl_core.contracts.events import Alarm, Origin, new_id
from owl_core.contracts.records import Key, Record
from owl_core.files.textfile import replacing
from owl_core.store import Store, Transaction
from owl_core.store.identity import SALT_KEY
from owl_safety import audit
from owl_safety.cases import phones, rota, team

FILE = "redis-witness.json"
CHECK_SECONDS = 5
MAX_SETTLED = 100
STAFF = {key.name: key.ttl for key in (team.KEY, rota.KEY, phones.PHONES, phones.ADDRESSES)}

log = structlog.get_logger()


class RedisId(Record):
    id: str = Field(default_factory=new_id)
    settled: list[str] = Field(default_factory=list)
    """The backups of an earlier Redis that have been restored into this one, or given up, by name."""


class Loss(Record):
    at: float


ID = Key("owl:safety:redis:id", RedisId, 3650 * DAY)
LOST = Key("owl:safety:redis:lost", Loss, 30 * DAY)
ALARMED = Key("owl:safety:redis:alarmed", Record, 12 * HOUR)


class Memory(BaseModel):
    redis: str = ""
    salt: str | None = None
    staff: dict[str, str] = {}
    removals: list[str] = []


async def redis_id(store: Store) -> str:
    """The same for as long as Redis keeps its data."""

    async def load(tx: Transaction) -> str:
        if (known := await tx.load(ID)) is None:
            tx.put(ID, known := RedisId())
        return known.id

    return await store.transact(Origin(), load)


async def lost_at(store: Store) -> float:
    """When Redis was found to have lost its data, or 0 if it has not or has been restored since."""
    return loss.at if (loss := await store.read(LOST)) else 0


async def settled_backups(store: Store) -> list[str]:
    return known.settled if (known := await store.read(ID)) else []


async def end_loss(store: Store, backups: Sequence[str]) -> None:
    """Ends the alarm. The nightly backups of these names need no longer be kept for a restore."""

    async def end(tx: Transaction) -> None:
        tx.delete(LOST)
        tx.delete(ALARMED)
        if known := await tx.load(ID):
            known.settled = [*dict.fromkeys([*known.settled, *backups])][-MAX_SETTLED:]
            tx.put(ID, known)

    await store.transact(Origin(), end)


class Witness:
    def __init__(self, store: Store, data_dir: Path) -> None:
        self._store, self._file = store, data_dir / FILE
        self._known = Memory()

    async def watch(self) -> None:
        if await self.check():
            await self._store.publish_once(Alarm(cause=Origin(), name="redis_lost"), ALARMED)

    async def check(self) -> bool:
        """Returns whether Redis has lost its data and has yet to be restored."""
        store = self._store
        newest = await store.redis.lrange(audit.REMOVALS, 0, 0)
        stored, lost, salt, *staff = await store.get_many([ID.name, LOST.name, SALT_KEY, *STAFF])
        here = RedisId.model_validate_json(stored).id if stored else await redis_id(store)
        if here != self._known.redis:
            self._known = await asyncio.to_thread(self._read)  # A restore may have seen to it already.
            if self._known.redis not in ("", here):
                await self._put_back()
                await self._remember(self._known.model_copy(update={"redis": here}))
                return True
        removals = self._known.removals
        if newest and newest != removals[:1]:
            removals = [str(each) for each in await store.redis.lrange(audit.REMOVALS, 0, -1)] or removals
        records = {name: value for name, value in zip(STAFF, staff, strict=True) if value}
        await self._remember(Memory(redis=here, salt=salt, staff=records, removals=removals))
        return bool(lost)

    async def _put_back(self) -> None:
        log.error("redis_lost", mend="run `owl restore`; see docs/backup.md")
        tx = Transaction(self._store, Origin())
        tx.command("SET", LOST.name, Loss(at=clock.now()).encode(), "NX", "PX", int(LOST.ttl * 1000))
        if self._known.salt:
            tx.command("SET", SALT_KEY, self._known.salt, "NX")
        for name in self._known.staff.keys() & STAFF:
            tx.command("SET", name, self._known.staff[name], "NX", "PX", int(STAFF[name] * 1000))
        await tx.commit()
        await audit.merge(self._store, audit.REMOVALS, self._known.removals)

    def _read(self) -> Memory:
        with contextlib.suppress(OSError, ValidationError):
            return Memory.model_validate_json(self._file.read_bytes())
        return self._known

    async def _remember(self, memory: Memory) -> None:
        if memory != self._known:
            self._known = memory
            try:
                await asyncio.to_thread(self._write, memory)
            except OSError as error:
                log.error("witness_not_written", error=error.strerror)

    def _write(self, memory: Memory) -> None:
        with replacing(self._file) as draft:
            draft.write_text(memory.model_dump_json(), "utf-8")
