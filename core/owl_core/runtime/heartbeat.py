"""Each process says once a second that it is alive, for `owl status` and the console."""

from owl_core import clock
from owl_core.clock import HOUR
from owl_core.contracts.events import Origin
from owl_core.contracts.records import Record
from owl_core.store import Store, Transaction
from owl_core.store.clock_sync import note_time

HEARTBEATS = "owl:pulses"
ALIVE_SECONDS = 5.0


class Heartbeat(Record):
    at: float
    services: list[str]
    faults: list[str]
    """Health checks that fail."""
    flags: dict[str, bool]
    """States worth showing that are not faults of the process, such as `qq_online`."""
    broken_files: list[str]


async def send_heartbeat(store: Store, instance: str, heartbeat: Heartbeat) -> None:
    """As a commit, which a full Redis still takes, so that a live process is not shown as dead."""
    tx = Transaction(store, Origin())
    tx.command("HSET", HEARTBEATS, instance, heartbeat.encode())
    tx.expire(HEARTBEATS, HOUR)
    note_time(tx)
    await tx.commit()


async def live_heartbeats(store: Store) -> list[Heartbeat]:
    """Also forgets processes that died without saying so."""
    alive = []
    for instance, text in (await store.redis.hgetall(HEARTBEATS)).items():
        heartbeat = Heartbeat.model_validate_json(text)
        if clock.now() - heartbeat.at < ALIVE_SECONDS:
            alive.append(heartbeat)
        else:
            await store.redis.hdel(HEARTBEATS, instance)
    return alive
